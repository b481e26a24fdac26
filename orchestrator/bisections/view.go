package bisections

import (
	"cmp"
	"context"
	"fmt"

	"github.com/kernelfarm/kernelfarm/analysis/bisect"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/report"
)

// Get finds a bisection, and what it waits for.
func (s Service) Get(ctx context.Context, id int64) (api.Bisection, error) {
	b, err := Find(ctx, s.Runs.DB, id)
	if err != nil {
		return api.Bisection{}, err
	}
	shown := view(b)
	if b.Conclusion != nil {
		return shown, nil
	}
	if step := b.OpenStep(); step != nil {
		shown.Waiting, err = runs.Waiting(ctx, s.Runs.DB, step.RunID)
		return shown, err
	}
	machine, err := fleet.Machine(ctx, s.Runs.DB, b.MachineID)
	if machine.State != api.Online {
		shown.Waiting = []string{fmt.Sprintf("%s is %s", machine.Name, machine.State)}
	}
	return shown, err
}

// List lists bisections, newest first.
func (s Service) List(ctx context.Context, page runs.Page) ([]api.Bisection, error) {
	stored, err := findAll(ctx, s.Runs.DB, page)
	shown := make([]api.Bisection, len(stored))
	for i, b := range stored {
		shown[i] = view(b)
	}
	return shown, err
}

// view puts commits in the place of positions.
func view(b Bisection) api.Bisection {
	last := len(b.Commits) - 1
	shown := api.Bisection{
		ID: b.ID, Project: b.Project, Suite: b.Suite, Case: b.Case, Machine: b.Machine,
		Good: b.Commits[0], Bad: b.Commits[last], Commits: last, Steps: []api.BisectionStep{}, CreatedAt: b.CreatedAt, FinishedAt: b.FinishedAt,
	}
	if b.Subject != nil {
		shown.Result, shown.Figure = &b.Subject.ID, cmp.Or(b.Subject.Figure, job.FigureSeconds)
	}
	if b.Line().Forked {
		shown.MergeBase, shown.Commits = &b.Commits[1], last-1
	}
	read := readSteps(b)
	for i, step := range b.Steps {
		shown.Steps = append(shown.Steps, api.BisectionStep{
			Phase: step.Phase, Base: b.Commits[step.Base], Head: b.Commits[step.Head], RunID: step.RunID, Reading: step.Reading,
			Alone: bisect.ChecksOnly(read[:i]),
		})
	}
	end := b.Conclusion
	if end == nil {
		return shown
	}
	shown.Outcome, shown.Verdict, shown.Summary = end.Outcome, end.Verdict(), report.Conclusion(*end, b.Commits)
	for _, position := range end.Skipped {
		shown.Skipped = append(shown.Skipped, b.Commits[position])
	}
	switch end.Outcome {
	case bisection.Found:
		shown.Culprit = &b.Commits[end.FirstBad]
	case bisection.OneOfSeveral:
		shown.Suspects = b.Commits[end.LastGood+1 : end.FirstBad+1]
	}
	return shown
}
