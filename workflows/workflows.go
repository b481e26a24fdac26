// Package workflows is the farm's Temporal code. It must stay deterministic, and
// a change to the order of its commands needs workflow.GetVersion: the histories
// in testdata stand for runs that are in flight during an upgrade.
package workflows

import (
	"context"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// Register adds the workflows to a worker or a replayer.
func Register(registry worker.WorkflowRegistry) {
	registry.RegisterWorkflow(Run)
	registry.RegisterWorkflow(Lane)
	registry.RegisterWorkflow(Canary)
	registry.RegisterWorkflow(Fire)
	registry.RegisterWorkflow(Bisect)
	registry.RegisterWorkflow(Tune)
	registry.RegisterWorkflow(TuneLane)
}

// RunActivities is what Run and Lane need from the orchestrator. Every activity is
// idempotent. They run as local activities, which spares each job a round trip
// through the server, and their names are recorded in histories.
type RunActivities interface {
	PlanRun(ctx context.Context, runID int64) (RunPlan, error)
	FinishRun(ctx context.Context, runID int64, remainder job.Status, reason string) error

	NextJobs(ctx context.Context, laneID, afterJobID int64) ([]api.Task, error)
	PlaceLane(ctx context.Context, laneID int64) (Placement, error)
	StoreResult(ctx context.Context, runID int64, machineID string, task api.Task, result job.Result) error
	CloseLane(ctx context.Context, runID, laneID int64, reason string) error
}

// FleetActivities is what Lane and Canary need to know of machines.
type FleetActivities interface {
	MachineAbsent(ctx context.Context, machineID string) (bool, error)
	CanaryJobs(ctx context.Context, machineID string, backends []string) ([]job.Spec, error)
	RecordCanary(ctx context.Context, machineID, attempt string, spec job.Spec, result job.Result) error
	PostponeCanary(ctx context.Context, machineID string) error
}

// The names of those methods.
const (
	planRun        = "PlanRun"
	finishRun      = "FinishRun"
	nextJobs       = "NextJobs"
	placeLane      = "PlaceLane"
	machineAbsent  = "MachineAbsent"
	storeResult    = "StoreResult"
	closeLane      = "CloseLane"
	canaryJobs     = "CanaryJobs"
	recordCanary   = "RecordCanary"
	postponeCanary = "PostponeCanary"
)

// RunPlan is what a run resolved to.
type RunPlan struct {
	Lanes        []PlannedLane `json:"lanes"`
	Priority     int           `json:"priority"`
	QueueTimeout job.Seconds   `json:"queue_timeout"`
}

// PlannedLane names a lane in the database and in Temporal.
type PlannedLane struct {
	ID         int64  `json:"id"`
	WorkflowID string `json:"workflow_id"`
}

// Placement is where a lane's next job runs, unless there is an Obstacle.
type Placement struct {
	MachineID string `json:"machine_id"`
	Obstacle  string `json:"obstacle,omitempty"`
	// GiveUp means that waiting for the obstacle to clear is over.
	GiveUp bool `json:"give_up,omitempty"`
}

// databaseOutage is the longest that an activity is retried. Past it the workflow fails, and the run ends as incomplete.
const databaseOutage = time.Hour

// wholeRunLimit is for an activity that may write a row for each job of the largest run, all or nothing.
const wholeRunLimit = 10 * time.Minute

// call runs an activity. A cancellation does not stop it, so nothing is left half recorded.
func call(ctx workflow.Context, result any, activity string, args ...any) error {
	return callWithin(ctx, time.Minute, result, activity, args...)
}

// callWithin is call with another limit on one try.
func callWithin(ctx workflow.Context, limit time.Duration, result any, activity string, args ...any) error {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout:    limit,
		ScheduleToCloseTimeout: databaseOutage,
		RetryPolicy:            &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumInterval: 5 * time.Second},
	})
	return workflow.ExecuteLocalActivity(ctx, activity, args...).Get(ctx, result)
}

// heartbeatTimeout is how long a worker that has a job may be silent.
const heartbeatTimeout = api.MissedHeartbeats * api.HeartbeatInterval

// execute hands a task to a machine, once. Retrying is left to the caller, who may choose another machine.
func execute(ctx workflow.Context, machineID string, task api.Task, priority temporal.Priority, queueTimeout time.Duration) workflow.Future {
	task.LockWait = job.Seconds(queueTimeout.Seconds())
	// A throttled job is measured again.
	const measurements = 2
	var longest job.Seconds
	for side := &task.Spec; side != nil; side = side.Base {
		// A job may build its workspace and then its kernel.
		longest += side.Budget.Timeout + 2*side.Budget.BuildTimeout
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:              api.MachineQueue(machineID),
		ScheduleToStartTimeout: queueTimeout,
		StartToCloseTimeout:    measurements * (longest.Duration() + api.MaxWaitOnMachine),
		HeartbeatTimeout:       heartbeatTimeout,
		WaitForCancellation:    true,
		RetryPolicy:            &temporal.RetryPolicy{MaximumAttempts: 1},
		Priority:               priority,
		Summary:                task.Spec.String(),
	})
	return workflow.ExecuteActivity(ctx, api.ExecuteActivity, task)
}
