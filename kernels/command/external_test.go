package command

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
)

func run(dir string, c job.Command) []job.Result {
	spec := job.Spec{ID: job.ID{Name: "job"}, Op: job.CommandOp, Command: &c, Seed: 7, Thresholds: job.Thresholds{"max_seconds": {Value: 10}}}
	return Run(spec, dir, io.Discard).Vetted(spec).Expand(spec)
}

const oneRow = `echo '{"name": "gemm/64", "seconds": 2, "gbps": 3}'; `

func TestResultsGetTheirNamesAndRates(t *testing.T) {
	results := run(t.TempDir(), job.Command{
		Run:    oneRow + `echo '{"name": "other", "seconds": 11}'; printf '{"name": "%s", "value": 5, "unit": "MB", "better": "lower"}\n' "$mode$BENCH_SEED"`,
		Matrix: map[string]string{"batch": "1e9", "mode": "$(exit 1);"}, NameParts: `gemm/(?P<n>\d+)`, FLOPs: "2*n*batch", Rename: "n$n",
	})
	require.Len(t, results, 3)
	require.Equal(t, []any{"n64", 0.064, 3.0, ""}, []any{results[0].Name, *results[0].TFLOPs, *results[0].GBps, results[0].Regression})
	require.Equal(t, "job/other", results[1].Name)
	require.Nil(t, results[1].TFLOPs)
	require.Equal(t, "11 s is above the threshold of 10 s (max_seconds)", results[1].Regression)
	require.Equal(t, "job/$(exit 1);7", results[2].Name, "values stay text")
	require.Equal(t, map[string]job.Unit{"value": {Unit: "MB", Better: "lower"}}, results[2].Units)
	require.Equal(t, job.VerdictRegressed, job.TallyOf(results).Verdict(1))
}

func TestFailuresGetNoTime(t *testing.T) {
	testenv.Slow(t)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "stale.json"), []byte(`{"name": "old", "seconds": 1}`), 0o600))
	for reason, c := range map[string]job.Command{
		"incorrect: the check failed (exit status 1)":             {Check: "false; true", Run: oneRow},
		"crashed: the command failed (exit status 3)":             {Run: oneRow + "exit 3"},
		"crashed: reading the command's output: no results":       {Run: "echo done"},
		"incorrect: the check failed (exit status 5)":             {Check: "(exit 5) | cat", Run: oneRow},
		"crashed: the command failed (it left a process":          {Run: oneRow + "sleep 2 &"},
		`it wrote no file that matches "b.csv"`:                   {Run: "touch a.csv", Results: []string{"a.csv", "b.csv"}},
		"incorrect: off by one":                                   {Run: `echo '{"name": "x", "status": "failed", "reason": "off by one"}'; exit 1`},
		`crashed: reading the command's output: it wrote no file`: {Run: oneRow, Results: []string{"*.json"}},
		"crashed: reading the command's output: two results are":  {Run: oneRow + `echo '{"name": "b", "seconds": 1}'`, Rename: "same"},
		"crashed: reading the command's output: the result gemm":  {Run: oneRow, NameParts: "(?P<n>[a-z]+)", FLOPs: "n"},
	} {
		results := run(dir, c)
		require.Len(t, results, 1, reason)
		require.Contains(t, fmt.Sprint(results[0].Status, ": ", results[0].Reason), reason)
		require.Nil(t, results[0].Seconds)
	}
	results := run(dir, job.Command{Run: "(" + oneRow + ") > new.json", Results: []string{"*.json"}})
	require.Len(t, results, 1, "a file left by an earlier job is not read")
	require.Equal(t, "job/gemm/64", results[0].Name)
}

func TestWhatIsNotThereCannotPass(t *testing.T) {
	verdict := func(c job.Command) job.Verdict { return job.TallyOf(run(t.TempDir(), c)).Verdict(1) }
	const testRow = `echo '{"name": "test", "status": "passed"}'; `
	require.Equal(t, job.VerdictPass, verdict(job.Command{Run: oneRow + testRow, Expect: 2}))
	require.Equal(t, job.VerdictIncomplete, verdict(job.Command{Run: oneRow, Expect: 2}))
	require.Equal(t, job.VerdictRegressed, verdict(job.Command{Run: testRow}), "a threshold with nothing timed")
	require.Equal(t, job.VerdictIncomplete, verdict(job.Command{Run: oneRow + `echo '{"name": "elided", "seconds": 0}'`}))
}

func TestAServerInTheBackgroundMayKeepLogging(t *testing.T) {
	testenv.Slow(t)
	results := run(t.TempDir(), job.Command{
		Check: "(sleep 1.5; echo still here; touch alive) &",
		Run:   "sleep 2 >/dev/null & for i in $(seq 300); do [ -e alive ] || sleep 0.1; done; [ -e alive ]; " + oneRow,
	})
	require.Equal(t, job.OK, results[0].Status, results[0].Reason)
}
