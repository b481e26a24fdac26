package linear

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/pool"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Scalar computes p with the three plain loops.
func Scalar(threads *pool.Pool, p Product) {
	switch p.dtype {
	case tensor.F16:
		eachElement(threads, p, dotOfHalves(tensor.HalfToFloat, tensor.FloatToHalf))
	case tensor.BF16:
		eachElement(threads, p, dotOfHalves(tensor.BF16ToFloat, tensor.FloatToBF16))
	default:
		eachElement(threads, p, func(row, weights []float32) (sum float32) {
			for d, x := range row {
				sum += x * weights[d]
			}
			return sum
		})
	}
}

func dotOfHalves(widen func(uint16) float32, narrow func(float32) uint16) func(row, weights []uint16) uint16 {
	return func(row, weights []uint16) uint16 {
		var sum float32
		for d, x := range row {
			sum += widen(x) * widen(weights[d])
		}
		return narrow(sum)
	}
}

func eachElement[T any](threads *pool.Pool, p Product, dot func(row, weights []T) T) {
	const pieceColumns = 64
	a, b, c := tensor.As[T](p.a), tensor.As[T](p.b), tensor.As[T](p.c)
	threads.For(round.Pieces(p.N, pieceColumns), func(_, piece int) {
		for j := piece * pieceColumns; j < min(p.N, (piece+1)*pieceColumns); j++ {
			for i := range p.M {
				c[i*p.N+j] = dot(a[i*p.K:][:p.K], b[j*p.K:][:p.K])
			}
		}
	})
}
