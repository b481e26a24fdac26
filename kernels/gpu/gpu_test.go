package gpu

import (
	"encoding/binary"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

func TestScratchPiecesAreAlignedAndApart(t *testing.T) {
	var scratch Scratch
	require.Equal(t, Address{}, scratch.Reserve(tensor.F32, 65))
	require.Equal(t, Address{Offset: 512}, scratch.Reserve(tensor.Q80, 32))
	require.Equal(t, 768, scratch.Size())
}

func TestAttentionArgumentsHaveNoPadding(t *testing.T) {
	require.EqualValues(t, unsafe.Sizeof(AttentionArguments{}), binary.Size(AttentionArguments{}))
}

func TestAttentionWithTooManyQueriesIsRefused(t *testing.T) {
	_, err := NewAttentionArguments(op.AttentionShape{Batch: 1 << 20, Heads: 2, Seq: 1 << 10}, op.HeadView{}, op.HeadView{})
	require.ErrorContains(t, err, "2147483648 queries in all is past a GPU's limit")
}
