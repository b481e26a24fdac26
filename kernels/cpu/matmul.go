package cpu

import (
	"fmt"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/linear"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

func init() {
	register(backend.Scalar, func(d planner, p *op.MatMul) (backend.Plan, error) {
		return d.repeat(isa.Portable, 0, func() func() {
			product := linear.ProductOf(p)
			return func() { linear.Scalar(d.pool, product) }
		}), nil
	})
	register(backend.Tuned, func(d planner, p *op.MatMul) (backend.Plan, error) {
		return d.repeat(d.path, d.linear.Scratch(p.MatMulShape, d.pool.Threads()), func() func() {
			multiplier, product := linear.New(d.path, d.pool, d.linear), linear.ProductOf(p)
			return func() { multiplier.Multiply(product) }
		}), nil
	})
	register(backend.Vendor, planVendorMatMul)
}

var _ backend.Multiplier = (*device)(nil)

// weights is an uploaded matrix. It lies outside the Go heap, in huge pages, and is freed at once by Close.
type weights struct {
	memory tensor.Set
	values *tensor.Tensor
}

func (w *weights) Close() error { return w.memory.Free() }

func (d *device) Upload(values []float32, n, k int) (backend.Weights, error) {
	if min(n, k) < 1 || len(values) != n*k {
		return nil, fmt.Errorf("%d weights do not make a matrix of %d×%d", len(values), n, k)
	}
	w := new(weights)
	w.values = w.memory.Input("weights", tensor.F32, 0, n, k)
	if err := w.memory.Allocate(0, tensor.Guarded); err != nil {
		return nil, backend.Transient("too little memory is free: %w", err)
	}
	copy(w.values.F32(), values)
	return w, nil
}

func (d *device) Multiply(products []backend.Product) error {
	batch := make([]linear.Product, 0, 8)
	for i, p := range products {
		w, ok := p.Weights.(*weights)
		if !ok || w.values.Bytes() == nil {
			return fmt.Errorf("the weights of product %d are closed, or belong to another device", i)
		}
		shape := op.MatMulShape{M: p.M, N: w.values.Dims[0], K: w.values.Dims[1]}
		if p.M < 1 || len(p.A) != p.M*shape.K || len(p.C) != p.M*shape.N {
			return fmt.Errorf("product %d is %d×%d×%d, but has %d activations and %d results", i, p.M, shape.N, shape.K, len(p.A), len(p.C))
		}
		batch = append(batch, linear.ProductOfFloats(shape, p.A, w.values.F32(), p.C))
	}
	if d.multiplier == nil {
		d.multiplier = linear.New(d.path, d.pool, linear.UsualSizes)
	}
	d.multiplier.Multiply(batch...)
	return nil
}

func (d *device) MultiplyDetails() backend.Details { return d.details(d.path) }
