package cookbook

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
	"github.com/kernelfarm/kernelfarm/e2e/samplefarm/samplefarmtest"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/imports"
)

type answer []samplefarmtest.Row

func (a answer) where(column string, value any) answer {
	return slices.DeleteFunc(slices.Clone(a), func(row samplefarmtest.Row) bool { return row[column] != value })
}

// distinct lists the values of a column in the order in which they first appear.
func (a answer) distinct(column string) (values []any) {
	for _, row := range a {
		if !slices.Contains(values, row[column]) {
			values = append(values, row[column])
		}
	}
	return values
}

func page(t *testing.T, name string) string {
	text, err := os.ReadFile("../../docs/kernels/" + name)
	require.NoError(t, err)
	return string(text)
}

func TestTheManualsSQL(t *testing.T) {
	lab := samplefarmtest.Start(t)
	// A benchmark that only a pull request has, and that crashes there, is not broken on main.
	_, err := imports.Store(t.Context(), lab.DB, api.Import{Project: "p", Suite: "s", Variant: "v", DType: "f32", Backend: "cpu", Runs: []api.ImportedRun{
		{Machine: "laptop", Commit: "c", Branch: "topic", Results: []job.Part{{Name: "new", Status: job.Crashed, Reason: "unfinished"}}},
	}})
	require.NoError(t, err)
	cookbook, checks := page(t, "cookbook.md"), checksOf(lab.Story)
	recipes := regexp.MustCompile("(?s)\n## ([^\n]+).*?```sql\n(.*?)```").FindAllStringSubmatch(cookbook, -1)
	require.Len(t, recipes, strings.Count(cookbook, "```sql"))
	require.Len(t, recipes, len(checks))
	for _, recipe := range recipes {
		t.Run(recipe[1], func(t *testing.T) {
			require.Contains(t, checks, recipe[1], "every recipe needs a check")
			rows := lab.Query(t, recipe[2])
			require.NotEmpty(t, rows)
			checks[recipe[1]](t, rows)
		})
	}

	t.Run("every view is documented", func(t *testing.T) {
		manual := page(t, "sql.md")
		views := lab.Query(t, `select viewname from pg_views where schemaname = 'public'`)
		require.NotEmpty(t, views)
		for _, view := range views {
			require.True(t, strings.Contains(manual, fmt.Sprintf("| `%s` |", view["viewname"])), "docs/kernels/sql.md lacks %s", view["viewname"])
		}
	})
}

const h100, a100 = "NVIDIA H100 80GB HBM3", "NVIDIA A100-SXM4-80GB"

func percent(factor float64) float64 { return 100 * (factor - 1) }

