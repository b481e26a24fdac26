package stats

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSummarize(t *testing.T) {
	samples := []float64{9, 1, 8, 2, 7, 3, 6, 4, 5, 1000}
	// For ten samples, the 95% interval of the median runs from the second to the ninth.
	require.Equal(t, Summary{Median: 5.5, Spread: (7.75 - 3.25) / 5.5, Uncertainty: (9.0 - 2) / 2 / 5.5}, Summarize(samples))
	require.Equal(t, 9.0, samples[0], "the caller's order is kept")
	require.Equal(t, Summary{Median: 2, Uncertainty: math.Inf(1)}, Summarize([]float64{2}))
}
