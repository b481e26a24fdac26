package ceilings

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

func TestRoutinesMatchTheirPortableTwins(t *testing.T) {
	const n = op.PeakLaneMultiple
	var set tensor.Set
	input := set.Input("x", tensor.F32, 1, n)
	require.NoError(t, set.Allocate(1, tensor.FlushEnd))
	defer func() { require.NoError(t, set.Free()) }()
	x, got, want := input.F32(), make([]float32, n), make([]float32, n)
	for _, path := range isa.Available() {
		for _, steps := range []int{1, 2, 37} {
			paths[path].chains(&got[0], &x[0], n, steps, -0.99971, 0.37)
			chainsPortable(&want[0], &x[0], n, steps, -0.99971, 0.37)
			require.InDeltaSlice(t, want, got, 1e-5, "%s, %d steps", path, steps)
		}
		paths[path].sumStreams(&got[0], &x[0], 4*n/streams, n/streams)
		sumStreamsPortable(&want[0], &x[0], 4*n/streams, n/streams)
		require.InDeltaSlice(t, want[:streams], got[:streams], 1e-4, path)
	}
}
