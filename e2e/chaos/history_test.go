package chaos

import (
	"context"
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/job"
)

// startBisection plants a commit that is twice as slow or, in odd rounds, wrong.
func (r *round) startBisection() *campaign {
	const commits = 5
	c, o := r.draftCampaign("bisection", api.PerAny, "check: test ! -e broken")
	culprit, firstBroken, verdict := 1+r.number/2%(commits-1), commits, job.VerdictRegressed
	if r.number%2 == 1 {
		firstBroken, verdict = culprit, job.VerdictIncorrect
	}
	history, line := r.uploadHistory(slices.Concat(slices.Repeat([]int{offsetStep}, culprit), slices.Repeat([]int{2 * offsetStep}, commits-culprit)), firstBroken)
	request := api.BisectionRequest{Run: o.request, Case: c.job, History: history}
	request.Run.Select = "name=" + r.hostsWorker().name
	for _, sha := range line {
		request.Commits = append(request.Commits, api.Revision{SHA: sha})
	}
	id := persist(r.farm, "a new bisection", func(ctx context.Context) (api.Bisection, error) { return r.user.Bisect(ctx, request) }).ID
	c.look = func(ctx context.Context) (steps []string, ended bool, err error) {
		b, err := r.user.Bisection(ctx, id)
		for _, step := range b.Steps {
			if step.Finding != "" {
				steps = append(steps, fmt.Sprint(step.Phase, " ", step.Head.SHA, " in run ", step.RunID, ": ", step.Finding))
			}
		}
		return steps, b.Outcome != "", err
	}
	c.check = func(a *audit) {
		b := persist(a.farm, "a bisection", func(ctx context.Context) (api.Bisection, error) { return a.user.Bisection(ctx, id) })
		for _, step := range b.Steps {
			a.checkStep(o, step.RunID, slices.Index(line, step.Head.SHA) >= firstBroken)
		}
		planted := api.Revision{SHA: line[culprit]}
		found := b.Outcome == bisection.Found && *b.Culprit == planted && b.Verdict == verdict
		// A runner that was struck may leave it without a culprit, but never with another.
		misled := b.Culprit != nil && *b.Culprit != planted || len(b.Suspects) > 0 && !slices.Contains(b.Suspects, planted)
		if misled || !found && !a.mayBlame(b.Machine) {
			a.report(rightAnswer, "bisection %d does not name %s: %+v", id, planted.SHA, b)
		}
		if b.Verdict.ExitCode() == 0 {
			a.report(honestVerdict, "bisection %d is %s: %+v", id, b.Verdict, b)
		}
		a.tally.add("bisections " + string(b.Outcome))
	}
	return c
}

// hostsWorker is a worker on the host that the round's faults strike.
func (r *round) hostsWorker() *worker {
	return r.workers[slices.IndexFunc(r.workers, func(w *worker) bool { return w.host == r.hosts()[r.host] })]
}

// startBackfill has every machine measure commits that each have a time of their own.
func (r *round) startBackfill() *campaign {
	c, o := r.draftCampaign("backfill", api.PerMachine, "check: test ! -e broken")
	offsets := []int{offsetStep, 2 * offsetStep, 3 * offsetStep}
	history, line := r.uploadHistory(offsets, len(offsets))
	request := api.BackfillRequest{Run: o.request, History: history}
	for _, sha := range line {
		request.Commits = append(request.Commits, api.OldCommit{SHA: sha, Branch: "main"})
	}
	id := persist(r.farm, "a new backfill", func(ctx context.Context) (api.Backfill, error) { return r.user.StartBackfill(ctx, request) }).ID
	c.look = func(ctx context.Context) (steps []string, ended bool, err error) {
		b, err := r.user.Backfill(ctx, id, 0)
		for _, commit := range b.Commits {
			if commit.Outcome != "" {
				steps = append(steps, fmt.Sprint(commit.SHA, " in run ", commit.RunID, ": ", commit.Outcome))
			}
		}
		return steps, b.FinishedAt != nil, err
	}
	c.check = func(a *audit) {
		b := persist(a.farm, "a backfill", func(ctx context.Context) (api.Backfill, error) { return a.user.Backfill(ctx, id, 0) })
		runs := a.listRuns(false)
		for i, sha := range line {
			own := slices.DeleteFunc(slices.Clone(runs), func(run api.Run) bool { return run.Project != o.request.Project || run.Commit != sha })
			turn := slices.IndexFunc(b.Commits, func(commit api.BackfilledCommit) bool { return commit.SHA == sha })
			if len(own) != 1 || turn < 0 || b.Commits[turn].RunID != own[0].ID {
				a.report(nothingLost, "backfill %+v has the runs %+v of %s", b, own, sha)
				continue
			}
			a.checkStep(o, own[0].ID, false)
			results := a.storedResults(own[0].ID)
			if slices.ContainsFunc(results, func(r job.Result) bool { return r.Status == job.OK && int(secondsOf(r))/offsetStep != i+1 }) {
				a.report(rightAnswer, "backfill %d filed %q under %s", id, summaries(results), sha)
			}
			if slices.ContainsFunc(results, func(r job.Result) bool { return r.Status == job.Lost }) && b.Verdict == job.VerdictPass {
				a.report(honestVerdict, "backfill %d passes with %q", id, summaries(results))
			}
		}
		a.tally.add("backfills " + string(b.Verdict))
	}
	return c
}
