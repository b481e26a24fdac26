package scale

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// cost is what one run took, from its submission until its last result and its verdict were delivered.
type cost struct {
	jobs                   int
	seconds                float64
	orchestrator, temporal usage
}

// work has each of so many new machines do so many jobs.
func (l *lab) work(machines, jobsEach int) cost {
	f, request, jobs := l.startFleet(machines), requestFor(jobsEach), machines*jobsEach
	defer f.stop()
	orchestrator, temporal, start := watch(l.t, l.orchestrator), watch(l.t, l.services), time.Now()
	l.follow(l.submit(request), job.VerdictPass, jobs)
	c := cost{jobs, time.Since(start).Seconds(), orchestrator(), temporal()}
	require.GreaterOrEqual(l.t, f.executed.Load(), int64(jobs))
	return c
}

func (c cost) rate() float64 { return float64(c.jobs) / c.seconds }

func (c cost) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(c.seconds, "s")
	b.ReportMetric(c.rate(), "jobs/s")
	for name, u := range map[string]usage{"orchestrator": c.orchestrator, "temporal": c.temporal} {
		b.ReportMetric(u.peakMB, name+"-MB")
		b.ReportMetric(1e3*u.cpuSeconds/float64(c.jobs), name+"-cpu-ms/job")
	}
	// Postgres is a child of Temporal's process.
	b.ReportMetric(1e3*c.temporal.descendantsSeconds/float64(c.jobs), "postgres-cpu-ms/job")
}

// BenchmarkFleet compares the farm's rate with that of bare activities on the same Temporal.
func BenchmarkFleet(b *testing.B) {
	const jobsEach = 50
	for _, machines := range []int{20, 200} {
		b.Run(fmt.Sprint("machines=", machines), func(b *testing.B) {
			l := startLab(b)
			c := l.work(machines, jobsEach)
			bare := l.bareRate(machines, jobsEach)
			c.report(b)
			b.ReportMetric(bare, "bare/s")
			b.ReportMetric(100*c.rate()/bare, "%-of-bare")
		})
	}
}

// BenchmarkLongLane shows how near one machine's run comes to Temporal's limits on a history: 51,200 events and 50 MiB.
func BenchmarkLongLane(b *testing.B) {
	for _, jobs := range []int{2_000, 20_000} {
		b.Run(fmt.Sprint("jobs=", jobs), func(b *testing.B) {
			l := startLab(b)
			l.work(1, jobs).report(b)
			histories, events, bytes := l.largestHistory()
			b.ReportMetric(float64(histories), "histories")
			b.ReportMetric(float64(events), "most-events")
			b.ReportMetric(float64(bytes)/(1<<20), "most-MiB")
		})
	}
}

func (l *lab) largestHistory() (histories int, events, bytes int64) {
	list, err := l.temporal.ListWorkflow(l.t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowType = 'Lane'"})
	require.NoError(l.t, err)
	require.Empty(l.t, list.GetNextPageToken())
	for _, lane := range list.GetExecutions() {
		events, bytes = max(events, lane.GetHistoryLength()), max(bytes, lane.GetHistorySizeBytes())
	}
	return len(list.GetExecutions()), events, bytes
}

// BenchmarkFirstJob is the time from sending a run to an idle farm until its machine has the first job in hand.
func BenchmarkFirstJob(b *testing.B) {
	const runs, idleness = 21, 500 * time.Millisecond
	l := startEmbeddedLab(b)
	f, request := l.startFleet(1), requestFor(1)
	var waits []float64
	for range runs {
		time.Sleep(idleness)
		start := time.Now()
		l.follow(l.submit(request), job.VerdictPass, 1)
		waits = append(waits, 1e3*(<-f.arrivals).Sub(start).Seconds())
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(stats.Median(waits), "median-ms")
	b.ReportMetric(stats.Quantile(waits, 1), "slowest-ms")
}

// BenchmarkLimits times the refusal of runs that are just too large, and the start and cancellation of one with the most jobs.
func BenchmarkLimits(b *testing.B) {
	const machines = 200
	l := startEmbeddedLab(b)
	f, orchestrator := l.startFleet(machines), watch(b, l.orchestrator)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(l.refuse(planner.MaxJobs/machines+1), "refuse-run-s")
	b.ReportMetric(l.refuse(suite.MaxJobs+1), "refuse-suite-s")

	start := time.Now()
	id := l.submit(requestFor(planner.MaxJobs / machines))
	b.ReportMetric((<-f.arrivals).Sub(start).Seconds(), "first-job-s")
	start = time.Now()
	_, err := l.admin.Cancel(b.Context(), id)
	require.NoError(b, err)
	l.follow(id, job.VerdictIncomplete, planner.MaxJobs)
	b.ReportMetric(time.Since(start).Seconds(), "cancel-s")
	b.ReportMetric(orchestrator().peakMB, "orchestrator-with-temporal-MB")
}

// refuse returns the seconds that the refusal took.
func (l *lab) refuse(jobsEach int) float64 {
	request, start := requestFor(jobsEach), time.Now()
	_, err := l.admin.Submit(l.t.Context(), request)
	seconds := time.Since(start).Seconds()
	require.True(l.t, client.Refused(err), err)
	require.ErrorContains(l.t, err, "the limit of")
	return seconds
}

// The benchmarks are not run by CI, so this keeps their parts working.
func TestASmallFleet(t *testing.T) {
	const machines = 5
	l := startLab(t)
	f := l.startFleet(machines)
	l.refuse(planner.MaxJobs/machines + 1)
	runs, err := l.admin.Runs(t.Context(), api.RunFilter{Limit: 1})
	require.NoError(t, err)
	require.Empty(t, runs, "a refused run leaves nothing behind")

	l.follow(l.submit(requestFor(3)), job.VerdictPass, 3*machines)
	require.GreaterOrEqual(t, f.executed.Load(), int64(3*machines))
	require.Positive(t, l.bareRate(machines, 3))
}
