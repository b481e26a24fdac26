package workflows

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

func TestARunIsJudgedAfterAllOfItsLanes(t *testing.T) {
	f := &fake{lanes: [][]string{{"a"}, {"b"}}}
	env := f.environment(t, passing)
	env.ExecuteWorkflow(Run, RunInput{RunID: 1})
	require.NoError(t, env.GetWorkflowError())
	require.ElementsMatch(t, []string{"a ok on m", "b ok on m", "cpu canary ok on m", "cpu canary ok on m", closed, closed}, f.stored[:6])
	require.Equal(t, []string{"finish lost: the job was never run"}, f.stored[6:])
}

func TestARunThatCannotBePlannedStillEnds(t *testing.T) {
	f := &fake{planErr: temporal.NewNonRetryableApplicationError("no such case", "BadRequest", nil)}
	env := f.environment(t, passing)
	env.ExecuteWorkflow(Run, RunInput{RunID: 1})
	require.Error(t, env.GetWorkflowError())
	require.Equal(t, []string{"finish lost: the farm failed: no such case"}, f.stored)
}

func TestOneLanesFailureDoesNotStopAnother(t *testing.T) {
	f := &fake{lanes: [][]string{{"a"}, {"b"}}}
	env := f.environment(t, passing)
	env.OnWorkflow(Lane, mock.Anything, mock.Anything).Return(func(ctx workflow.Context, input LaneInput) error {
		if input.LaneID == 1 {
			return errors.New("no database")
		}
		return errors.Join(workflow.Sleep(ctx, time.Minute), Lane(ctx, input))
	})
	env.ExecuteWorkflow(Run, RunInput{RunID: 1})
	require.Error(t, env.GetWorkflowError())
	require.Equal(t, []string{"b ok on m", "cpu canary ok on m", closed, "finish lost: the farm failed: no database"}, f.stored)
}

func TestACancelledRunAccountsForItsJobs(t *testing.T) {
	f := &fake{lanes: [][]string{{"a"}}, placements: []Placement{{MachineID: "m", Obstacle: "m is drained"}}}
	env := f.environment(t, passing)
	env.RegisterDelayedCallback(env.CancelWorkflow, time.Minute)
	env.ExecuteWorkflow(Run, RunInput{RunID: 1})
	require.True(t, temporal.IsCanceledError(env.GetWorkflowError()), env.GetWorkflowError())
	require.Equal(t, []string{"finish cancelled: the run was cancelled"}, f.stored)
}

func TestACanaryChecksEveryBackEnd(t *testing.T) {
	f := new(fake)
	env := f.environment(t, func(task api.Task, _ int) (job.Result, error) {
		return job.Result{Status: map[string]job.Status{"cpu": job.Incorrect, "cuda": job.OK}[task.Spec.Backend]}, nil
	})
	env.ExecuteWorkflow(Canary, CanaryInput{MachineID: "m"})
	require.NoError(t, env.GetWorkflowError())
	require.Equal(t, []string{"cpu canary incorrect on m", "cuda canary ok on m"}, f.stored)
}

func TestACanaryThatTheFarmFailsToRunDoesNotCountAgainstTheMachine(t *testing.T) {
	f := new(fake)
	env := f.environment(t, func(api.Task, int) (job.Result, error) { return job.Result{}, errors.New("the worker restarted") })
	env.ExecuteWorkflow(Canary, CanaryInput{MachineID: "m"})
	require.NoError(t, env.GetWorkflowError())
	require.Equal(t, []string{"postpone the canary of m"}, f.stored)
}

func TestAFiringKeepsItsDueTimeHoweverLateItStarts(t *testing.T) {
	due := time.Date(2020, 1, 1, 3, 0, 0, 0, time.UTC)
	started := due.Add(5 * time.Minute)
	for scheduled, want := range map[bool]time.Time{true: due, false: started} {
		env, fired := newEnvironment(t), []string(nil)
		env.SetStartTime(started)
		if scheduled {
			dueTime := temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime").ValueSet(due)
			require.NoError(t, env.SetTypedSearchAttributesOnStart(temporal.NewSearchAttributes(dueTime)))
		}
		env.RegisterActivityWithOptions(func(_ context.Context, key string, dueAt time.Time) error {
			fired = append(fired, key+" "+dueAt.UTC().String())
			return nil
		}, activity.RegisterOptions{Name: fireSchedule})
		env.ExecuteWorkflow(Fire, FireInput{Key: "nightly"})
		require.NoError(t, env.GetWorkflowError())
		require.Equal(t, []string{"nightly " + want.String()}, fired)
	}
}
