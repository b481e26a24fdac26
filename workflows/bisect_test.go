package workflows

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/kernelfarm/kernelfarm/api/bisection"
)

// fakeBisection answers each advance with the next of its steps, and fails after the last.
type fakeBisection struct {
	steps []BisectionProgress
	calls []string
}

func (f *fakeBisection) AdvanceBisection(context.Context, int64) (next BisectionProgress, _ error) {
	if len(f.steps) == 0 {
		return next, temporal.NewNonRetryableApplicationError("no database", "", nil)
	}
	f.calls, next, f.steps = append(f.calls, "advance"), f.steps[0], f.steps[1:]
	return next, nil
}

// RunIsOpen says so the first time that it is asked about a run.
func (f *fakeBisection) RunIsOpen(_ context.Context, runID int64) (bool, error) {
	call := fmt.Sprint("run ", runID)
	open := !slices.Contains(f.calls, call)
	f.calls = append(f.calls, call)
	return open, nil
}

func (f *fakeBisection) StopBisection(_ context.Context, _ int64, outcome bisection.Outcome, reason string) error {
	f.calls = append(f.calls, string(outcome)+": "+reason)
	return nil
}

func bisecting(t *testing.T, steps ...BisectionProgress) (env *testsuite.TestWorkflowEnvironment, calls *[]string) {
	env, f := newEnvironment(t), &fakeBisection{steps: steps}
	env.RegisterActivity(f)
	return env, &f.calls
}

func TestABisectionAdvancesOnlyWhenItsRunHasEnded(t *testing.T) {
	waitsForItsMachine := BisectionProgress{}
	env, calls := bisecting(t, BisectionProgress{RunID: 7}, waitsForItsMachine, BisectionProgress{RunID: 8}, BisectionProgress{Ended: true})
	env.ExecuteWorkflow(Bisect, BisectInput{BisectionID: 1})
	require.NoError(t, env.GetWorkflowError())
	require.Equal(t, []string{"advance", "run 7", "run 7", "advance", "advance", "run 8", "run 8", "advance"}, *calls)
}

func TestABisectionThatCannotGoOnSaysWhy(t *testing.T) {
	env, calls := bisecting(t)
	env.ExecuteWorkflow(Bisect, BisectInput{BisectionID: 1})
	require.Error(t, env.GetWorkflowError())
	require.Equal(t, []string{"failed: the farm failed: no database"}, *calls)
}

func TestACancelledBisectionIsStopped(t *testing.T) {
	env, calls := bisecting(t, BisectionProgress{RunID: 7})
	env.RegisterDelayedCallback(env.CancelWorkflow, 100*time.Millisecond)
	env.ExecuteWorkflow(Bisect, BisectInput{BisectionID: 1})
	require.True(t, temporal.IsCanceledError(env.GetWorkflowError()), env.GetWorkflowError())
	require.Equal(t, []string{"advance", "cancelled: "}, *calls)
}
