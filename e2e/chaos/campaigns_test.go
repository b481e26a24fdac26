package chaos

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
)

// campaign is work whose next step the farm chooses by itself: a tuning, a bisection or a backfill.
type campaign struct {
	kind string
	// job names its executions in the journals.
	job string
	// look gives the steps that the farm has stored so far, each as a text that must not change.
	look func(context.Context) (steps []string, ended bool, err error)
	// check audits what it has come to.
	check func(*audit)

	// seen are all the steps that a user was shown. followed is closed once they are complete.
	seen     []string
	followed chan struct{}
}

var campaignKinds = []func(*round) *campaign{(*round).startTuning, (*round).startBisection, (*round).startBackfill}

// draftCampaign gives the request that a campaign starts from, with one job that does more than measure.
// It has the priority of other runs, so that its jobs go between theirs and are struck as often.
func (r *round) draftCampaign(kind, per, more string) (*campaign, *order) {
	c := &campaign{kind: kind, job: fmt.Sprint(kind, r.number), followed: make(chan struct{})}
	// No round has this seed among its orders'.
	o := r.draft(int64(1e9+r.number), per)
	o.jobs = []string{c.job}
	o.request.SuiteYAML += fmt.Sprintf("  - {name: %s, command: ./measure.sh %[1]s 0, results: result.csv, rename: $benchmark, timeout: %s, %s}\n", c.job, r.jobTimeout, more)
	o.request.Project, o.request.Priority = c.job, api.DefaultPriority
	return c, o
}

// begin starts campaigns and follows them. It returns once one has had so many executions, so that faults strike every phase.
func (r *round) begin(kinds []func(*round) *campaign, headStart int) {
	for _, start := range kinds {
		c := start(r)
		r.campaigns = append(r.campaigns, c)
		go func() {
			defer close(c.followed)
			for ended := false; !ended && r.t.Context().Err() == nil; time.Sleep(300 * time.Millisecond) {
				ctx, cancel := context.WithTimeout(r.t.Context(), 10*time.Second)
				// The next look makes up for one that a fault has spoilt.
				if steps, over, err := c.look(ctx); err == nil {
					c.seen, ended = append(c.seen, slices.DeleteFunc(steps, func(s string) bool { return slices.Contains(c.seen, s) })...), over
				}
				cancel()
			}
		}()
	}
	within(maxWait, func() bool {
		return headStart == 0 || slices.ContainsFunc(r.campaigns, func(c *campaign) bool { return c.ended() || r.executionsOf(c.job) >= headStart })
	})
}

func (c *campaign) ended() bool {
	select {
	case <-c.followed:
		return true
	default:
		return false
	}
}

// executionsOf counts the finished executions of a job, or with a name such as "job/20" those of one configuration.
func (f *farm) executionsOf(jobName string) (n int) {
	for _, h := range f.hosts() {
		for _, s := range h.readJournal(f.t) {
			if s.finished && (s.job == jobName || strings.HasPrefix(s.job, jobName+"/")) {
				n++
			}
		}
	}
	return n
}

func (a *audit) checkCampaign(c *campaign) {
	stored := persist(a.farm, "a "+c.kind, func(ctx context.Context) ([]string, error) {
		steps, _, err := c.look(ctx)
		return steps, err
	})
	for _, step := range c.seen {
		if !slices.Contains(stored, step) {
			a.report(nothingLost, "the %s showed %s, and now has %q", c.kind, step, stored)
		}
	}
	c.check(a)
}

// checkStep holds the run of a campaign's step to all that holds for an order's, except that a broken commit is to blame.
func (a *audit) checkStep(o *order, runID int64, broken bool) api.Run {
	run := persist(a.farm, "a step's run", func(ctx context.Context) (api.Run, error) { return a.user.Run(ctx, runID) })
	results := a.storedResults(runID)
	a.checkOutcomes(o, run, results)
	a.checkMeasurements(o, run, results)
	if !broken {
		a.checkVerdict(o, run, results)
	} else if run.Verdict.ExitCode() == 0 {
		a.report(honestVerdict, "run %d of a broken commit is %s", runID, run.Verdict)
	}
	a.tally.count(run, results)
	return run
}

// uploadHistory has a commit for each offset. Those from firstBroken on have a file "broken".
func (r *round) uploadHistory(offsets []int, firstBroken int) (digest string, commits []string) {
	last := len(offsets) - 1
	files := map[string]string{fmt.Sprint("measure.sh@0-", last): r.script(), fmt.Sprint("round@0-", last): fmt.Sprint(r.number)}
	for i, offset := range offsets {
		files[fmt.Sprintf("offset@%d-%[1]d", i)] = fmt.Sprint(offset)
		if i >= firstBroken {
			files[fmt.Sprintf("broken@%d-%[1]d", i)] = ""
		}
		commits = append(commits, fmt.Sprintf("%04x%04x", r.number, i))
	}
	return r.uploadFiles(files), commits
}
