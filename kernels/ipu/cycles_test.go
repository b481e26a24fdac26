package ipu_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/ipu/iputest"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// taskOf declares spec's tensors without allocating them.
func taskOf(t *testing.T, spec job.Spec) backend.Task {
	t.Helper()
	op, err := op.Parse(spec)
	require.NoError(t, err)
	tensors := new(tensor.Set)
	return backend.Task{Problem: op.Declare(tensors, tensor.DType(spec.DType)), Tensors: tensors, Variant: spec.Variant, Timer: spec.Timer}
}

func elapsedOf(t *testing.T, spec job.Spec, iterations int) backend.Elapsed {
	t.Helper()
	task := taskOf(t, spec)
	plan, err := openDouble(t, nil).Plan(task)
	require.NoError(t, err)
	require.NoError(t, task.Tensors.Allocate(spec.Seed, tensor.Guarded))
	defer func() { assert.NoError(t, task.Tensors.Free()) }()
	kernel, err := plan.Build()
	require.NoError(t, err)
	defer func() { assert.NoError(t, kernel.Close()) }()
	elapsed, err := kernel.Run(iterations)
	require.NoError(t, err)
	return elapsed
}

// surcharge is above 2³², with bits set in both words.
const surcharge = 5_000_000_003

// productsOf counts the matrix products that run, by how much the surcharge on each adds to the cycles.
func productsOf(t *testing.T, spec job.Spec, iterations int) uint64 {
	t.Helper()
	scenario := iputest.NewScenario(t)
	scenario.ProductCycles(0)
	plain := elapsedOf(t, spec, iterations)
	scenario.ProductCycles(surcharge)
	charged := elapsedOf(t, spec, iterations)
	require.Zero(t, (charged.Cycles-plain.Cycles)%surcharge, "cycles were lost")
	assert.InEpsilon(t, float64(charged.Cycles)/1330e6, float64(charged.Device), 1e-12)
	assert.Positive(t, charged.Wall)
	return (charged.Cycles - plain.Cycles) / surcharge
}

func TestCyclesAbove32BitsAreExactForQueuedAndSynchronousIterations(t *testing.T) {
	for _, timer := range []job.Timer{job.TimerDevice, job.TimerWall} {
		spec := chunkedJob(t, "4x6x2-q1-kv1/forward")
		spec.Timer = timer
		assert.EqualValues(t, 7*2, productsOf(t, spec, 7), timer)
	}
}

func TestOnlyVisibleBlocksAreMultiplied(t *testing.T) {
	const forward, backward = 2, 5
	for _, c := range []struct {
		name   string
		causal bool
		want   uint64
	}{
		{"4x6x2-q3-kv3/forward", false, 9 * forward},
		{"4x6x2-q3-kv3/forward", true, (1 + 2 + 3) * forward},
		{"4x6x2-q2-kv3/forward", true, (2 + 3) * forward},
		// The forward pass that the backward pass needs is not counted.
		{"4x6x2-q3-kv2/backward", true, (1 + 2 + 2) * backward},
	} {
		spec := withParams(t, chunkedJob(t, c.name), map[string]any{"causal": c.causal})
		assert.Equal(t, c.want, productsOf(t, spec, 1), "%s, causal %t", c.name, c.causal)
	}
}
