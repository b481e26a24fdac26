package job

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func thresholds(t *testing.T, text string) (limits Thresholds) {
	require.NoError(t, json.Unmarshal([]byte(text), &limits))
	return limits
}

func TestAnyFigureCanBeHeldToAThreshold(t *testing.T) {
	rate := Part{Name: "rate", Status: OK, Stated: Rates{TFLOPs: new(150.0)}}
	cycles := Part{Name: "cycles", Status: OK, Cycles: 185_000, ClockMHz: 1850, Work: Work{FLOPs: 2e8}}
	memory := Part{Name: "memory", Status: OK, Metrics: map[string]float64{"peak": 1.2}, Units: map[string]Unit{"peak": {Unit: "GB"}}}
	timed := Part{Name: "timed", Status: OK, Seconds: 0.002}
	for _, c := range []struct {
		limits string
		parts  []Part
		want   string
	}{
		{`{"min_tflops": 100}`, []Part{rate}, ""},
		{`{"min_tflops": 200}`, []Part{rate}, "150 TFLOP/s is below the threshold of 200 TFLOP/s (min_tflops)"},
		{`{"max_cycles": 2e5, "max_seconds": 1.1e-4, "min_tflops": 1.9}`, []Part{cycles}, ""},
		{`{"max_cycles": 1e5}`, []Part{cycles}, "185000 cycles is above the threshold of 100000 cycles (max_cycles)"},
		{`{"max_seconds": "1 ms"}`, []Part{timed}, "2 ms is above the threshold of 1 ms (max_seconds)"},
		{`{"max_peak": "1000 MB"}`, []Part{memory}, "1200 MB is above the threshold of 1000 MB (max_peak)"},
		{`{"max_peak": "1 s"}`, []Part{memory}, `max_peak is in "s", and the result is in "GB"`},
		{`{"max_peak": 2}`, []Part{timed, memory}, ""},
		{`{"max_peek": 2}`, []Part{timed, memory}, lacking("max_peek")},
		{`{"min_tflops": 1}`, []Part{timed, rate}, lacking("min_tflops")},
	} {
		results := Result{Parts: c.parts}.Expand(Spec{Op: CommandOp, Thresholds: thresholds(t, c.limits)})
		require.Equal(t, c.want, results[0].Regression, c.limits)
	}
}

func TestLimitsThatReadTwoWaysAreRefused(t *testing.T) {
	for _, text := range []string{"", "fast", "1,5", "1 000", "1.2.3", "NaN", "inf"} {
		_, err := ParseLimit(text)
		require.Error(t, err, text)
	}
}

func TestTheStricterThresholdsApply(t *testing.T) {
	head := thresholds(t, `{"max_seconds": "2 ms", "min_tflops": 5, "min_gbps": 9, "max_new": 1}`)
	_, none := thresholds(t, `{"max_seconds": "2 ms"}`).AtLeast(thresholds(t, `{"max_seconds": 1}`))
	require.Empty(t, none, "a limit without a unit is in the figure's own")
	strictest, loosened := head.AtLeast(thresholds(t, `{"max_seconds": "1 s", "min_tflops": 10, "min_gbps": 8, "max_cycles": 7}`))
	require.Equal(t, []string{"max_cycles", "min_tflops"}, loosened)
	require.Equal(t, thresholds(t, `{"max_seconds": "2 ms", "min_tflops": 10, "min_gbps": 9, "max_new": 1, "max_cycles": 7}`), strictest)
}
