package measure

import (
	"math"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

func TestAUsersOutputIsJudgedElementByElement(t *testing.T) {
	inf := math.Inf(1)
	for _, c := range []struct {
		dtype     tensor.DType
		want, got []float64
		tolerance job.Tolerance
		reason    string
	}{
		{dtype: tensor.F32, want: []float64{0, 0}, got: []float64{1e-7, 0}},
		{dtype: tensor.F32, want: []float64{0, 0}, got: []float64{0, 0.5}, reason: "y[1] is 0.5, expected 0"},
		{dtype: tensor.F32, want: []float64{1e-30, 1e-30}, got: []float64{0, 0}, reason: "relative error of 1,"},
		{dtype: tensor.F32, want: []float64{-inf, 1}, got: []float64{-inf, 1}},
		{dtype: tensor.F32, want: []float64{-inf, 1}, got: []float64{inf, 1}, reason: "y[0] is +Inf, expected -Inf"},
		{dtype: tensor.F32, want: []float64{-inf, 1}, got: []float64{-math.MaxFloat32, 1}, reason: "expected -Inf"},
		{dtype: tensor.F32, want: []float64{-inf, 1}, got: []float64{-inf, 1.01}, reason: "y[1] is 1.01, expected 1"},
		{dtype: tensor.F32, want: []float64{-1e9, 1}, got: []float64{-1e9, 2}, reason: "y[1] is 2, expected 1"},
		{dtype: tensor.F32, want: []float64{-1e9, 1}, got: []float64{-1e8, 1}, reason: "y[0] is -1e+08, expected -1e+09"},
		{dtype: tensor.F32, want: []float64{1, 2}, got: []float64{1, math.NaN()}, reason: "y[1] is NaN, expected 2"},
		{dtype: tensor.F32, want: []float64{1, 2}, got: []float64{1, 2.01}, tolerance: job.Tolerance{Absolute: 0.02}},
		{dtype: tensor.F16, want: []float64{1e6, 1}, got: []float64{inf, 1}},
		{dtype: tensor.F16, want: []float64{1e-7, 2e-7}, got: []float64{1e-7, 2e-7}},
		{dtype: tensor.F8E4M3, want: []float64{1000, 0.3}, got: []float64{1000, 0.3}},
		{dtype: tensor.I32, want: []float64{5, 7}, got: []float64{5, 8}, reason: "y[1] is 8, expected 7; 1 of 2"},
		{dtype: tensor.I8, want: []float64{5, 7}, got: []float64{5, 8}, tolerance: job.Tolerance{Absolute: 1}},
		{dtype: tensor.I8, want: []float64{5, 7}, got: []float64{5, 9}, tolerance: job.Tolerance{Absolute: 1}, reason: "y[1] is 9, expected 7"},
	} {
		var set tensor.Set
		y := set.Output("y", c.dtype, len(c.want))
		require.NoError(t, set.Allocate(1, tensor.Guarded))
		c.dtype.Encode(y.Bytes(), c.got)
		answer := unsafe.Slice((*byte)(unsafe.Pointer(&make([]float64, len(c.want))[0])), op.AnswerType(c.dtype).Bytes(len(c.want)))
		op.AnswerType(c.dtype).Encode(answer, c.want)
		e, err := op.ExpectWhole(&set, y, answer, c.tolerance)
		require.NoError(t, err)
		if _, err = compare(e); c.reason == "" {
			require.NoError(t, err, c)
		} else {
			require.ErrorContains(t, err, c.reason, c)
		}
		require.NoError(t, set.Free())
	}
}

func TestDefaultTolerancesPassTheirTypeAndFailTheNextCoarser(t *testing.T) {
	for dtype, coarser := range map[tensor.DType]tensor.DType{
		tensor.F64: tensor.F32, tensor.F32: tensor.F16, tensor.F16: tensor.BF16, tensor.BF16: tensor.F8E4M3, tensor.F8E4M3: tensor.F8E5M2,
	} {
		var set tensor.Set
		want, rounded, y := set.Input("want", tensor.F64, 1, 4096), set.Output("rounded", coarser, 4096), set.Output("y", dtype, 4096)
		require.NoError(t, set.Allocate(1, tensor.Guarded))
		e, err := op.ExpectWhole(&set, y, want.Bytes(), job.Tolerance{})
		require.NoError(t, err)
		y.Convert(tensor.F64, want.Bytes())
		_, err = compare(e)
		require.NoError(t, err, dtype)
		rounded.Convert(tensor.F64, want.Bytes())
		y.Convert(coarser, rounded.Bytes())
		_, err = compare(e)
		require.Error(t, err, dtype)
		require.NoError(t, set.Free())
	}
}
