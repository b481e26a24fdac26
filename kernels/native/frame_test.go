package native

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

func TestApplePacksArgumentsOnTheStack(t *testing.T) {
	x := new(tensor.Tensor)
	number := func(dtype tensor.DType, value float64) backend.Arg {
		return backend.Arg{Type: dtype, Typed: true, Value: value}
	}
	args := append(slices.Repeat([]backend.Arg{{Tensor: x}}, 8),
		number(tensor.I8, -1), number(tensor.I16, 2), number(tensor.I32, 3), number(tensor.F32, 1), number(tensor.I32, -2), backend.Arg{Tensor: x})

	f, err := layOut(convention{integerRegisters: 8, packed: true}, args, []*tensor.Tensor{x})
	require.NoError(t, err)
	require.Equal(t, []word{{bits: 0x3f800000}}, f.floats)
	require.Equal(t, []word{{bits: 0x00000003_0002_00ff}, {bits: 0xfffffffe}, {tensor: 1}}, f.stack)
}
