package abtest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func repeat(t float64, n int) []float64 { return slices.Repeat([]float64{t}, n) }

func TestAChangeAgainstHistoryNeedsAllSamples(t *testing.T) {
	r := Rule{Family: 20}
	for head, want := range map[float64]Change{1.1: Slower, 0.9: Faster} {
		for n := range MaxSamples {
			assert.False(t, r.JudgeHistory(repeat(1, 20), repeat(head, n)).Done)
		}
		f := r.JudgeHistory(repeat(1, 20), repeat(head, MaxSamples))
		assert.Equal(t, want, f.Change)
		assert.True(t, f.Done)
		assert.InDelta(t, head, f.Ratio, 1e-12)
	}
}
