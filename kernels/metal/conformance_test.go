package metal

import (
	"encoding/json"
	"flag"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	routing "github.com/kernelfarm/kernelfarm/kernels/dispatch"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
	"github.com/kernelfarm/kernelfarm/suite/conformance/conformancetest"
)

// With each tensor at the very end of its buffer, the stand-in sees even a read past it.
func TestConformance(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles every kernel for every head size")
	}
	d, options := openDevice(t), conformancetest.Options{Placement: tensor.FlushEnd}
	if runtime.GOOS != "darwin" && !*wholeTable {
		options.Skips = func(spec job.Spec) bool {
			var shape op.AttentionShape
			require.NoError(t, json.Unmarshal(spec.Params, &shape))
			types := typesOfHead[shape.HeadDim]
			return strings.HasPrefix(spec.Op, "attention-") && types != nil && !slices.Contains(types, spec.DType)
		}
	}
	conformancetest.Run(t, backend.Metal, routing.WithCache(d), options)
}

var wholeTable = flag.Bool("whole-table", false, "run every attention case of the conformance table in every type")

// The stand-in takes seconds to compile attention for each head and type, so these heads run in only some types. Each
// type still meets an odd head, rows in and out of registers, and fewer queries than keys.
var typesOfHead = map[int][]string{2: {"f32"}, 16: {"f16"}, 24: {"f16"}, 40: {"bf16"}, 64: {"f32"}, 128: {"f16"}, 320: {"f32", "bf16"}}

func TestFlashAgreesWithVanilla(t *testing.T) {
	d := openDevice(t)
	// The stand-in gets fewer heads and tokens, with the suite's own head size, scale and bounds.
	reduce := func(specs []job.Spec, seq int) []job.Spec {
		if d.info.Emulated {
			for i := range specs {
				specs[i] = reshaped(t, specs[i], map[string]any{"heads": 1, "kv_heads": 1, "seq": seq})
			}
		}
		return specs
	}
	specs := builtinJobs(t, "chunked", "4x6x2-*")
	if !testing.Short() {
		specs = append(specs, reduce(builtinJobs(t, "chunked", "8x256x128-q2-kv4/*"), 256)...)
		specs = append(specs, reduce(builtinJobs(t, "chunked", "8x256x128-q4-kv2/*"), 100)...)
		specs = append(specs, reduce(builtinJobs(t, "chunked", "8x2048x128-q4-kv2/*"), 200)...)
	}
	for _, spec := range specs {
		t.Run(spec.Name, func(t *testing.T) {
			spec.Timer = job.TimerNone
			twin := requireOK(t, spec, d).Twin
			require.NotNil(t, twin)
			t.Logf("largest difference %.2g, limit %.2g", *twin.MaxAbsDiff, spec.Twin.MaxAbs)
		})
	}
}

// These reach what the table's shapes are too small for: several turns of a lane's loop, several
// threadgroups of a small kernel, more spans than lanes, and spans longer than the shortest.
func TestShapesLikeTheSuites(t *testing.T) {
	if testing.Short() {
		t.Skip("slow in the stand-in")
	}
	d := openDevice(t)
	for _, c := range []struct {
		name    string
		changes map[string]any
	}{
		{"decode-small/token", map[string]any{"layers": 1, "hidden": 2560, "intermediate": 544}},
		{"decode-small/attend", map[string]any{"layers": 1, "context": 1024}},
		{"decode-small/attend", map[string]any{"layers": 1, "context": 2100, "heads": 12, "kv_heads": 4}},
		{"one-query/forward", map[string]any{"batch": 1, "kv_seq": 1100}},
		// The mask hides the whole of the last span from the first queries.
		{"one-query/forward", map[string]any{"batch": 1, "heads": 1, "kv_heads": 1, "seq": 8, "kv_seq": 1025, "layout": "bthd"}},
		{"one-query/forward", map[string]any{"heads": 6, "seq": 3, "head_dim": 131, "layout": "bthd", "causal": false}},
		{"7x33x131/matmul", map[string]any{"m": 8, "k": 2560}},
		{"7x33x131/matmul", map[string]any{"m": 9, "n": 130, "k": 64}},
	} {
		requireOK(t, reshaped(t, conformanceJob(t, c.name, backend.Tuned), c.changes), d)
	}
}

func TestKernelsAreRightWhenCutIntoSingleThreadgroups(t *testing.T) {
	testenv.Slow(t)
	d := openDevice(t)
	d.longestCommands = 1e-12
	ran := 0
	for _, spec := range conformanceJobs(t) {
		for _, prefix := range []string{"d7-grouped/", "one-query/forward", "67x70x45/", "7x33x131/", "peak-flops", "read-bandwidth", "decode-wide/token", "decode-d24"} {
			if strings.HasPrefix(spec.Name, prefix) {
				requireOK(t, spec, d)
				ran++
			}
		}
	}
	require.Greater(t, ran, 20)
}
