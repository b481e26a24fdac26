package ipu_test

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/internal/testenv/seeded"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/ipu"
	"github.com/kernelfarm/kernelfarm/kernels/ipu/iputest"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/suite/conformance/conformancetest"
)

type options = map[string]string

// openDouble opens the stand-in SDK, with more options if given.
func openDouble(t *testing.T, more options) backend.Device {
	t.Helper()
	config := iputest.Config(t)
	maps.Copy(config.Options, more)
	return open(t, config)
}

func open(t *testing.T, config protocol.Config) backend.Device {
	t.Helper()
	device, err := ipu.Backend.Open(config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, device.Close()) })
	return device
}

// suiteJobs takes the fewest samples, since the double's cycles never vary.
func suiteJobs(t *testing.T, name string, filter suite.Filter) []job.Spec {
	t.Helper()
	parsed, err := suite.Builtin(name)
	require.NoError(t, err)
	filter.Backends = []string{backend.IPU}
	selection, err := parsed.Select(filter)
	require.NoError(t, err)
	specs := selection.Jobs(nil, suite.Settings{Seed: seeded.Seed(t)})
	for i := range specs {
		specs[i].Budget.WarmUp, specs[i].Budget.MinSampling, specs[i].Budget.MaxSampling = 0, 0, 0
	}
	return specs
}

func chunkedJob(t *testing.T, name string) job.Spec {
	t.Helper()
	specs := suiteJobs(t, "chunked", suite.Filter{Cases: []string{name}})
	require.Len(t, specs, 1)
	return specs[0]
}

// tinyJob is for tests of everything but the kernels.
func tinyJob(t *testing.T) job.Spec {
	t.Helper()
	spec := chunkedJob(t, "4x6x2-q2-kv3/forward")
	spec.Twin = nil
	return spec
}

func withParams(t *testing.T, spec job.Spec, changes map[string]any) job.Spec {
	t.Helper()
	var params map[string]any
	require.NoError(t, json.Unmarshal(spec.Params, &params))
	maps.Copy(params, changes)
	var err error
	spec.Params, err = json.Marshal(params)
	require.NoError(t, err)
	require.NoError(t, op.Define(&spec))
	return spec
}

func runOK(t *testing.T, spec job.Spec, device backend.Device) job.Result {
	t.Helper()
	result := measure.Run(spec, device, measure.Options{})
	require.Equal(t, job.OK, result.Status, "seed %d: %s", spec.Seed, result.Reason)
	return result
}

func runWithTwin(t *testing.T, spec job.Spec, device backend.Device) job.Result {
	t.Helper()
	result := runOK(t, spec, device)
	require.NotNil(t, result.Twin)
	assert.Equal(t, backend.Vanilla, result.Twin.Variant)
	assert.True(t, result.Conditions.Emulated)
	t.Logf("error %.2g, worst row %.2g, against vanilla %.2g of %.2g",
		*result.MaxError, *result.WorstRowError, *result.Twin.MaxAbsDiff, spec.Twin.MaxAbs)
	return result
}

func TestConformance(t *testing.T) {
	testenv.Slow(t)
	conformancetest.Run(t, backend.IPU, openDouble(t, nil), conformancetest.Options{})
}

func TestChunkedSuite(t *testing.T) {
	testenv.Slow(t)
	device := openDouble(t, nil)
	specs := suiteJobs(t, "chunked", suite.Filter{Cases: []string{"4x6x2-*", "8x256x128-*"}})
	require.Len(t, specs, 22)
	for _, spec := range specs {
		t.Run(spec.Name, func(t *testing.T) {
			if spec.Timer == job.TimerNone {
				runWithTwin(t, spec, device)
				return
			}
			if testing.Short() {
				t.Skip("takes seconds on the double")
			}
			result := runWithTwin(t, spec, device)
			for _, timing := range []job.Timing{result.Timing, result.Twin.Timing} {
				assert.Equal(t, job.TimerCycles, timing.Timer)
				assert.InEpsilon(t, *timing.Cycles/1330e6, *timing.Seconds, 1e-9)
			}
			assert.InEpsilon(t, spec.Work.FLOPs / *result.Seconds / 1e12, *result.TFLOPs, 1e-9)
		})
	}
}

func TestReducedF16MeetsTheFullCasesBounds(t *testing.T) {
	testenv.Slow(t)
	device := openDouble(t, nil)
	for _, name := range []string{"8x2048x128-q2-kv4/forward", "8x2048x128-q4-kv2/backward"} {
		t.Run(name, func(t *testing.T) {
			spec := withParams(t, chunkedJob(t, name), map[string]any{"heads": 2, "kv_heads": 2, "seq": 512})
			spec.Timer = job.TimerNone
			result := runWithTwin(t, spec, device)
			assert.Greater(t, *result.MaxError, 1e-4, "only f16 rounding gives an error this large")
			assert.Less(t, *result.MaxError, 2e-3, "logits rounded to f16 give an error this large")
		})
	}
}

func TestAsManyChunksAsTokens(t *testing.T) {
	device := openDouble(t, nil)
	for _, name := range []string{"4x6x2-q1-kv1/forward", "4x6x2-q1-kv1/backward"} {
		for _, queryChunks := range []int{1, 6} {
			spec := withParams(t, chunkedJob(t, name), map[string]any{"q_chunks": queryChunks, "kv_chunks": 6})
			assert.Contains(t, runWithTwin(t, spec, device).Conditions.Notes["blocks"], "by 6 of keys")
		}
	}
}

// The conformance table has no case that is at once cut into blocks, grouped and sequence-major.
func TestBlocksWithGroupedHeadsInEveryLayout(t *testing.T) {
	testenv.Slow(t)
	device := openDouble(t, nil)
	for _, name := range []string{"4x6x2-q2-kv3/forward", "4x6x2-q3-kv2/backward"} {
		for _, layout := range []op.Layout{op.LayoutBHTD, op.LayoutBTHD} {
			for _, causal := range []bool{false, true} {
				runWithTwin(t, withParams(t, chunkedJob(t, name), map[string]any{
					"batch": 2, "heads": 6, "kv_heads": 2, "seq": 12, "head_dim": 5, "scale": 0.3, "layout": layout, "causal": causal,
				}), device)
			}
		}
	}
}

// At this scale visible logits fall far below -10000, so a mask that only adds that much lets the future in.
func TestMaskHoldsAgainstHugeLogits(t *testing.T) {
	spec := withParams(t, chunkedJob(t, "4x6x2-q2-kv3/forward"), map[string]any{"head_dim": 320, "scale": 1000})
	runWithTwin(t, spec, openDouble(t, nil))
}
