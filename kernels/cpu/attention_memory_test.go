package cpu

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

func planSpec(t *testing.T, device backend.Device, spec job.Spec) (backend.Plan, *tensor.Set) {
	op, err := op.Parse(spec)
	require.NoError(t, err)
	set := new(tensor.Set)
	plan, err := device.Plan(backend.Task{Problem: op.Declare(set, tensor.DType(spec.DType)), Tensors: set, Variant: spec.Variant, Defines: spec.Defines})
	require.NoError(t, err)
	return plan, set
}

// memoryUsed builds and runs a job, and returns its tensors plus all that it allocated, which must be what its plan said.
func memoryUsed(t *testing.T, device backend.Device, spec job.Spec) float64 {
	plan, set := planSpec(t, device, spec)
	require.NoError(t, set.Allocate(1, tensor.Guarded))
	defer func() { require.NoError(t, set.Free()) }()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	kernel, err := plan.Build()
	require.NoError(t, err)
	_, err = kernel.Run(1)
	require.NoError(t, err)
	runtime.ReadMemStats(&after)
	require.NoError(t, kernel.Close())

	allocated := float64(after.TotalAlloc - before.TotalAlloc)
	const allocatorRounding = 256 << 10
	require.InDelta(t, plan.HostScratch, allocated, allocatorRounding, "%s", spec.Params)
	return float64(set.Size()) + allocated
}

func TestTenTimesTheLengthNeedsAboutTenTimesTheMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	device := openPath(t, isa.Available()[0], 2)
	growth := func(kernel attentionKernel, batch, seq int) float64 {
		shape := op.AttentionShape{Batch: batch, Heads: 2, Seq: seq, HeadDim: 32, Causal: true, Layout: op.LayoutBTHD}
		short := memoryUsed(t, device, kernel.spec(t, "f32", shape))
		shape.Seq *= 10
		return memoryUsed(t, device, kernel.spec(t, "f32", shape)) / short
	}
	for _, kernel := range flashKernels {
		require.InDelta(t, 10, growth(kernel, 24, 200), 1, "%s", kernel)
	}
	require.Greater(t, growth(attentionKernel{"attention-forward", backend.Vanilla, ""}, 1, 400), 25.0, "the measure must notice a whole score matrix")
}

func TestScratchStaysWithinItsShareOfTheTensors(t *testing.T) {
	specs := slices.Concat(builtinJobs(t, "training", 1), builtinJobs(t, "serving", 1), builtinJobs(t, "chunked", 1))
	for _, kernel := range flashKernels {
		for _, shape := range []op.AttentionShape{
			{Batch: 1, Heads: 1, Seq: 1 << 20, HeadDim: 64},
			{Batch: 1, Heads: 16, Seq: 1 << 17, HeadDim: 128, Layout: op.LayoutBTHD},
			{Batch: 2, Heads: 32, KVHeads: 8, Seq: 1 << 15, HeadDim: 128},
		} {
			specs = append(specs, kernel.spec(t, "f16", shape))
		}
	}
	// The whole pass is left out here: with one KV head, the saved output alone is a third of its tensors.
	for _, stage := range []op.Stage{op.StageDQ, op.StageDKV} {
		oneKVHead := op.AttentionShape{Batch: 2, Heads: 32, KVHeads: 1, Seq: 1 << 15, HeadDim: 128}
		specs = append(specs, attentionKernel{"attention-backward", backend.Tuned, stage}.spec(t, "f16", oneKVHead))
	}
	for _, threads := range []int{2, 16} {
		device := openPath(t, isa.Available()[0], threads)
		for _, spec := range specs {
			plan, set := planSpec(t, device, spec)
			// The rest of the 100 MB allowed is left to the runtime and the reference.
			require.Less(t, float64(plan.HostScratch), 0.3*float64(set.Size())+70e6, "%s %s on %d threads", spec.ID, spec.Params, threads)
		}
	}
}
