package decode

import (
	"math"

	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// These plain loops serve the scalar variant and the portable routines. The first slice sets the length.

func dot(a, b []float32) (sum float32) {
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

func addVectors(sum, a, b []float32) {
	for i := range sum {
		sum[i] = a[i] + b[i]
	}
}

func addScaled(sum []float32, factor float32, x []float32) {
	for i := range sum {
		sum[i] += factor * x[i]
	}
}

// normFactor is what a norm multiplies n elements by, given the sum of their squares.
func normFactor(squares float32, n int) float32 {
	return float32(1 / math.Sqrt(float64(squares)/float64(n)+op.RMSNormEpsilon))
}

func scaleByWeights(y, x, weights []float32, factor float32) {
	for i := range y {
		y[i] = x[i] * factor * (1 + weights[i])
	}
}

func geglu(gate, up []float32) {
	for i := range gate {
		g := float64(gate[i])
		gate[i] = float32(g/(1+math.Exp(-2*math.Sqrt(2/math.Pi)*(g+0.044715*g*g*g)))) * up[i]
	}
}

func quantizeBlocks(blocks []tensor.BlockQ80, x []float32) {
	for i := range blocks {
		blocks[i].Quantize(x[i*groupLen:])
	}
}
