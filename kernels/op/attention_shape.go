package op

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// MaxHeadDim is the largest head that every back end handles.
const MaxHeadDim = 320

// Layout is the order of attention's axes in memory.
type Layout string

const (
	// LayoutBHTD is [batch, heads, seq, head_dim].
	LayoutBHTD Layout = "bhtd"
	// LayoutBTHD is [batch, seq, heads·head_dim].
	LayoutBTHD Layout = "bthd"
	// LayoutPacked holds Q, K and V, and likewise their gradients, in one [3, batch, heads, seq, head_dim].
	LayoutPacked Layout = "packed"
)

// AttentionShape is the parameters that all attention operations share.
type AttentionShape struct {
	Batch   int `json:"batch"`
	Heads   int `json:"heads"`
	KVHeads int `json:"kv_heads"`
	Seq     int `json:"seq"`
	HeadDim int `json:"head_dim"`
	// KVSeq is the number of keys where that is more than Seq, and else 0; see Keys.
	// It is left out of the JSON then, which a series' definition is a hash of.
	KVSeq int `json:"kv_seq,omitempty"`

	Causal bool    `json:"causal"`
	Scale  float64 `json:"scale"`
	Layout Layout  `json:"layout"`
	// QChunks and KVChunks count the pieces that queries and keys are worked
	// through in. No tile straddles a chunk; within one, a back end tiles freely.
	QChunks  int `json:"q_chunks"`
	KVChunks int `json:"kv_chunks"`
}

// Normalize implements Operation.
func (s *AttentionShape) Normalize(dtype tensor.DType) error {
	s.KVHeads = cmp.Or(s.KVHeads, s.Heads)
	s.Layout = cmp.Or(s.Layout, LayoutBHTD)
	s.QChunks, s.KVChunks = cmp.Or(s.QChunks, 1), cmp.Or(s.KVChunks, 1)
	if err := cmp.Or(
		requireDType(dtype, tensor.Floats...),
		requireDimensions(dimension{"batch", s.Batch}, dimension{"heads", s.Heads}, dimension{"seq", s.Seq}, dimension{"head_dim", s.HeadDim}),
		requireDimensions(dimension{"batch", s.Batch}, dimension{"kv_heads", s.KVHeads}, dimension{"kv_seq", s.Keys()}, dimension{"head_dim", s.HeadDim}),
		requireDimensions(dimension{"q_chunks", s.QChunks}, dimension{"kv_chunks", s.KVChunks}),
	); err != nil {
		return err
	}
	s.Scale = cmp.Or(s.Scale, 1/math.Sqrt(float64(s.HeadDim)))
	if s.KVSeq == s.Seq {
		s.KVSeq = 0
	}
	switch {
	case s.Keys() < s.Seq:
		return fmt.Errorf("kv_seq (%d) must be at least seq (%d)", s.KVSeq, s.Seq)
	case s.KVSeq > 0 && s.KVSeq%s.KVChunks != 0:
		return fmt.Errorf("kv_chunks (%d) must divide kv_seq (%d)", s.KVChunks, s.KVSeq)
	case s.KVSeq > 0 && s.Layout == LayoutPacked:
		return errors.New("the packed layout needs kv_seq equal to seq")
	case s.HeadDim > MaxHeadDim:
		return fmt.Errorf("head_dim %d is past the limit of %d", s.HeadDim, MaxHeadDim)
	case s.Heads%s.KVHeads != 0:
		return fmt.Errorf("heads (%d) must be divisible by kv_heads (%d)", s.Heads, s.KVHeads)
	case s.Seq%s.QChunks != 0:
		return fmt.Errorf("q_chunks (%d) must divide seq (%d)", s.QChunks, s.Seq)
	case s.Keys()%s.KVChunks != 0:
		return fmt.Errorf("kv_chunks (%d) must divide seq (%d)", s.KVChunks, s.Seq)
	case s.Scale < 0 || s.Scale > 1e3:
		return fmt.Errorf("scale must be above 0 and at most 1000, not %g", s.Scale)
	case s.Layout != LayoutBHTD && s.Layout != LayoutBTHD && s.Layout != LayoutPacked:
		return fmt.Errorf("layout must be bhtd, bthd or packed, not %q", s.Layout)
	case s.Layout == LayoutPacked && s.KVHeads != s.Heads:
		return errors.New("the packed layout needs kv_heads equal to heads")
	}
	return nil
}

