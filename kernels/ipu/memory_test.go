package ipu_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/ipu"
	"github.com/kernelfarm/kernelfarm/suite"
)

func TestEveryGraphThatIsPlannedFitsTheDoublesTiles(t *testing.T) {
	testenv.Slow(t)
	device := openDouble(t, nil)
	var specs []job.Spec
	for _, name := range []string{"serving", "training", "dispatch"} {
		specs = append(specs, suiteJobs(t, name, suite.Filter{})...)
	}
	for _, pass := range []string{"forward", "backward"} {
		spec := chunkedJob(t, "8x2048x128-q2-kv2/"+pass)
		for _, changes := range []map[string]any{
			{"seq": 32768},
			// A prime length is cut into single tokens, whose blocks pile up on a few tiles.
			{"seq": 16381, "heads": 2, "kv_heads": 2, "q_chunks": 1, "kv_chunks": 1},
		} {
			specs = append(specs, withParams(t, spec, changes))
		}
		spec.Variant = backend.Vanilla
		specs = append(specs, spec)
	}
	planned := 0
	for _, spec := range specs {
		if _, err := device.Plan(taskOf(t, spec)); err == nil {
			planned++
			assert.NoError(t, ipu.Compile(device, taskOf(t, spec)), "%s %s", spec, spec.Params)
		}
	}
	require.Greater(t, planned, 20)
}

func TestALargeTensorTakesSeveralStreams(t *testing.T) {
	device := openDouble(t, nil)
	large := withParams(t, chunkedJob(t, "8x2048x128-q2-kv2/forward"), map[string]any{"batch": 40})
	require.NoError(t, ipu.Compile(device, taskOf(t, large)))
	ipu.SetStreamElements(t, 1<<30)
	err := ipu.Compile(device, taskOf(t, large))
	require.ErrorContains(t, err, "the stream write-q")
	status, _ := backend.Outcome(err)
	require.Equal(t, job.Unsupported, status)

	// The pieces end within rows, and the last is short.
	ipu.SetStreamElements(t, 7)
	for _, pass := range []string{"forward", "backward"} {
		runWithTwin(t, chunkedJob(t, "4x6x2-q2-kv3/"+pass), device)
	}
	r := runScaling(t, "x", "source: k.cpp, defines: {BY: 4}, entry: mine::scale<BY>, args: [x, x, 3]")
	require.Equal(t, job.OK, r.Status, r.Reason)
}
