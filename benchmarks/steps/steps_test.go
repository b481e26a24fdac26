package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/steps"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestADetectionCountsOnceAndOnlyNearby(t *testing.T) {
	var s score
	s.add([]int{50, 100}, []steps.Step{{Index: 45, Earliest: 44, Latest: 50}, {Index: 51}, {Index: 106}})
	s.add(nil, []steps.Step{{Index: 10}, {Index: 90}})
	s.add(nil, nil)
	require.Equal(t, score{hits: 1, falseAlarms: 4, misses: 1, flagged: 1, stepFree: 2, inRange: 1}, s)
	require.InDelta(t, 2.0/7, s.f1(), 1e-12)
}

func TestTheDetectorOnRealNoise(t *testing.T) {
	testenv.Slow(t)
	folder := filepath.Join(filepath.Dir(testenv.Root(t)), "shared", "series")
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("the public histories are absent: %v", err)
	}
	draws, err := makeDraws(options{draws: 3, blockLength: 5, levelReach: 10, seed: 500},
		[]string{filepath.Join(folder, "metal-jl.csv"), filepath.Join(folder, "cuda-jl.csv")})
	require.NoError(t, err)
	known, err := readLabelled(filepath.Join(folder, "known-steps.json"))
	require.NoError(t, err)
	for _, series := range append(draws, known) {
		s := scoreOf(steps.Find, series)
		require.Equal(t, 128, s.stepFree)
		require.GreaterOrEqual(t, s.f1(), 0.82)
		require.LessOrEqual(t, s.flagged, 4)
	}
}
