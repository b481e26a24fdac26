package backend

import "io"

// Multiplier is a Device that can serve a program's f32 matrix products one call
// at a time. Routing, the weight cache and batching are built on it, and so do
// not depend on which device is behind them.
type Multiplier interface {
	Device
	// Upload copies row-major weights [n, k] into memory of the device's own.
	Upload(weights []float32, n, k int) (Weights, error)
	// Multiply computes the products in one submission and waits. Moving
	// activations in and results out is part of the call.
	Multiply(products []Product) error
	// MultiplyDetails describes the code behind Multiply.
	MultiplyDetails() Details
}

// Weights is a matrix on the Multiplier that uploaded it.
type Weights io.Closer

// Product is C[M,n] = A[M,k]·Weightsᵀ, with A and C in host memory.
type Product struct {
	M       int
	A, C    []float32
	Weights Weights
}
