package ops

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/kernelfarm/kernelfarm/internal/job"
	"github.com/kernelfarm/kernelfarm/internal/parallel"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// MatMulShape is the size of a matrix product.
type MatMulShape struct {
	M int `json:"m"`
	N int `json:"n"`
	K int `json:"k"`
}

// MatMul is C[M,N] = A[M,K]·B[N,K]ᵀ in f32. B is the weights.
type MatMul struct {
	MatMulShape
	A, B, C *tensor.Tensor
}

// Normalize implements Operation.
func (s *MatMulShape) Normalize(dtype tensor.DType) error {
	return cmp.Or(
		requireDType(dtype, tensor.F32),
		requireDimensions(dimension{"m", s.M}, dimension{"n", s.N}, dimension{"k", s.K}),
	)
}

// Work implements Operation.
func (s *MatMulShape) Work(tensor.DType) job.Work {
	m, n, k := float64(s.M), float64(s.N), float64(s.K)
	return job.Work{FLOPs: 2 * m * n * k, Bytes: 4 * (m*k + n*k + m*n)}
}

// Declare implements Operation.
func (s *MatMulShape) Declare(set *tensor.Set, _ tensor.DType) Problem {
	return &MatMul{
		MatMulShape: *s,
		A:           set.Input("a", tensor.F32, 1, s.M, s.K),
		B:           set.Input("b", tensor.F32, 1/math.Sqrt(float64(s.K)), s.N, s.K),
		C:           set.Output("c", tensor.F32, s.M, s.N),
	}
}

// Expect implements Problem.
func (p *MatMul) Expect(rng *rand.Rand) []Expectation {
	chosen := chooseSlices(rng, p.M, float64(p.N)*float64(p.K))
	a, c := newMatrix(len(chosen), p.K), newMatrix(len(chosen), p.N)
	for i, row := range chosen {
		p.A.Read(a.row(i), row*p.K)
	}
	parallel.Ranges(p.N, 64, func(start, end int) {
		weights := make([]float64, p.K)
		for column := start; column < end; column++ {
			p.B.Read(weights, column*p.K)
			for i := range chosen {
				c.row(i)[column] = dot(a.row(i), weights)
			}
		}
	})
	// Elements have a deviation of 1, but a product with very few can cancel by chance.
	e := Expectation{Name: p.C.Name, Tensor: p.C, Tolerance: ToleranceF32, Floor: cancellationFloor}
	for i, row := range chosen {
		e.Rows = append(e.Rows, cutRows(c.row(i), row*p.N, vectorRowLen)...)
	}
	return []Expectation{e}
}
