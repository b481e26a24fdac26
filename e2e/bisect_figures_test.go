package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

func TestBisectionFollowsAnyFigureFromAnyBranch(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	steady(t, f.NewMachine()).StartWorker("a")
	repo := checkout(t, f.Host)
	commit := func(cycles, tflops, memory int, more string) string {
		const rows = `{"name": "ipu", "cycles": %d}
{"name": "gemm", "tflops": %d}
{"name": "cache", "seconds": 0.001, "metrics": {"peak": {"value": %d, "unit": "MiB"}}}
`
		return repo.Commit(map[string]string{
			"kfarm.yaml": "suite: mine\nbenchmarks: [{name: k, command: cat rows, format: jsonl}]\n", "rows": fmt.Sprintf(rows, cycles, tflops, memory) + more,
		})
	}
	const comesAndGoes, slowed = `{"name": "rare", "seconds": 1}`, `{"name": "rare", "seconds": 2}`
	commits := []string{
		commit(1000, 300, 0, comesAndGoes), commit(3000, 300, 0, comesAndGoes), commit(3000, 300, 0, ""),
		commit(3000, 150, 0, comesAndGoes), commit(3000, 150, 64, slowed),
	}
	search := func(good, name string) api.Bisection {
		return farmtest.JSON[api.Bisection](f.Host, 1, "bisect", "--good", good, "--bad", commits[4], "--case", name)
	}
	for name, want := range map[string]struct {
		culprit       int
		figure, words string
	}{
		"k/ipu":   {1, "cycles", "+200.0%"},
		"k/gemm":  {3, "tflops", "from 300 TFLOP/s to 150 TFLOP/s, -50.0%"},
		"k/cache": {4, "peak", "from 0 MiB to 64 MiB"},
		"k/rare":  {4, "seconds", "+100.0%"},
	} {
		b := search(commits[0], name)
		require.Equal(t, bisection.Found, b.Outcome, b.Summary)
		require.Equal(t, []string{commits[want.culprit], want.figure}, []string{b.Culprit.SHA, b.Figure})
		require.Contains(t, b.Summary, want.words)
		require.Equal(t, name == "k/rare", len(b.Skipped) == 1, "only a commit that lacks the followed row is stepped over")
	}

	// This release branch has mended the cycles, which its merge base had already tripled.
	repo.Git("checkout", "-b", "release", commits[1])
	release := commit(1000, 300, 0, "")
	b := search(release, "k/gemm")
	require.Equal(t, []string{commits[1], commits[1], commits[3]}, []string{b.MergeBase.SHA, b.Steps[1].Head.SHA, b.Culprit.SHA})
	b = search(release, "k/ipu")
	require.Equal(t, []any{bisection.BadMergeBase, (*api.Revision)(nil)}, []any{b.Outcome, b.Culprit})
}
