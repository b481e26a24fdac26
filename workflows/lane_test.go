package workflows

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

var firstLane = LaneInput{RunID: 1, LaneID: 1, Priority: api.DefaultPriority, QueueTimeout: 3600}

const closed = "close: the job was never run"

// failing fails the first tries at the job a.
func failing(tries int, err error) fakeWorker {
	return func(task api.Task, try int) (job.Result, error) {
		if task.Spec.Name == "a" && try <= tries {
			return job.Result{}, err
		}
		return passing(task, try)
	}
}

func TestLane(t *testing.T) {
	const always = 1000
	notNow := temporal.NewApplicationError("busy", api.NotNowError)
	for name, c := range map[string]struct {
		placements []Placement
		work       fakeWorker
		want       []string
	}{
		"jobs run in order, and then the canary of their back end": {
			work: passing, want: []string{"a ok on m", "b ok on m", "c ok on m", "cpu canary ok on m", closed},
		},
		"a wrong answer is a result, and is not retried": {
			work: func(task api.Task, try int) (job.Result, error) {
				if task.Spec.Name == "b" && try == 1 {
					return job.Result{Status: job.Incorrect}, nil
				}
				return passing(task, try)
			},
			want: []string{"a ok on m", "b incorrect on m", "c ok on m", "cpu canary ok on m", closed},
		},
		"a back end that ran nothing needs no canary": {
			work: func(api.Task, int) (job.Result, error) { return job.Result{Status: job.Unsupported}, nil },
			want: []string{"a unsupported on m", "b unsupported on m", "c unsupported on m", closed},
		},
		"a fault of the farm is retried wherever the lane is placed next": {
			placements: []Placement{{MachineID: "m"}, {MachineID: "sibling"}}, work: failing(job.MaxAttempts-1, errors.New("no disk")),
			want: []string{"a ok on sibling", "b ok on sibling", "c ok on sibling", "cpu canary ok on sibling", closed},
		},
		"a fault that lasts loses its job alone": {
			work: failing(always, errors.New("no disk")),
			want: []string{fmt.Sprintf("a lost on m: gave up after %d tries: no disk", job.MaxAttempts), "b ok on m", "c ok on m", "cpu canary ok on m", closed},
		},
		"a job that is handed back untried uses up no attempt": {
			work: failing(2*job.MaxAttempts, notNow), want: []string{"a ok on m", "b ok on m", "c ok on m", "cpu canary ok on m", closed},
		},
		"but it is not handed back for ever": {
			work: failing(always, notNow),
			want: []string{fmt.Sprintf("a lost on m: gave up after %d tries: busy", maxDeferrals), "b ok on m", "c ok on m", "cpu canary ok on m", closed},
		},
		"it waits for a machine": {
			placements: []Placement{{MachineID: "m", Obstacle: "m is drained"}, {MachineID: "m", Obstacle: "m is drained"}, {MachineID: "n"}}, work: passing,
			want: []string{"a ok on n", "b ok on n", "c ok on n", "cpu canary ok on n", closed},
		},
		"it gives up when its placement does": {
			placements: []Placement{{MachineID: "m", Obstacle: "m is offline", GiveUp: true}}, work: passing, want: []string{"close: m is offline"},
		},
		"a host that stays locked ends it": {
			work: failing(always, temporal.NewApplicationError("locked by a person", api.HostLockedError)), want: []string{"close: locked by a person"},
		},
		"the queue deadline ends it": {
			work: failing(always, temporal.NewTimeoutError(enums.TIMEOUT_TYPE_SCHEDULE_TO_START, nil)), want: []string{"close: the queue deadline of 1h0m0s passed"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := &fake{lanes: [][]string{{"a", "b", "c"}}, placements: c.placements}
			env := f.environment(t, c.work)
			env.ExecuteWorkflow(Lane, firstLane)
			require.NoError(t, env.GetWorkflowError())
			require.Equal(t, c.want, f.stored)
		})
	}
}

func TestALaneWithdrawsItsJobOnlyFromAMachineThatIsStillGone(t *testing.T) {
	for absent, machine := range map[bool]string{true: "sibling", false: "m"} {
		f := &fake{lanes: [][]string{{"a"}}, placements: []Placement{{MachineID: "m"}, {MachineID: "sibling"}}, absent: absent}
		env := f.environment(t, passing)
		env.OnActivity(api.ExecuteActivity, mock.Anything, mock.Anything).After(10*time.Second).Return(job.Result{Status: job.OK}, nil)
		env.RegisterDelayedCallback(func() { env.SignalWorkflow(MachineGoneSignal, nil) }, 5*time.Second)
		env.ExecuteWorkflow(Lane, firstLane)
		require.NoError(t, env.GetWorkflowError())
		require.Equal(t, []string{"a ok on " + machine, "cpu canary ok on " + machine, closed}, f.stored)
	}
}

func TestALaneCarriesItsProgressIntoANewHistory(t *testing.T) {
	f := &fake{lanes: [][]string{{"a", "b"}}}
	env := f.environment(t, passing)
	env.OnActivity(api.ExecuteActivity, mock.Anything, mock.Anything).After(10*time.Second).Return(job.Result{Status: job.OK}, nil)
	env.RegisterDelayedCallback(func() { env.SetContinueAsNewSuggested(true) }, 5*time.Second)
	env.ExecuteWorkflow(Lane, firstLane)
	continued, ok := errors.AsType[*workflow.ContinueAsNewError](env.GetWorkflowError())
	require.True(t, ok, env.GetWorkflowError())

	var next LaneInput
	require.NoError(t, converter.GetDefaultDataConverter().FromPayloads(continued.Input, &next))
	env = f.environment(t, passing)
	env.ExecuteWorkflow(Lane, next)
	require.NoError(t, env.GetWorkflowError())
	require.Equal(t, []string{"a ok on m", "b ok on m", "cpu canary ok on m", closed}, f.stored)
}
