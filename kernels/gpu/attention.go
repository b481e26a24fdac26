package gpu

import (
	"math"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// Strides step through an attention operand, in elements.
type Strides struct{ Batch, Head, Row uint64 }

// AttentionArguments is the block that attention kernels take. It has no
// padding, so a C struct with the same fields has the same layout.
type AttentionArguments struct {
	// Queries is for Q, O and their gradients; Keys is for K, V and theirs.
	Queries, Keys Strides
	// Group is the number of query heads to a KV head.
	Heads, Group uint32
	Seq, HeadDim uint32
	// QChunk and KVChunk are the lengths of a chunk.
	QChunk, KVChunk uint32
	// Causal is 0 or 1.
	Causal uint32
	Scale  float32
}

// NewAttentionArguments describes shape, given an operand laid out like Q and one
// like K. It refuses a shape whose rows a kernel could not count in 32 bits.
func NewAttentionArguments(shape op.AttentionShape, queries, keys op.HeadView) (AttentionArguments, error) {
	if rows := shape.Batch * shape.Heads * shape.Seq; rows > math.MaxInt32 {
		return AttentionArguments{}, backend.Unsupported("%d queries in all is past a GPU's limit of %d", rows, math.MaxInt32)
	}
	if shape.KVSeq > math.MaxInt32/2 {
		return AttentionArguments{}, backend.Unsupported("%d keys is past a GPU's limit of %d", shape.Keys(), math.MaxInt32/2)
	}
	arguments := AttentionArguments{
		Queries: stridesOf(queries), Keys: stridesOf(keys),
		Heads: uint32(shape.Heads), Group: uint32(shape.Group()),
		Seq: uint32(shape.Seq), HeadDim: uint32(shape.HeadDim),
		QChunk: uint32(shape.Seq / shape.QChunks), KVChunk: uint32(shape.Keys() / shape.KVChunks),
		Scale: float32(shape.Scale),
	}
	if shape.Causal {
		arguments.Causal = 1
	}
	return arguments, nil
}

func stridesOf(v op.HeadView) Strides {
	return Strides{uint64(v.BatchStride), uint64(v.HeadStride), uint64(v.RowStride)}
}
