package dbtest

import (
	"cmp"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/orchestrator/bisections"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
	"github.com/kernelfarm/kernelfarm/orchestrator/imports"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/orchestrator/schedules"
	"github.com/kernelfarm/kernelfarm/suite"
)

// DayOf2020 is a day of January 2020.
func DayOf2020(n int) time.Time { return time.Date(2020, 1, n, 0, 0, 0, 0, time.UTC) }

// CommitOn is a commit of such a day.
func CommitOn(day int, sha string, parents ...string) api.Commit {
	return api.Commit{SHA: sha, CommittedAt: DayOf2020(day), Parents: parents}
}

// Describe records commits, and counts the new ones.
func (f *Farm) Describe(project string, commits ...api.Commit) int {
	done, err := history.RecordCommits(f.T.Context(), f.DB, api.Ancestry{Project: project, Commits: commits})
	require.NoError(f.T, err)
	return done.Added
}

// Observation is one imported result. What it leaves out is the same for all.
type Observation struct {
	Project, Machine, Variant, Commit, Branch string
	Day                                       int
	Seconds                                   float64
	Status                                    job.Status
}

// Observe imports a result.
func (f *Farm) Observe(o Observation) {
	part := job.Part{Name: "case", Status: job.OK, Metrics: map[string]float64{"tokens": 7}}
	part.Seconds, part.Samples = o.Seconds, []float64{o.Seconds}
	if o.Status != "" {
		part = job.Part{Name: "case", Status: o.Status, Reason: "because"}
	}
	_, err := imports.Store(f.T.Context(), f.DB, api.Import{
		Project: cmp.Or(o.Project, "p"), Suite: "s", Variant: cmp.Or(o.Variant, "tuned"), DType: "f32", Backend: "cpu",
		Runs: []api.ImportedRun{{Machine: cmp.Or(o.Machine, "m"), Commit: o.Commit, Branch: o.Branch, Date: new(DayOf2020(o.Day)), Results: []job.Part{part}}},
	})
	require.NoError(f.T, err)
}

// CommitOrder lists the commits of a project's history in order.
func (f *Farm) CommitOrder(project string) []string {
	return f.Texts(`SELECT coalesce(commit_sha, 'none') FROM tflops_history WHERE project = $1 ORDER BY commit_time, measured_at`, project)
}

// PlainRun is the least request that can be stored.
var PlainRun = api.RunRequest{Project: "p", Suite: "s", Seed: 1, Priority: 3}

// PutSchedule stores a schedule that names a bundle.
func (f *Farm) PutSchedule(name, bundle string) error {
	request := api.ScheduleRequest{Name: name, Cadence: api.Cadence{Every: 60}, Run: api.RunRequest{Bundle: bundle}}
	_, err := schedules.Put(f.T.Context(), f.DB, name, "s", request)
	return err
}

// AtOnce does the same as several orchestrators would.
func (f *Farm) AtOnce(action func() error) {
	var group errgroup.Group
	for range 8 {
		group.Go(action)
	}
	require.NoError(f.T, group.Wait())
}

// CreateBisection stores a search of three commits on a new machine.
func (f *Farm) CreateBisection(history string) int64 {
	request := api.BisectionRequest{Case: "c", History: history, Commits: make([]api.Revision, 3)}
	created, err := bisections.Create(f.T.Context(), f.DB, f.AddMachine("a"), "p", "s", request)
	require.NoError(f.T, err)
	return created.ID
}

// AddMachine enrols a machine with a CPU that is online, and returns its ID.
func (f *Farm) AddMachine(name string) string {
	identity, err := fleet.Enrol(f.T.Context(), f.DB, api.Enrolment{Name: name, Protocol: 1}, false, time.Hour)
	require.NoError(f.T, err)
	beat := api.Heartbeat{Name: name, Labels: map[string]string{}, Devices: []protocol.Device{{Backend: "cpu"}}}
	require.NoError(f.T, fleet.RecordHeartbeat(f.T.Context(), f.DB, identity.MachineID, beat))
	return identity.MachineID
}

// StartRun plans a built-in suite on one machine.
func (f *Farm) StartRun(suiteName, machineID string) (runID int64, tasks []api.Task) {
	ctx := f.T.Context()
	parsed, err := suite.Builtin(suiteName)
	require.NoError(f.T, err)
	run, err := runs.Insert(ctx, f.DB, api.RunRequest{Project: "p", Suite: suiteName, Seed: 1, Priority: 3})
	require.NoError(f.T, err)
	lane := planner.Lane{MachineID: machineID, Pool: []string{machineID}, Jobs: parsed.All().Jobs([]string{"cpu"}, suite.Settings{Seed: 1})}
	var laneIDs []int64
	for range 2 {
		laneIDs, err = runs.Start(ctx, f.DB, run.ID, []planner.Lane{lane}, nil)
		require.NoError(f.T, err)
		require.Len(f.T, laneIDs, 1)
	}
	tasks, err = runs.NextJobs(ctx, f.DB, laneIDs[0], 0, 100)
	require.NoError(f.T, err)
	require.Len(f.T, tasks, len(lane.Jobs))
	return run.ID, tasks
}

// Timed is a right answer that took so long.
func Timed(seconds float64) job.Result {
	return job.Result{Status: job.OK, MaxError: new(1e-7), Timing: job.Timing{
		Seconds: &seconds, Spread: new(0.0), Timer: job.TimerWall, Stop: job.StopStable, Batch: 1, Samples: []float64{seconds},
	}}
}

// Store gives a job a result, and reports whether it had none.
func (f *Farm) Store(runID int64, task api.Task, machineID string, result job.Result) bool {
	stored, err := runs.StoreResults(f.T.Context(), f.DB, runID, task.JobID, machineID, result)
	require.NoError(f.T, err)
	return stored
}
