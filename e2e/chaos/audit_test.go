package chaos

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// promise is something that no fault may break.
type promise string

const (
	runsEnd       promise = "every run ends"
	oneOutcome    promise = "every job has exactly one outcome"
	nothingLost   promise = "nothing acknowledged is lost or doubled"
	noOverlap     promise = "no measurements overlap"
	honestVerdict promise = "no incomplete run passes"
	noFalseBlame  promise = "sound code is not blamed"
	noProcessLeft promise = "no process is left"
	rightAnswer   promise = "a tuning, a bisection or a backfill gives the right answer"
)

// audit holds the broken promises of a round, each with its evidence. It sees only what users and hosts can.
type audit struct {
	*round
	broken map[promise][]string
}

func (a *audit) report(p promise, format string, args ...any) {
	a.broken[p] = append(a.broken[p], fmt.Sprintf(format, args...))
}

// audit waits up to maxWait for the runs to end, and as long again for their processes.
func (r *round) audit(maxWait time.Duration) map[promise][]string {
	a := &audit{r, map[promise][]string{}}
	for _, o := range r.orders {
		r.awaitAcknowledgement(o)
	}
	for _, c := range r.campaigns {
		if !within(maxWait, c.ended) {
			a.report(runsEnd, "the %s is still open", c.kind)
			return a.broken
		}
		a.checkCampaign(c)
	}
	var open []api.Run
	if !within(maxWait, func() bool { open = r.listRuns(true); return len(open) == 0 }) {
		a.report(runsEnd, "still open: %+v", open)
		return a.broken
	}
	runs := r.listRuns(false)
	for _, o := range r.orders {
		if !o.awaitEnd() {
			a.report(runsEnd, "the user who follows run %d is still waiting", o.runID.Load())
			continue
		}
		a.checkOrder(o, slices.DeleteFunc(slices.Clone(runs), func(run api.Run) bool { return run.Commit != o.request.Commit }))
	}
	for _, h := range r.hosts() {
		var left []string
		if !within(maxWait, func() bool { left = r.strays(h); return len(left) == 0 }) {
			a.report(noProcessLeft, "%q", left)
		}
		for _, overlap := range overlaps(h.readJournal(r.t)) {
			a.report(noOverlap, "%s", overlap)
		}
	}
	return a.broken
}

func within(maxWait time.Duration, condition func() bool) bool {
	for deadline := time.Now().Add(maxWait); !condition(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (f *farm) listRuns(openOnly bool) []api.Run {
	return persist(f, "the list of runs", func(ctx context.Context) ([]api.Run, error) {
		return f.user.Runs(ctx, api.RunFilter{Open: openOnly, Limit: ordersARound})
	})
}

// strays lists the processes on a host that are not its workers.
func (f *farm) strays(h *host) (commands []string) {
	for _, p := range h.Leftovers() {
		if !slices.ContainsFunc(f.workers, func(w *worker) bool { return w.PID() == int(p.Pid) }) {
			command, _ := p.Cmdline()
			commands = append(commands, command)
		}
	}
	return commands
}

func (a *audit) checkOrder(o *order, runs []api.Run) {
	runID := o.runID.Load()
	if len(runs) != 1 || runs[0].ID != runID {
		a.report(nothingLost, "%s was acknowledged as run %d, and the farm has %+v", o.request.Commit, runID, runs)
	}
	for _, run := range runs {
		results := a.storedResults(run.ID)
		a.checkOutcomes(o, run, results)
		a.checkVerdict(o, run, results)
		a.checkMeasurements(o, run, results)
		if o.request.Compare != nil {
			a.checkComparison(o, run, results)
		}
		if run.ID == runID && !assert.ObjectsAreEqual(summaries(o.seen), summaries(results)) {
			a.report(nothingLost, "run %d delivered %q, and now has %q", run.ID, summaries(o.seen), summaries(results))
		}
		a.tally.count(run, results)
	}
}

// storedResults reads one page, which holds any run of this test, and so does not rely on the run's own counts.
func (f *farm) storedResults(runID int64) []job.Result {
	return persist(f, "a run's results", func(ctx context.Context) (api.Progress, error) { return f.user.Progress(ctx, runID, 0, 0) }).Results
}

func summaries(results []job.Result) (lines []string) {
	for _, r := range results {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(r.Name, "@", r.Machine, " ", r.Status, " ", secondsOf(r), " ", r.Reason)))
	}
	return lines
}

func secondsOf(r job.Result) float64 {
	if r.Seconds == nil {
		return 0
	}
	return *r.Seconds
}

// slot names the job that a result is the outcome of.
func (o *order) slot(jobName, machine string) string {
	if o.machines == nil {
		return jobName
	}
	return jobName + "@" + machine
}

func (o *order) slots() (slots []string) {
	names := slices.Concat(o.jobs, o.dropped)
	if o.machines == nil {
		return names
	}
	for _, name := range names {
		for _, machine := range o.machines {
			slots = append(slots, o.slot(name, machine))
		}
	}
	return slots
}

