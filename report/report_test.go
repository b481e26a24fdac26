package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
)

func timed(name, op, params string, seconds float64) job.Result {
	return job.Result{
		ID: job.ID{Name: name, Variant: "tuned", DType: "f32", Backend: "cpu"}, Machine: "a", Status: job.OK,
		Op: op, Params: json.RawMessage(params), Timing: job.Timing{Seconds: &seconds},
	}
}

// words makes an expectation independent of the width of the columns.
func words(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "\n")
}

func TestResults(t *testing.T) {
	right := timed("x/forward", "attention-forward", "{}", 0.0012345)
	right.Spread, right.TFLOPs, right.MaxError = new(0.021), new(0.128), new(1.1e-6)
	right.Conditions = job.Conditions{Device: "Zen", Path: "avx2", Throttled: true}
	wrong := job.Result{ID: right.ID, Machine: "a", Status: job.Incorrect, Reason: "bad\nrow"}
	wrong.Name = "\x1b[2Jé"
	require.Equal(t, `a, cpu (Zen)
NAME       VARIANT  DTYPE  STATUS        TIME  SPREAD  TFLOPS    ERROR  NOTES
x/forward  tuned    f32    ok         1.23 ms    2.1%   0.128  1.1e-06  avx2, THROTTLED
\x1b[2Jé   tuned    f32    incorrect
  incorrect: \x1b[2Jé tuned f32: bad\nrow
`, Results([]job.Result{right, wrong}))
}

func TestDecodeSumsThePartsOfTheToken(t *testing.T) {
	part := func(name, op string, context int, seconds float64) job.Result {
		return timed(name, "decode-"+op, fmt.Sprintf(`{"layers":10,"context":%d}`, context), seconds)
	}
	require.Equal(t, `DECODE, tuned MS MS A LAYER SHARE TOKENS/S
attend-1024 50.0 5.00
attend-5 10.0 1.00 25.0%
ffn 30.0 3.00 75.0%
dispatch-overhead 1.00 0.100
sum of 2 of the 7 parts 40.0 100.0%
token 125 12.5 8.00`, words(decodeSection([]job.Result{
		part("attend-1024", "attend", 1024, 0.05), part("attend-5", "attend", 5, 0.01), part("ffn", "ffn", 0, 0.03),
		part("dispatch-overhead", "dispatch-overhead", 0, 0.001), part("token", "token", 5, 0.125),
	})))
}

func TestTheBestChunkingOfEachShape(t *testing.T) {
	chunked := func(op string, q, kv int, seconds float64) job.Result {
		r := timed("x", op, fmt.Sprintf(`{"batch":1,"heads":8,"seq":256,"head_dim":128,"q_chunks":%d,"kv_chunks":%d}`, q, kv), seconds)
		r.Cycles, r.Twin = new(seconds*1e9), &job.TwinResult{Timing: job.Timing{Seconds: new(6.0), Cycles: new(6e9)}}
		return r
	}
	require.Equal(t, `BEST CHUNKING PASS DTYPE Q KV TIME CYCLES TWIN TIME TWIN CYCLES SPEED-UP
8x256x128 forward f32 4 2 2.00 s 2000000000 6.00 s 6000000000 3.00×`, words(chunkingSection([]job.Result{
		chunked("attention-forward", 2, 2, 3), chunked("attention-forward", 4, 2, 2), chunked("attention-backward", 2, 4, 1),
	})))
}
