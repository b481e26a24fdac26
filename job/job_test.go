package job

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestVerdict(t *testing.T) {
	ok, unsupported := Result{Status: OK}, Result{Status: Unsupported}
	for name, c := range map[string]struct {
		results  []Result
		planned  int
		exitCode int
	}{
		"all right":                     {[]Result{ok, unsupported}, 2, 0},
		"nothing measured":              {[]Result{unsupported}, 1, 4},
		"nothing planned":               {nil, 0, 4},
		"a result is missing":           {[]Result{ok}, 2, 4},
		"a device is missing":           {[]Result{ok, {Status: Unsupported, Fault: FaultNoDevice}}, 2, 4},
		"cancelled":                     {[]Result{ok, {Status: Cancelled}}, 2, 4},
		"a status from a later release": {[]Result{ok, {Status: "new"}}, 2, 4},
		"wrong outranks lost":           {[]Result{{Status: Lost}, {Status: Timeout}}, 3, 3},
	} {
		require.Equal(t, c.exitCode, TallyOf(c.results).Verdict(c.planned).ExitCode(), name)
	}
}

func TestSettledResultsCanBeStored(t *testing.T) {
	r := Result{
		Status: Incorrect, Reason: "bad\x00\xff", Timing: Timing{Seconds: new(1.0)}, TFLOPs: new(99.0),
		Metrics: map[string]float64{"nan": math.NaN(), "hits": 2}, Conditions: Conditions{Notes: map[string]string{"k\x00": "v\x00"}},
	}
	r.Sanitize(Spec{Work: Work{FLOPs: 2e12}})
	encoded, err := json.Marshal(r)
	require.NoError(t, err)
	require.NotContains(t, string(encoded), `\u0000`)
	require.Contains(t, string(encoded), `"seconds":null,"tflops":null`)
	require.Equal(t, map[string]float64{"hits": 2}, r.Metrics)

	r = Result{Status: OK, Timing: Timing{Seconds: new(0.5)}, TFLOPs: new(99.0)}
	r.Sanitize(Spec{Work: Work{FLOPs: 2e12}})
	require.Equal(t, 4.0, *r.TFLOPs, "rates come from the formula, never from the back end")
}
