package op

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Package dispatch implements these problems for every back end that is a Multiplier.

// DispatchCalibrate measures and stores the CPU/GPU crossover, then sends its product the way that says.
type DispatchCalibrate struct{ *MatMul }

type dispatchCalibrateOp struct{ MatMulShape }

func (op *dispatchCalibrateOp) Normalize(dtype tensor.DType) error {
	return cmp.Or(requireDType(dtype, tensor.F32), op.MatMulShape.Normalize(dtype))
}

func (op *dispatchCalibrateOp) Declare(set *tensor.Set, _ tensor.DType) Problem {
	return &DispatchCalibrate{op.declareProduct(set, "")}
}

// declareProduct declares a product whose tensors' names start with prefix.
func (s MatMulShape) declareProduct(set *tensor.Set, prefix string) *MatMul {
	p := s.Declare(set, tensor.F32).(*MatMul)
	for _, t := range []*tensor.Tensor{p.A, p.B, p.C} {
		t.Name = prefix + t.Name
	}
	return p
}

// CacheUse is which use of a weight matrix is timed.
type CacheUse string

// The first use uploads the weights. The second and later ones find them on the device.
const (
	CacheCold CacheUse = "cold"
	CacheWarm CacheUse = "warm"
	CacheHot  CacheUse = "hot"
)

// DispatchCache is a product whose weights come through the weight cache.
type DispatchCache struct {
	*MatMul
	Use CacheUse
}

type dispatchCacheOp struct {
	MatMulShape
	Use CacheUse `json:"use"`
}

func (op *dispatchCacheOp) Normalize(dtype tensor.DType) error {
	if uses := []CacheUse{CacheCold, CacheWarm, CacheHot}; !slices.Contains(uses, op.Use) {
		return fmt.Errorf("use must be one of %v, not %q", uses, op.Use)
	}
	return cmp.Or(requireDType(dtype, tensor.F32), op.MatMulShape.Normalize(dtype))
}

func (op *dispatchCacheOp) Declare(set *tensor.Set, _ tensor.DType) Problem {
	return &DispatchCache{op.declareProduct(set, ""), op.Use}
}

// DispatchLayer is the Q, K, V and O projections of a layer on cached weights, as one
// submission if Batched and otherwise as four. Each has activations of its own.
type DispatchLayer struct {
	Products []*MatMul
	Batched  bool
}

type dispatchLayerOp struct {
	M       int  `json:"m"`
	Hidden  int  `json:"hidden"`
	QWidth  int  `json:"q_width"`
	KVWidth int  `json:"kv_width"`
	Batched bool `json:"batched"`
}

func (op *dispatchLayerOp) Normalize(dtype tensor.DType) error {
	m, hidden := dimension{"m", op.M}, dimension{"hidden", op.Hidden}
	return cmp.Or(
		requireDType(dtype, tensor.F32),
		requireDimensions(m, hidden, dimension{"q_width", op.QWidth}),
		requireDimensions(m, hidden, dimension{"kv_width", op.KVWidth}),
	)
}

// shapes are those of Q, K, V and O.
func (op *dispatchLayerOp) shapes() [4]MatMulShape {
	kv := MatMulShape{op.M, op.KVWidth, op.Hidden}
	return [4]MatMulShape{{op.M, op.QWidth, op.Hidden}, kv, kv, {op.M, op.Hidden, op.QWidth}}
}

func (op *dispatchLayerOp) Work(dtype tensor.DType) (total job.Work) {
	for _, shape := range op.shapes() {
		work := shape.Work(dtype)
		total.FLOPs += work.FLOPs
		total.Bytes += work.Bytes
	}
	return total
}

func (op *dispatchLayerOp) Declare(set *tensor.Set, _ tensor.DType) Problem {
	p, prefixes := &DispatchLayer{Batched: op.Batched}, [4]string{"q.", "k.", "v.", "o."}
	for i, shape := range op.shapes() {
		p.Products = append(p.Products, shape.declareProduct(set, prefixes[i]))
	}
	return p
}

// Expect implements Problem.
func (p *DispatchLayer) Expect(rng *rand.Rand) (expected []Expectation) {
	for _, product := range p.Products {
		expected = append(expected, product.Expect(rng)...)
	}
	return expected
}