// Group is the number of query heads that share a KV head. Query head h uses KV head h/Group.
func (s AttentionShape) Group() int { return s.Heads / s.KVHeads }

// Keys is the number of keys in a head.
func (s AttentionShape) Keys() int { return cmp.Or(s.KVSeq, s.Seq) }

// Past is the number of keys before the first query's own. The last query's own key is the last.
func (s AttentionShape) Past() int { return s.Keys() - s.Seq }

// Visible is the number of keys that a query sees.
func (s AttentionShape) Visible(query int) int {
	if s.Causal {
		return s.Past() + query + 1
	}
	return s.Keys()
}

// RowIndex is where a query sits in a [batch, heads, seq] tensor, such as the log-sum-exp.
func (s AttentionShape) RowIndex(batch, head, query int) int {
	return (batch*s.Heads+head)*s.Seq + query
}

// pairs counts the queries and keys that meet.
func (s AttentionShape) pairs() float64 {
	if s.Causal {
		return s.queryRows() * float64(2*s.Past()+s.Seq+1) / 2
	}
	return s.queryRows() * float64(s.Keys())
}

func (s AttentionShape) queryRows() float64 { return float64(s.Batch * s.Heads * s.Seq) }

// bytesOf is the size of so many tensors shaped like Q, like K, and like the log-sum-exp.
func (s AttentionShape) bytesOf(dtype tensor.DType, likeQ, likeK, likeLSE float64) float64 {
	rowBytes := float64(dtype.Bytes(s.HeadDim))
	likeK *= float64(s.Keys()) / float64(s.Seq)
	return s.queryRows() * (rowBytes*(likeQ+likeK/float64(s.Group())) + 4*likeLSE)
}

// HeadView addresses the rows of one of attention's operands, whatever the
// layout. Offset and strides count elements; a row's elements are adjacent.
type HeadView struct {
	Tensor                                     *tensor.Tensor
	Offset, BatchStride, HeadStride, RowStride int
}

// At is the offset in the tensor of a row's first element.
func (v HeadView) At(batch, head, row int) int {
	return v.Offset + batch*v.BatchStride + head*v.HeadStride + row*v.RowStride
}

// declarer adds a tensor to a set, as an input or as an output.
type declarer func(name string, dims ...int) *tensor.Tensor

func inputsOf(set *tensor.Set, dtype tensor.DType) declarer {
	return func(name string, dims ...int) *tensor.Tensor { return set.Input(name, dtype, 1, dims...) }
}

func outputsOf(set *tensor.Set, dtype tensor.DType) declarer {
	return func(name string, dims ...int) *tensor.Tensor { return set.Output(name, dtype, dims...) }
}

func (s AttentionShape) declareLikeQ(declare declarer, name string) HeadView {
	return s.declareView(declare, name, s.Heads, s.Seq)
}

func (s AttentionShape) declareLikeK(declare declarer, name string) HeadView {
	return s.declareView(declare, name, s.KVHeads, s.Keys())
}

func (s AttentionShape) declareView(declare declarer, name string, heads, rows int) HeadView {
	if s.Layout == LayoutBTHD {
		t := declare(name, s.Batch, rows, heads, s.HeadDim)
		return HeadView{t, 0, rows * heads * s.HeadDim, s.HeadDim, heads * s.HeadDim}
	}
	return s.headMajorView(declare(name, s.Batch, heads, rows, s.HeadDim), 0, heads, rows)
}

func (s AttentionShape) headMajorView(t *tensor.Tensor, offset, heads, rows int) HeadView {
	return HeadView{t, offset, heads * rows * s.HeadDim, rows * s.HeadDim, s.HeadDim}
}

// declareQKV declares Q, K and V, or with the prefix "d" their gradients.
func (s AttentionShape) declareQKV(declare declarer, prefix string) (q, k, v HeadView) {
	if s.Layout != LayoutPacked {
		return s.declareLikeQ(declare, prefix+"q"), s.declareLikeK(declare, prefix+"k"), s.declareLikeK(declare, prefix+"v")
	}
	t := declare(prefix+"qkv", 3, s.Batch, s.Heads, s.Seq, s.HeadDim)
	third := func(i int) HeadView { return s.headMajorView(t, i*t.Len()/3, s.Heads, s.Seq) }
	return third(0), third(1), third(2)
}
