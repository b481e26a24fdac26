package alerts_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/alerts"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

func day(n int) time.Time { return time.Date(2020, 1, 1+n, 0, 0, 0, 0, time.UTC) }

func point(commit, measured int) alerts.Point {
	return alerts.Point{Position: alerts.Position{Place: day(commit), MeasuredAt: day(measured)}, Commit: fmt.Sprint("c", commit)}
}

// step is a slowdown by a fifth, between commits.
func step(id, alertID int64, good, at, bad int) alerts.Step {
	return alerts.Step{ID: id, AlertID: alertID, Good: point(good, good), At: point(at, at), Bad: point(bad, bad), Before: 1, After: 1.2}
}

func regroup(known []alerts.Known, steps ...alerts.Step) (described []string) {
	for _, g := range alerts.Regroup(steps, known) {
		text := fmt.Sprintf("alert %d from %d at %s:", g.ID, g.SplitFrom, g.Anchor.At.Commit)
		for _, s := range g.Steps {
			text += fmt.Sprint(" ", s.ID)
		}
		described = append(described, text)
	}
	return described
}

func TestStepsAreGroupedByCommit(t *testing.T) {
	require.Equal(t, []string{"alert 0 from 0 at c10: 1 2 3", "alert 0 from 0 at c11: 4"},
		regroup(nil, step(1, 0, 7, 12, 14), step(2, 0, 9, 10, 10), step(3, 0, 9, 10, 10), step(4, 0, 10, 11, 11)),
		"a vague step joins the best supported commit in its range, and a sharp one stays apart")

	speedUp, large := step(1, 0, 9, 10, 10), step(3, 0, 9, 10, 10)
	speedUp.After, large.After = 0.1, 2
	require.Equal(t, []string{"alert 0 from 0 at c10: 3 2 1"}, regroup(nil, speedUp, step(2, 0, 9, 10, 10), large))

	later := func(id int64, measured int) alerts.Step {
		return alerts.Step{ID: id, WithinCommit: true, Good: point(10, measured-1), At: point(10, measured), Bad: point(10, measured), Before: 1, After: 2}
	}
	require.Equal(t, []string{"alert 0 from 0 at c10: 1", "alert 0 from 0 at c10: 2 3", "alert 0 from 0 at c10: 4"},
		regroup(nil, step(1, 0, 9, 10, 10), later(2, 50), later(3, 50), later(4, 90)), "what happens months apart to an unchanged commit is not one event")
}

func TestAlertsKeepTheirIdentity(t *testing.T) {
	known := []alerts.Known{{ID: 1, Place: day(10)}, {ID: 2, Place: day(12), Acknowledged: true}}
	require.Equal(t, []string{"alert 1 from 0 at c8: 1", "alert 2 from 0 at c12: 2"}, regroup(known, step(1, 1, 7, 8, 8), step(2, 2, 11, 12, 12)), "shifted")
	require.Equal(t, []string{"alert 2 from 0 at c10: 1 2"}, regroup(known, step(1, 1, 9, 10, 10), step(2, 2, 9, 10, 10)), "merged")
	require.Equal(t, []string{"alert 0 from 2 at c5: 1", "alert 2 from 0 at c12: 2 3"},
		regroup(known, step(1, 2, 4, 5, 5), step(2, 2, 11, 12, 12), step(3, 2, 11, 12, 12)), "split")
	require.Equal(t, []string{"alert 1 from 0 at c10: 7"}, regroup(known, step(7, 0, 9, 10, 10)), "another step at a withdrawn alert's commit")
}

func TestTheClearestStep(t *testing.T) {
	on := func(machine string, id int64, after float64, good int) alerts.Step {
		s := step(id, 0, good, 10, 10)
		s.MachineID, s.After = machine, after
		return s
	}
	groups := alerts.Regroup([]alerts.Step{on("noisy", 1, 1.5, 9), on("a", 2, 1.3, 2), on("a", 3, 1.2, 8), on("a", 4, 1.03, 9), on("a", 5, 0.5, 9)}, nil)
	require.Len(t, groups, 1)
	require.EqualValues(t, 3, groups[0].Clearest().ID)
}

