package workflows

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// fake answers the activities of runs and of the fleet from memory, and records what the workflows ask it to store.
type fake struct {
	// lanes has the names of each lane's jobs. Lanes and their jobs count from 1.
	lanes [][]string
	// placements are given in order, and the last one from then on. The default is the machine m.
	placements []Placement
	planErr    error
	absent     bool

	mutex  sync.Mutex
	stored []string
}

// fakeWorker stands for all machines. try counts the tries at that job, from 1.
type fakeWorker func(task api.Task, try int) (job.Result, error)

func passing(api.Task, int) (job.Result, error) { return job.Result{Status: job.OK}, nil }

func newEnvironment(t *testing.T) *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(slog.New(slog.DiscardHandler))
	env := suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(time.Minute)
	env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
	Register(env)
	t.Cleanup(func() { env.AssertExpectations(t) })
	return env
}

func (f *fake) environment(t *testing.T, work fakeWorker) *testsuite.TestWorkflowEnvironment {
	env := newEnvironment(t)
	env.RegisterActivity(f)
	tries := map[string]int{}
	env.RegisterActivityWithOptions(func(_ context.Context, task api.Task) (job.Result, error) {
		f.mutex.Lock()
		tries[task.Spec.Name]++
		try := tries[task.Spec.Name]
		f.mutex.Unlock()
		return work(task, try)
	}, activity.RegisterOptions{Name: api.ExecuteActivity})
	return env
}

func (f *fake) store(format string, args ...any) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.stored = append(f.stored, fmt.Sprintf(format, args...))
	return nil
}

var (
	_ RunActivities   = (*fake)(nil)
	_ FleetActivities = (*fake)(nil)
)

func (f *fake) PlanRun(context.Context, int64) (RunPlan, error) {
	plan := RunPlan{Priority: api.DefaultPriority, QueueTimeout: 3600}
	for i := range f.lanes {
		plan.Lanes = append(plan.Lanes, PlannedLane{ID: int64(i + 1), WorkflowID: fmt.Sprint("lane-", i+1)})
	}
	return plan, f.planErr
}

func (f *fake) FinishRun(_ context.Context, _ int64, remainder job.Status, reason string) error {
	return f.store("finish %s: %s", remainder, reason)
}

// NextJobs gives pages of two.
func (f *fake) NextJobs(_ context.Context, laneID, afterJobID int64) (tasks []api.Task, _ error) {
	for i, name := range f.lanes[laneID-1] {
		if id := int64(i + 1); id > afterJobID && len(tasks) < 2 {
			tasks = append(tasks, api.Task{JobID: id, Spec: job.Spec{ID: job.ID{Name: name, Backend: "cpu"}}})
		}
	}
	return tasks, nil
}

func (f *fake) PlaceLane(context.Context, int64) (Placement, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if len(f.placements) == 0 {
		return Placement{MachineID: "m"}, nil
	}
	next := f.placements[0]
	if len(f.placements) > 1 {
		f.placements = f.placements[1:]
	}
	return next, nil
}

func (f *fake) StoreResult(_ context.Context, _ int64, machineID string, task api.Task, result job.Result) error {
	if result.Reason != "" {
		return f.store("%s %s on %s: %s", task.Spec.Name, result.Status, machineID, result.Reason)
	}
	return f.store("%s %s on %s", task.Spec.Name, result.Status, machineID)
}

func (f *fake) CloseLane(_ context.Context, _, _ int64, reason string) error {
	return f.store("close: %s", reason)
}

func (f *fake) MachineAbsent(context.Context, string) (bool, error) { return f.absent, nil }

func (f *fake) CanaryJobs(_ context.Context, _ string, backends []string) (specs []job.Spec, _ error) {
	for _, name := range []string{"cpu", "cuda"} {
		if backends == nil || slices.Contains(backends, name) {
			specs = append(specs, job.Spec{ID: job.ID{Name: "canary", Backend: name}})
		}
	}
	return specs, nil
}

func (f *fake) RecordCanary(_ context.Context, machineID, _ string, spec job.Spec, result job.Result) error {
	return f.store("%s canary %s on %s", spec.Backend, result.Status, machineID)
}

func (f *fake) PostponeCanary(_ context.Context, machineID string) error {
	return f.store("postpone the canary of %s", machineID)
}
