package measure

import (
	"bytes"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// stirred returns the data that each call of a stirred batch finds in the one input.
func stirred(t *testing.T, input *tensor.Tensor, operation job.Operation) (given []byte, calls [][]byte) {
	t.Helper()
	m := new(measurement)
	m.task.Problem = &op.Declared{Operation: &operation}
	m.tensors.Add(input)
	require.NoError(t, m.tensors.Allocate(1, m.options.Placement))
	defer func() { require.NoError(t, m.tensors.Free()) }()
	stir, data := m.newStir(8, 20e-6), bytes.Clone(input.Bytes())
	for call := range stir.Calls {
		for _, p := range stir.Patches {
			for i := 0; i < p.Count && p.Versions[call] > 0; i++ {
				copy(data[p.At+i*p.Stride:][:p.Width], p.Values[(p.Versions[call]-1)*p.Size()+i*p.Width:])
			}
		}
		calls = append(calls, bytes.Clone(data))
	}
	return bytes.Clone(input.Bytes()), calls
}

func TestStirredCallsDifferAndEndOnTheRealInputs(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.F64, tensor.F32, tensor.BF16, tensor.F8E4M3, tensor.I64, tensor.Q40, tensor.Q4K} {
		for _, blocks := range []int{17, 1000, 5003} {
			fill := tensor.Fill{Kind: tensor.Normal, B: 1}
			if dtype.IsInteger() {
				fill = tensor.Fill{Kind: tensor.Integers, A: 5, B: 300}
			}
			length := blocks * dtype.BlockLen()
			given, calls := stirred(t, &tensor.Tensor{DType: dtype, Dims: []int{length}, Fill: fill}, job.Operation{})
			require.Equal(t, given, calls[len(calls)-1], dtype)
			require.NotEqual(t, given, calls[0], dtype)
			if dtype == tensor.F32 {
				require.NotContains(t, calls[:len(calls)-1], given)
			}
			for i, data := range calls[:len(calls)-1] {
				// The element may be the same in the first three calls.
				require.True(t, i < 2 || !bytes.Equal(calls[i+1], data), dtype)
				for _, x := range dtype.Decode(make([]float64, length), data) {
					if !(math.Abs(x) < 300) || dtype.IsInteger() && x < 5 {
						t.Fatalf("%s got %v, which its fill does not give", dtype, x)
					}
				}
			}
		}
	}
}

func TestAGeneratorsValuesKeepTheirPlaces(t *testing.T) {
	generated := job.Operation{Generator: new(job.Kernel)}
	given, calls := stirred(t, &tensor.Tensor{DType: tensor.I32, Dims: []int{99}, Fill: tensor.Fill{Kind: tensor.Integers, B: 99}}, generated)
	require.Equal(t, given, calls[0])

	given, calls = stirred(t, &tensor.Tensor{DType: tensor.F32, Dims: []int{99}, Fill: tensor.Fill{Kind: tensor.Normal, B: 1}}, generated)
	require.NotEqual(t, given, calls[0])
	require.InEpsilonSlice(t, tensor.As[float32](given), tensor.As[float32](calls[0]), 2e-7)
}

func TestNudgingMakesNoNumberSpecial(t *testing.T) {
	// Zero, the least number, the greatest, NaN and 1 stay, and 0.5 does not.
	require.Equal(t, []byte{0, 0x80, 1, 0x7e, 0x7f, 0x38, 0x31}, nudged(tensor.F8E4M3, []byte{0, 0x80, 1, 0x7e, 0x7f, 0x38, 0x30}))
}
