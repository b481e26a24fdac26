package cpu

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// drawSizes gives a job none of its kernel's sizes, or a point of their space.
func drawSizes(t *rapid.T, spec job.Spec) job.Defines {
	operation, err := op.Parse(spec)
	require.NoError(t, err)
	space, err := kernels.Describe(backend.CPU).TunableFor(spec.Op, spec.Variant, spec.DType, "", op.Values(operation))
	require.NoError(t, err)
	if space == nil || rapid.Bool().Draw(t, "usual sizes") {
		return nil
	}
	defines := job.Defines{}
	for _, name := range slices.Sorted(maps.Keys(space.Sizes)) {
		defines[name] = job.LiteralOf(rapid.SampledFrom(space.Sizes[name]).Draw(t, name))
	}
	return defines
}

func TestEveryTunableSizeReachesAKernel(t *testing.T) {
	unused := new(sizes).byName()
	for _, space := range kernels.Describe(backend.CPU).Tunable {
		for name, values := range space.Sizes {
			delete(unused, name)
			for _, value := range values {
				s, err := readSizes(job.Defines{name: job.LiteralOf(value)})
				require.NoError(t, err)
				require.Equal(t, value, *s.byName()[name])
			}
		}
	}
	require.Empty(t, unused)
}

func TestSizesChangeThePlanOrAreRefused(t *testing.T) {
	device := openPath(t, isa.Available()[0], 2)
	shape := op.AttentionShape{Batch: 1, Heads: 16, Seq: 1024, HeadDim: 8}
	for name, spec := range map[string]job.Spec{
		"forward_keys":   flashKernels[0].spec(t, "f32", shape),
		"backward_keys":  flashKernels[1].spec(t, "f32", shape),
		"matmul_columns": untimedSpec(t, "matmul", backend.Tuned, "f32", op.MatMulShape{M: 100, N: 300, K: 10}),
	} {
		usual, _ := planSpec(t, device, spec)
		spec.Defines = job.Defines{name: job.LiteralOf(64)}
		smaller, _ := planSpec(t, device, spec)
		require.Less(t, smaller.HostScratch, usual.HostScratch, name)

		spec.Defines[name] = job.LiteralOf(7)
		require.Contains(t, measure.Run(spec, device, measure.Options{}).Reason, name+" must be one of")
	}
}
