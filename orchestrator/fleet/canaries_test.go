package fleet_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/health"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
)

func TestCanaries(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"a long quarantine keeps its baseline":            testLongQuarantine,
		"a slowdown of the whole class is nobody's fault": testSiblings,
	})
}

var attempts int

// canaries records n readings and returns the machine's state after them.
func canaries(f *dbtest.Farm, machineID string, n int, seconds float64) api.MachineState {
	for range n {
		attempts++
		c := fleet.Canary{MachineID: machineID, Backend: "cpu", Attempt: fmt.Sprint(attempts), Class: "m1", Seconds: seconds}
		// Short series are stored twice, as after a retry.
		for range 1 + min(1, 5/n) {
			require.NoError(f.T, fleet.RecordCanary(f.T.Context(), f.DB, c, health.Pace{Interval: time.Hour}))
		}
	}
	machine, err := fleet.Machine(f.T.Context(), f.DB, machineID)
	require.NoError(f.T, err)
	return machine.State
}

func testLongQuarantine(f *dbtest.Farm) {
	machine := f.AddMachine("a")
	f.AddMachine("b")
	require.Equal(f.T, api.Online, canaries(f, machine, 10, 1))
	require.Equal(f.T, api.Online, canaries(f, machine, 3, 1.2))
	require.Equal(f.T, api.Quarantined, canaries(f, machine, 1, 1.2))
	require.Equal(f.T, api.Quarantined, canaries(f, machine, 210, 1.2))
	require.Equal(f.T, api.Quarantined, canaries(f, machine, 5, 1.1), "half recovered is not recovered")
	require.Equal(f.T, api.Online, canaries(f, machine, 3, 1))

	require.Equal(f.T, api.Quarantined, canaries(f, machine, 4, 2))
	require.NoError(f.T, fleet.Resume(f.T.Context(), f.DB, machine))
	require.Equal(f.T, api.Online, canaries(f, machine, 20, 2), "a person accepted the new speed")
}

func testSiblings(f *dbtest.Farm) {
	fleet := []string{f.AddMachine("a"), f.AddMachine("b"), f.AddMachine("c")}
	for _, seconds := range []float64{1, 1.25} {
		for range 12 {
			for _, machine := range fleet {
				require.Equal(f.T, api.Online, canaries(f, machine, 1, seconds))
			}
		}
	}
	bornSlow := f.AddMachine("born-slow")
	runID, tasks := f.StartRun("smoke", bornSlow)
	f.Store(runID, tasks[0], bornSlow, dbtest.Timed(1))
	require.Equal(f.T, api.Quarantined, canaries(f, bornSlow, 4, 2))
	require.Equal(f.T, []string{"born-slow"}, f.Texts(`SELECT machine FROM tflops_history WHERE suspect`), "results from before its first canary")
	require.Contains(f.T, f.Texts(`SELECT grade FROM canary_history WHERE machine = 'born-slow'`), string(health.Slow))
}
