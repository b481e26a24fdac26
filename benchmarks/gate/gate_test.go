package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func writeTable(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "history.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// madeUpTable has a benchmark with 1% of normal noise, and one that never ran.
func madeUpTable(t *testing.T) string {
	t.Helper()
	rng, rows := rand.New(rand.NewPCG(1, 1)), []string{"unix_ms,commit,quiet,never"}
	for i := range 400 {
		rows = append(rows, fmt.Sprintf("%d,abc,%f,", i+1, 1000+10*rng.NormFloat64()))
	}
	return writeTable(t, strings.Join(rows, "\n"))
}

func TestNoiseIsMeasured(t *testing.T) {
	all, err := readSeries(madeUpTable(t))
	require.NoError(t, err)
	require.Len(t, all, 1)
	assert.InDelta(t, 0.01, all[0].noise, 0.002)
}

func TestBadTablesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "the first line must start with",
		"Unix ms,commit,a\n1,x,1\n":    "the first line must start with",
		"unix_ms,commit,a\n1,x,1\n":    "no benchmark has 120 times",
		"unix_ms,commit,a\n1,x,fast\n": `column "a": row 2: "fast" is not a positive time`,
		"unix_ms,commit,a\n1,x,NaN\n":  "is not a positive time",
		"unix_ms,commit,a\n1,x\n":      "wrong number of fields",
	} {
		_, err := readSeries(writeTable(t, text))
		assert.ErrorContains(t, err, want)
	}
}

func TestSignedRankCriticalValuesMatchTheTables(t *testing.T) {
	assert.Equal(t, 25, criticalRankSum(15, 0.025))
	assert.Equal(t, 137, criticalRankSum(30, 0.025))
	assert.Equal(t, -1, criticalRankSum(5, 0.025))
}

func TestEveryGateFailsADoublingAndPassesAHalving(t *testing.T) {
	all, err := readSeries(madeUpTable(t))
	require.NoError(t, err)
	rng := rand.New(rand.NewPCG(2, 2))
	for _, e := range experiments {
		for _, g := range e.gates {
			doubled, _ := g.judge(e.draw(rng, all[0], 2))
			halved, _ := g.judge(e.draw(rng, all[0], 0.5))
			assert.Equal(t, abtest.Slower, doubled, "%s: %s", e.name, g.name)
			assert.NotEqual(t, abtest.Slower, halved, "%s: %s", e.name, g.name)
		}
	}
}

func TestASeedFixesTheReport(t *testing.T) {
	path := madeUpTable(t)
	report := func(seed uint64) string {
		var out strings.Builder
		require.NoError(t, run(settings{seed: seed, runs: 3}, []string{path}, &out))
		return out.String()
	}
	assert.Equal(t, report(1), report(1))
	assert.NotEqual(t, report(1), report(2))
}

func TestTheGateReachesItsTargetsOnRealNoise(t *testing.T) {
	testenv.Slow(t)
	const runs = 200
	for _, name := range []string{"cuda-jl.csv", "metal-jl.csv"} {
		path := filepath.Join(filepath.Dir(testenv.Root(t)), "shared", "series", name)
		if _, err := os.Stat(path); err != nil {
			t.Skipf("the public histories are absent: %v", err)
		}
		all, err := readSeries(path)
		require.NoError(t, err)
		s := experiment{draw: resampledPairs, gates: pairedGates[:1]}.simulate(all, 3, runs)
		assert.LessOrEqual(t, s.identical[0].failedRuns, runs/100, name)
		assert.GreaterOrEqual(t, s.slower10[0].failedRuns, runs*9/10, name)
		assert.GreaterOrEqual(t, s.quietSlower5[0].failedRuns, runs*9/10, name)
	}
}
