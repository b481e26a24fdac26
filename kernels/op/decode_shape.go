package op

import (
	"cmp"
	"fmt"
	"math"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// DecodeShape is a quantized transformer that is about to decode one token.
//
// Every tensor of a decode problem has a leading layer axis. In a part, each layer
// has inputs and weights of its own. All layers go in one submission, but a layer
// must not start before the last has ended, as in the token: only so do the parts
// sum to something comparable with it.
//
// Weights are [Layers, outputs, inputs], with blocks along the inputs. A product
// with them may quantize its activations to 8 bits.
type DecodeShape struct {
	Layers int `json:"layers"`
	// Hidden is a multiple of 256.
	Hidden int `json:"hidden"`
	// Intermediate is a multiple of 32.
	Intermediate int `json:"intermediate"`
	// Heads·HeadDim is a multiple of 256.
	Heads int `json:"heads"`
	// KVHeads divides Heads, and equals it by default.
	KVHeads int `json:"kv_heads"`
	// HeadDim is a multiple of 8.
	HeadDim int `json:"head_dim"`
	// Context is the number of positions already in the KV cache. It may be 0.
	Context int `json:"context"`
}

// RMSNormEpsilon is added to the mean square in every norm.
const RMSNormEpsilon = 1e-6

// decodeHeadDimMultiple lets a back end read a head in whole vectors.
const decodeHeadDimMultiple = 8

// maxCacheHeads bounds the list of appended rows, which is made before a job is known to fit in memory.
const maxCacheHeads = 1 << 20

// Normalize implements Operation.
func (s *DecodeShape) Normalize(dtype tensor.DType) error {
	s.KVHeads = cmp.Or(s.KVHeads, s.Heads)
	layers, hidden := dimension{"layers", s.Layers}, dimension{"hidden", s.Hidden}
	intermediate, headDim := dimension{"intermediate", s.Intermediate}, dimension{"head_dim", s.HeadDim}
	heads := dimension{"heads", s.Heads}
	if s.Context < 0 || s.Context > maxElements {
		return fmt.Errorf("context must be from 0 to 2^44, not %d", s.Context)
	}
	if err := cmp.Or(
		requireDType(dtype, tensor.F32),
		requireDimensions(layers, hidden, intermediate),
		requireDimensions(layers, hidden, heads, headDim),
		requireDimensions(layers, dimension{"kv_heads", s.KVHeads}, headDim, dimension{"context + 1", s.Positions()}),
	); err != nil {
		return err
	}
	if s.Layers*s.KVHeads > maxCacheHeads {
		return fmt.Errorf("layers × kv_heads of %d is past the limit of %d", s.Layers*s.KVHeads, maxCacheHeads)
	}
	if s.Heads%s.KVHeads != 0 {
		return fmt.Errorf("kv_heads (%d) must divide heads (%d)", s.KVHeads, s.Heads)
	}
	return cmp.Or(
		requireMultiple(hidden, tensor.Q4KLen),
		requireMultiple(intermediate, tensor.Q40Len),
		requireMultiple(headDim, decodeHeadDimMultiple),
		requireMultiple(dimension{"heads × head_dim", s.QWidth()}, tensor.Q4KLen),
	)
}

// QWidth is the length of all query heads together.
func (s DecodeShape) QWidth() int { return s.Heads * s.HeadDim }

// KVWidth is the length of all key heads together, and of all value heads.
func (s DecodeShape) KVWidth() int { return s.KVHeads * s.HeadDim }

// QKVWidth is the length of the fused projection: the query heads, then the key heads, then the value heads.
func (s DecodeShape) QKVWidth() int { return s.QWidth() + 2*s.KVWidth() }

// Group is the number of query heads to a KV head. Query head h uses KV head h/Group.
func (s DecodeShape) Group() int { return s.Heads / s.KVHeads }

// Positions is the length of the KV cache once the token is appended.
func (s DecodeShape) Positions() int { return s.Context + 1 }

// CacheAt is the offset, in elements, of one row of a KV cache.
func (s DecodeShape) CacheAt(layer, kvHead, position int) int {
	return ((layer*s.KVHeads+kvHead)*s.Positions() + position) * s.HeadDim
}

// AttentionScale multiplies the logits.
func (s DecodeShape) AttentionScale() float64 { return 1 / math.Sqrt(float64(s.HeadDim)) }

// normWeightDeviation is large enough that leaving a norm's weights out is far from right.
const normWeightDeviation = 0.5

func (s DecodeShape) declareNormWeights(set *tensor.Set, name string) *tensor.Tensor {
	return set.Input(name, tensor.F32, normWeightDeviation, s.Layers, s.Hidden)
}

// declareWeights declares matrices whose outputs are gain times the size of their inputs.
func (s DecodeShape) declareWeights(set *tensor.Set, name string, dtype tensor.DType, gain float64, outputs, inputs int) *tensor.Tensor {
	return set.Input(name, dtype, gain/math.Sqrt(float64(inputs)), s.Layers, outputs, inputs)
}

// KVCache is f32 [Layers, KVHeads, Context+1, HeadDim] twice over. The last
// position of each head is an output: the token's own key and value go there.
type KVCache struct{ Keys, Values *tensor.Tensor }

func (s DecodeShape) declareCache(set *tensor.Set) KVCache {
	appended := make([]tensor.Span, s.Layers*s.KVHeads)
	for i := range appended {
		appended[i] = tensor.Span{Offset: s.CacheAt(0, i, s.Context), Len: s.HeadDim}
	}
	return KVCache{
		Keys:   set.State("keys", tensor.F32, 1, appended, s.Layers, s.KVHeads, s.Positions(), s.HeadDim),
		Values: set.State("values", tensor.F32, 1, appended, s.Layers, s.KVHeads, s.Positions(), s.HeadDim),
	}
}

// FFNWeights are Q4_0: Gate and Up [Layers, Intermediate, Hidden], and Down [Layers, Hidden, Intermediate].
type FFNWeights struct{ Gate, Up, Down *tensor.Tensor }

func (s DecodeShape) declareFFN(set *tensor.Set, gain float64) FFNWeights {
	// gegluDeviation is that of GEGLU's output, for a gate and an up of deviation 1.
	const gegluDeviation = 0.65
	return FFNWeights{
		Gate: s.declareWeights(set, "gate", tensor.Q40, 1, s.Intermediate, s.Hidden),
		Up:   s.declareWeights(set, "up", tensor.Q40, 1, s.Intermediate, s.Hidden),
		Down: s.declareWeights(set, "down", tensor.Q40, gain/gegluDeviation, s.Hidden, s.Intermediate),
	}
}

// overLayers is the work of all layers, given that of one.
func (s DecodeShape) overLayers(flops, bytes int) job.Work {
	return job.Work{FLOPs: float64(s.Layers) * float64(flops), Bytes: float64(s.Layers) * float64(bytes)}
}
