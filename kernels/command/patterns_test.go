package command

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
)

func outcomes(results []job.Result) (texts []string) {
	for _, r := range results {
		texts = append(texts, fmt.Sprint(r.Name, " ", r.Variant, " ", r.Status))
	}
	return texts
}

var cyclesPattern = job.Pattern{Match: `cycles (?P<cycles>\d+) for (?P<name>\w+) S=(?P<S>\d+)`}

func TestGroupsServeFormulasAndNames(t *testing.T) {
	results := run(t.TempDir(), job.Command{
		Run:     `echo '{"name": "test", "status": "passed"}'; echo '{"name": "rate", "tflops": 3}'; echo cycles 2000 for gemm S=100 >&2`,
		Pattern: job.Patterns{cyclesPattern}, ClockMHz: 1000, FLOPs: "2e6*S", Bytes: "1000", Rename: "$name-$S",
	})
	require.Equal(t, []string{"job/test  ok", "job/rate  ok", "gemm-100  ok"}, outcomes(results))
	require.Equal(t, 3.0, *results[1].TFLOPs)
	require.InEpsilonSlice(t, []float64{2000, 2e-6, 100, 0.5}, []float64{*results[2].Cycles, *results[2].Seconds, *results[2].TFLOPs, *results[2].GBps}, 1e-12)

	results = run(t.TempDir(), job.Command{Run: `echo '{"name": "rate", "tflops": 3}'`, FLOPs: "1e9"})
	require.Equal(t, 3.0, *results[0].TFLOPs, "a formula without a time leaves the printed rate")
}

func TestAPatternThatMatchesNothingIsMissed(t *testing.T) {
	other := job.Pattern{Match: `(?P<name>\w+) took (?P<ms>\d+)`}
	c := job.Command{Run: "echo a took 1", Pattern: job.Patterns{other, cyclesPattern, {Match: "^Error", Status: "crashed"}}}
	require.Equal(t, []string{"job/a  ok", "job  lost"}, outcomes(run(t.TempDir(), c)))
	c.Pattern[1].Optional = true
	require.Equal(t, []string{"job/a  ok"}, outcomes(run(t.TempDir(), c)))
}

func TestPatternsFallBackFromFilesToWhatIsPrinted(t *testing.T) {
	results := run(t.TempDir(), job.Command{
		Run:     `echo '{"name": "test", "status": "passed"}' > out.json; echo cycles 5 for gemm S=1`,
		Results: []string{"out.json"}, Pattern: job.Patterns{cyclesPattern},
	})
	require.Equal(t, []string{"job/test  ok", "job/gemm/S=1  ok"}, outcomes(results))
}

func TestRowsOfOtherVariantsAreLeftOut(t *testing.T) {
	c := job.Command{Run: `printf 'name,variant,ms\ngemm,a,1\ngemm,b,2\n'`, OnlyVariants: []string{"b"}}
	require.Equal(t, []string{"job/gemm b ok"}, outcomes(run(t.TempDir(), c)))
	c.OnlyVariants = []string{"c"}
	results := run(t.TempDir(), c)
	require.Equal(t, []string{"job  unsupported"}, outcomes(results))
	require.Contains(t, results[0].Reason, "it has a, b")

	c = job.Command{Run: c.Run, MatrixVariant: true}
	require.Equal(t, []string{"job/gemm/a  ok", "job/gemm/b  ok"}, outcomes(run(t.TempDir(), c)))
}

func TestPatternsInJSON(t *testing.T) {
	for encoded, want := range map[string]job.Patterns{
		`{"run":"","pattern":"a"}`:                        {{Match: "a"}},
		`{"run":"","pattern":[{"match":"a","name":"b"}]}`: {{Match: "a", Name: "b"}},
	} {
		var c job.Command
		require.NoError(t, json.Unmarshal([]byte(encoded), &c))
		require.Equal(t, want, c.Pattern)
		again, err := json.Marshal(c)
		require.NoError(t, err)
		require.JSONEq(t, encoded, string(again))
	}
}