func (a *audit) checkOutcomes(o *order, run api.Run, results []job.Result) {
	if run.State == api.RunCancelled && run.PlannedJobs == 0 && len(results) == 0 {
		// It was cancelled before it had jobs.
		return
	}
	want, got := map[string]int{}, map[string]int{}
	for _, slot := range o.slots() {
		want[slot] = 1
	}
	for _, r := range results {
		got[o.slot(r.Name, r.Machine)]++
	}
	if jobs := len(want) - len(o.dropped); !maps.Equal(want, got) || run.PlannedJobs != jobs || run.FinishedJobs != jobs || run.ResultCount != len(want) {
		a.report(oneOutcome, "run %+v has the outcomes %v, not %v", run, got, want)
	}
}

func (a *audit) checkVerdict(o *order, run api.Run, results []job.Result) {
	unmeasured := slices.Clone(o.slots())
	for _, r := range results {
		switch r.Status {
		case job.OK:
			unmeasured = slices.DeleteFunc(unmeasured, func(slot string) bool { return slot == o.slot(r.Name, r.Machine) })
		case job.Lost, job.Cancelled:
		default:
			if !a.mayBlame(r.Machine) {
				a.report(noFalseBlame, "run %d: %q", run.ID, summaries([]job.Result{r}))
			}
		}
	}
	if run.Verdict.ExitCode() == 0 && len(unmeasured) > 0 {
		a.report(honestVerdict, "run %d is %s without %v", run.ID, run.Verdict, unmeasured)
	}
	wrongCanaries := persist(a.farm, "a run's canaries", func(ctx context.Context) (api.QueryResult, error) {
		return a.user.Query(ctx, fmt.Sprintf(`
			select distinct machine from canary_history c join all_results r using (machine, backend) join runs using (run_id)
			where run_id = %d and c.grade = 'wrong' and c.measured_at between r.measured_at and runs.finished_at`, run.ID))
	}).Rows
	if run.Verdict != job.VerdictIncomplete && len(wrongCanaries) > 0 {
		a.report(honestVerdict, "run %d is %s, although the canaries of %s were wrong", run.ID, run.Verdict, wrongCanaries)
	}
}

// mayBlame reports whether a fault has harmed a job's own processes on a machine's host, whose workers share their builds.
func (r *round) mayBlame(machine string) bool { return r.harmed == r.hostOf(machine) }

func (f *farm) hostOf(machine string) *host {
	return f.workers[slices.IndexFunc(f.workers, func(w *worker) bool { return w.name == machine })].host
}

func (a *audit) checkMeasurements(o *order, run api.Run, results []job.Result) {
	used := map[execution]bool{}
	for _, r := range results {
		if r.Status == job.OK {
			a.trace(o, run, r, used, secondsOf(r))
		}
	}
}

// trace finds for each stored time an execution of that very job, which finished and was not used before.
func (a *audit) trace(o *order, run api.Run, r job.Result, used map[execution]bool, times ...float64) {
	journal := a.hostOf(r.Machine).readJournal(a.t)
	for _, seconds := range times {
		i := slices.IndexFunc(journal, func(s signature) bool {
			return s.finished && s.seed == o.request.Seed && s.job == r.Name && s.serial == int(math.Round(seconds))%offsetStep
		})
		if i < 0 || used[journal[i].execution] {
			a.report(nothingLost, "run %d: the time %.0f of %s@%s is no measurement of its own", run.ID, seconds, r.Name, r.Machine)
			continue
		}
		used[journal[i].execution] = true
	}
}

// checkComparison requires that a head with a time was found slower, from rounds that are all distinct.
func (a *audit) checkComparison(o *order, run api.Run, results []job.Result) {
	comparisons := persist(a.farm, "a run's comparisons", func(ctx context.Context) ([]api.Comparison, error) { return a.user.Comparisons(ctx, run.ID) })
	comparisons = slices.DeleteFunc(comparisons, func(c api.Comparison) bool { return slices.Contains(o.dropped, c.Name) })
	if len(comparisons) != job.TallyOf(results).OK {
		a.report(oneOutcome, "run %d has %q, and the comparisons %+v", run.ID, summaries(results), comparisons)
		return
	}
	for _, c := range comparisons {
		a.trace(o, run, job.Result{ID: c.ID, Machine: c.Machine}, map[execution]bool{}, slices.Concat(c.BaseSamples, c.HeadSamples)...)
		baseWasHarmed := c.Change == api.Incomplete && run.Verdict == job.VerdictIncomplete && a.mayBlame(c.Machine)
		if !baseWasHarmed && (c.Change != api.Slower || run.Verdict != job.VerdictRegressed && len(o.dropped) == 0) {
			a.report(honestVerdict, "run %d is %s with %+v", run.ID, run.Verdict, c)
		}
	}
}
