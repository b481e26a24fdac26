package linear

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/pool"
)

// Scalar computes p with the three plain loops.
func Scalar(threads *pool.Pool, p Product) {
	const pieceColumns = 64
	threads.For(round.Pieces(p.N, pieceColumns), func(_, piece int) {
		for j := piece * pieceColumns; j < min(p.N, (piece+1)*pieceColumns); j++ {
			weights := p.B[j*p.K:][:p.K]
			for i := range p.M {
				var sum float32
				for d, x := range p.A[i*p.K:][:p.K] {
					sum += x * weights[d]
				}
				p.C[i*p.N+j] = sum
			}
		}
	})
}
