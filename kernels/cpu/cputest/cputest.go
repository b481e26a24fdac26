// Package cputest has what the property tests of the CPU's kernels share.
package cputest

import (
	"encoding/json"
	"math"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Placement draws which end of each tensor lies against an unreadable page.
func Placement(t *rapid.T) tensor.Placement {
	return rapid.SampledFrom([]tensor.Placement{tensor.FlushEnd, tensor.FlushStart}).Draw(t, "placement")
}

// Allocate fills set from a drawn seed, against unreadable pages, until the case ends.
func Allocate(t *rapid.T, set *tensor.Set) {
	require.NoError(t, set.Allocate(rapid.Int64().Draw(t, "seed"), Placement(t)))
	t.Cleanup(func() { require.NoError(t, set.Free()) })
}

// Spec is an untimed f32 job for the CPU.
func Spec(t require.TestingT, operation, variant string, params any, seed int64) job.Spec {
	encoded, err := json.Marshal(params)
	require.NoError(t, err)
	spec := job.Spec{
		ID: job.ID{Name: operation, Variant: variant, DType: string(tensor.F32), Backend: backend.CPU},
		Op: operation, Params: encoded, Timer: job.TimerNone, Seed: seed,
	}
	require.NoError(t, op.Define(&spec))
	return spec
}

// RequireClose holds each element to the f32 tolerance, relative to the larger of itself and typical.
func RequireClose(t require.TestingT, want, got []float32, typical float64) {
	require.Len(t, got, len(want))
	for i, w := range want {
		limit := op.ToleranceF32 * max(typical, math.Abs(float64(w)))
		// Negated, so that NaN fails.
		if !(math.Abs(float64(got[i]-w)) <= limit) {
			require.Failf(t, "wrong value", "element %d of %d is %g, want %g", i, len(want), got[i], w)
		}
	}
}