func TestTheLikelierCause(t *testing.T) {
	witness := func(machine, device string, after float64) alerts.Witness {
		conditions := job.Conditions{Device: device, OS: "14", Power: "ac"}
		return alerts.Witness{Machine: machine, Before: alerts.Side{Cost: 1, Conditions: conditions}, After: alerts.Side{Cost: after, Conditions: conditions}}
	}
	for _, c := range []struct {
		change func(*alerts.Evidence)
		cause  api.Cause
		reason string
	}{
		{func(*alerts.Evidence) {}, api.CauseCode, "2 of 30 benchmarks moved on a; nothing points at the machine"},
		{func(e *alerts.Evidence) { e.Step.Good.Commit = e.Step.Bad.Commit }, api.CauseMachine, "the same commit was measured on both sides"},
		{func(e *alerts.Evidence) { e.Own.After.OS = "15" }, api.CauseMachine, "on a the OS went from 14 to 15"},
		{func(e *alerts.Evidence) { e.Own.Before.Driver, e.Own.After.Driver = "550", "560" }, api.CauseMachine, "on a the driver went from 550 to 560"},
		{func(e *alerts.Evidence) {
			e.Own.Before.Toolchain, e.Own.After.Toolchain = "cc 12, nvcc 12.4, python3 3.11", "cc 12, nvcc 13.0, python3 3.11"
		}, api.CauseMachine, "on a the toolchain went from nvcc 12.4 to nvcc 13.0"},
		{func(e *alerts.Evidence) { e.Own.After.LowPower = true }, api.CauseMachine, "on a the power mode went from ac to low-power ac"},
		{func(e *alerts.Evidence) { e.Own.Before.Version, e.Own.After.Version = "v1", "v2" }, api.CauseMachine, "on a kfarm's version went from v1 to v2"},
		{func(e *alerts.Evidence) { e.Own.After.Version, e.Own.After.Toolchain = "v2", "gcc 14" }, api.CauseCode, "2 of 30 benchmarks moved on a; nothing points at the machine"},
		{func(e *alerts.Evidence) {
			e.Own.Before.Version, e.Own.After.Version, e.Step.Bad.Commit = "v1", "v1-3-g0123abc", "0123abcdef"
		}, api.CauseCode, "2 of 30 benchmarks moved on a; nothing points at the machine"},
		{func(e *alerts.Evidence) { e.Own.Before.Canary, e.Own.After.Canary = 1, 1.15 }, api.CauseMachine, "on a the canary's time changed by +15%"},
		{func(e *alerts.Evidence) { e.Own.Before.Canary, e.Own.After.Canary, e.Moved = 1, 1.01, 30 }, api.CauseCode, "30 of 30 benchmarks moved on a; its canary did not"},
		{func(e *alerts.Evidence) { e.Moved = 25 }, api.CauseMachine, "25 of 30 benchmarks moved on a; no canary or sibling can confirm it"},
		{func(e *alerts.Evidence) { e.Others = append(e.Others, witness("b", "M3", 1.01)) }, api.CauseMachine, "it moved on a; it did not move on b, with the same chip"},
		{func(e *alerts.Evidence) { e.Others = append(e.Others, witness("b", "H100", 1)) }, api.CauseCode, "2 of 30 benchmarks moved on a; nothing points at the machine"},
		{func(e *alerts.Evidence) {
			e.Own.After.OS, e.Others = "15", append(e.Others, witness("b", "M3", 1.18))
		}, api.CauseCode, "the same benchmark moved on a, b"},
		{func(e *alerts.Evidence) {
			e.Own.After.OS, e.Others, e.OwnSteps, e.AllSteps = "15", append(e.Others, witness("b", "M3", 1.18)), 40, 41
		}, api.CauseMachine, "on a the OS went from 14 to 15; it has 40 of the 41 steps"},
		{func(e *alerts.Evidence) {
			e.Others = append(e.Others, witness("b", "M3", 1.18), witness("c", "M3", 1))
			e.Others[0].Doubt, e.Others[1].Doubt = 0.1, 0.1
		}, api.CauseCode, "2 of 30 benchmarks moved on a; nothing points at the machine"},
		{func(e *alerts.Evidence) {
			e.Others = append(e.Others, witness("b", "M3", 1.18))
			e.Own.After.OS, e.Others[0].After.OS = "15", "15"
		}, api.CauseMachine, "on a the OS went from 14 to 15; on b the OS went from 14 to 15"},
	} {
		evidence := alerts.Evidence{Step: step(1, 1, 9, 10, 10), Own: witness("a", "M3", 1.2), Moved: 2, Measured: 30}
		c.change(&evidence)
		cause, reason := evidence.Judge()
		require.Equal(t, c.reason, reason)
		require.Equal(t, c.cause, cause, reason)
	}
}

func TestTheBisectCommand(t *testing.T) {
	b := alerts.Benchmark{ID: job.ID{Name: "gpt/forward", Variant: "tuned", DType: "f32", Backend: "cpu"}, Project: "p", Suite: "training", Machine: "a"}
	require.Equal(t, "kfarm bisect training --good c7 --bad c14 --case gpt/forward --variant tuned --dtype f32 --backend cpu --select name=a --project p",
		alerts.BisectCommand(b, step(1, 1, 7, 10, 14)))
	require.Empty(t, alerts.BisectCommand(b, step(1, 1, 10, 10, 10)))

	b.SuiteFile, b.Name = "-my suite.yaml", "it's $(echo a) `echo b`; * \\"
	printed, err := exec.Command("sh", "-c", `kfarm() { printf '%s\n' "$@"; }; `+alerts.BisectCommand(b, step(1, 1, 7, 10, 14))).Output()
	require.NoError(t, err)
	require.Equal(t, []string{"bisect", "./-my suite.yaml", "--good", "c7", "--bad", "c14", "--case", b.Name}, strings.Split(string(printed), "\n")[:8])
}