// checksOf holds each answer against what the lab's story planted.
func checksOf(story samplefarm.Story) map[string]func(*testing.T, answer) {
	return map[string]func(*testing.T, answer){
		"What is the best gpt-25m TFLOPs on each chip, by week?": func(t *testing.T, a answer) {
			weeks := a.where("chip", h100)
			require.InDelta(t, 12, len(weeks), 1)
			require.InEpsilon(t, 1/samplefarm.SpeedUpFactor, weeks[len(weeks)-1].Number("tflops")/weeks[0].Number("tflops"), 0.03)
			require.Len(t, a.distinct("chip"), 7)
		},
		"Which chip is fastest, and how near its peak is it?": func(t *testing.T, a answer) {
			require.Equal(t, []any{h100, a100, "GC200", "Apple M3 Max", "Apple M2 Pro", "Apple M1"}, a.distinct("chip"))
			require.Equal(t, []any{1.0, 2.0, 3.0, 4.0, 5.0, 6.0}, a.distinct("rank"))
			require.InEpsilon(t, 100*a[3].Number("tflops")/14.3, a[3].Number("pct_of_peak"), 0.02, "the lab gives that chip a peak of 14.3")
		},
		"Where is the most left to gain?": func(t *testing.T, a answer) {
			require.Len(t, a, 10)
			require.ElementsMatch(t, []any{"Latency_BS1/forward", "Causal_BS1/forward"}, a.distinct("name"), "a call's overhead outweighs the smallest cases")
		},
		"How much faster is tuned than scalar?": func(t *testing.T, a answer) {
			require.InEpsilon(t, 0.55/0.03, a.where("chip", "AMD EPYC 9354")[0].Number("speedup"), 0.02)
			require.Equal(t, []any{"cuda", "cuda"}, []any{a[0]["backend"], a[1]["backend"]})
		},
		"Do we beat PyTorch?": func(t *testing.T, a answer) {
			require.Len(t, a, 12)
			require.InEpsilon(t, 0.55/0.45/samplefarm.SpeedUpFactor, a[len(a)-1].Number("ratio"), 0.03)
		},
		"What did the OS update cost?": func(t *testing.T, a answer) {
			require.Equal(t, []any{"cpu", "metal"}, a.distinct("backend"))
			require.InDelta(t, 0, a[0].Number("pct_slower"), 0.5)
			require.InDelta(t, percent(samplefarm.OSUpdateFactor), a[1].Number("pct_slower"), 0.5)
		},
		"What changed between two commits?": func(t *testing.T, a answer) {
			quiet := a.where("machine", "mac-02")
			require.Len(t, quiet, 18, "three models, three backward passes, two types")
			for _, row := range quiet {
				require.Contains(t, row["name"], "backward")
				require.InDelta(t, percent(samplefarm.RegressionFactor), row.Number("pct_slower"), 3)
			}
			require.Empty(t, a.where("backend", "cuda"))
		},
		"Which commits made something slower, and was the code to blame?": func(t *testing.T, a answer) {
			code, machine := a.where("commit_sha", story.Regression.SHA)[0], a.where("commit_sha", story.OSUpdate.SHA)[0]
			require.Equal(t, []any{"code", "metal", "machine", "metal"}, []any{code["cause"], code["backend"], machine["cause"], machine["backend"]})
			require.InDelta(t, percent(samplefarm.RegressionFactor), code.Number("pct_slower"), 1)
			require.InDelta(t, percent(samplefarm.OSUpdateFactor), machine.Number("pct_slower"), 1)
			require.Empty(t, a.where("commit_sha", story.BadRun.SHA))
		},
		"What did a pull request do?": func(t *testing.T, a answer) {
			faster := a.where("change", "faster")
			require.Equal(t, []any{"metal"}, faster.distinct("backend"))
			require.InEpsilon(t, samplefarm.PullRequestFactor, faster[0].Number("time_ratio"), 0.01)
		},
		"What is broken on main, and since which commit?": func(t *testing.T, a answer) {
			require.Len(t, a, 1)
			require.Equal(t, []any{"ipu-01", "gpt-25m/backward", "crashed", story.Commits[story.Crash.Index-1].SHA},
				[]any{a[0]["machine"], a[0]["name"], a[0]["status"], a[0]["last_good_commit"]})
		},
		"Which commit made the error grow?": func(t *testing.T, a answer) {
			require.Equal(t, []any{story.SpeedUp.SHA}, a.distinct("commit_sha"))
			require.ElementsMatch(t, []any{"gpu-01", "gpu-02"}, a.distinct("machine"))
			require.InEpsilon(t, 3, a[0].Number("growth"), 0.15)
		},
		"Which machine is the noisiest?": func(t *testing.T, a answer) {
			require.Equal(t, samplefarm.NoisyMac, a[0]["machine"])
			require.Greater(t, a[0].Number("spread"), 4*a[1].Number("spread"))
			require.Len(t, a.where("pct_throttled", 0.0), len(a)-1)
		},
		"Is a machine slower than others with its chip?": func(t *testing.T, a answer) {
			require.Equal(t, []any{samplefarm.UpdatedMac, "metal"}, []any{a[0]["machine"], a[0]["backend"]})
			require.InDelta(t, percent(samplefarm.OSUpdateFactor), a[0].Number("pct_behind_the_fastest"), 0.5)
			require.Less(t, a[1].Number("pct_behind_the_fastest"), 1.0)
		},
		"Which machines need attention?": func(t *testing.T, a answer) {
			require.Equal(t, []any{samplefarm.UpdatedMac, samplefarm.DrainedMac}, a.distinct("machine"))
			require.Equal(t, []any{0.0, 18.0, 36.0}, a.distinct("lost_7d"))
		},
		"Where does a token's time go?": func(t *testing.T, a answer) {
			require.Len(t, a, 7)
			require.Equal(t, "ffn", a[0]["name"])
			require.Greater(t, a[0].Number("share"), 60.0)
		},
		"Did a kernel slow down while it was being timed?": func(t *testing.T, a answer) {
			require.Len(t, a.distinct("ms"), 15)
			require.Equal(t, []any{1.0, 15.0}, []any{a[0]["sample"], a[14]["sample"]})
		},
		"How has a figure of my own program moved?": func(t *testing.T, a answer) {
			require.Equal(t, []any{story.First.SHA, story.Last.SHA}, []any{a[0]["commit_sha"], a[len(a)-1]["commit_sha"]})
			require.Equal(t, []any{"MB"}, a.distinct("unit"))
			require.Positive(t, a[0].Number("value"))
		},
		"What stepped in my programs that print no time?": func(t *testing.T, a answer) {
			require.Equal(t, []any{"tflops", "generation", "cycles"}, a.distinct("figure"))
			require.Equal(t, []any{story.SpeedUp.SHA}, a.distinct("commit_sha"))
			require.Equal(t, []any{false}, a.distinct("worse"))
			require.InEpsilon(t, 1/samplefarm.ProgramFactor, a[0].Number("after_value")/a[0].Number("before_value"), 0.01)
		},
		"How does my kernel compare with cuBLAS, if both print only TFLOP/s?": func(t *testing.T, a answer) {
			require.Equal(t, []any{"gpu-01", "gpu-02"}, a.distinct("machine"))
			require.InEpsilon(t, 0.6/0.7/samplefarm.ProgramFactor, a[0].Number("speedup"), 0.03)
		},
		"Which runs were excluded, and why?": func(t *testing.T, a answer) {
			require.Equal(t, []any{float64(story.ExcludedRun)}, a.distinct("run_id"))
			require.Contains(t, a[0]["excluded_reason"], "backup")
		},
	}
}
