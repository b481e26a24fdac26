package op

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/kernelfarm/kernelfarm/internal/parallel"
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// MatMulShape is the size of a matrix product.
type MatMulShape struct {
	M int `json:"m"`
	N int `json:"n"`
	K int `json:"k"`
}

// MatMul is C[M,N] = A[M,K]·B[N,K]ᵀ. B is the weights. All three are of DType, and sums are f32.
type MatMul struct {
	MatMulShape
	DType   tensor.DType
	A, B, C *tensor.Tensor
}

// Normalize implements Operation.
func (s *MatMulShape) Normalize(dtype tensor.DType) error {
	return cmp.Or(
		requireDType(dtype, tensor.Floats...),
		requireDimensions(dimension{"m", s.M}, dimension{"n", s.N}, dimension{"k", s.K}),
	)
}

// Work implements Operation.
func (s *MatMulShape) Work(dtype tensor.DType) job.Work {
	m, n, k := float64(s.M), float64(s.N), float64(s.K)
	return job.Work{FLOPs: 2 * m * n * k, Bytes: float64(dtype.Bytes(1)) * (m*k + n*k + m*n)}
}

// Declare implements Operation.
func (s *MatMulShape) Declare(set *tensor.Set, dtype tensor.DType) Problem {
	return &MatMul{
		MatMulShape: *s,
		DType:       dtype,
		A:           set.Input("a", dtype, 1, s.M, s.K),
		B:           set.Input("b", dtype, 1/math.Sqrt(float64(s.K)), s.N, s.K),
		C:           set.Output("c", dtype, s.M, s.N),
	}
}

// Expect implements Problem.
func (p *MatMul) Expect(rng *rand.Rand) []Expectation {
	chosen := chooseSlices(rng, p.M, float64(p.N+keepingCost)*float64(p.K+keepingCost))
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
	e := Expectation{Name: p.C.Name, Tensor: p.C, Tolerance: productTolerance(p.DType), Floor: cancellationFloor}
	for i, row := range chosen {
		e.Rows = append(e.Rows, cutRows(c.row(i), row*p.N, vectorRowLen)...)
	}
	if len(chosen) == p.M {
		return []Expectation{e}
	}
	return []Expectation{e, p.projection(rng)}
}

// projection covers all of C. It cuts the columns into runs, and sums each run of a row with
// random signs r, which must give A·(Bᵀ·r). The shorter a run, the smaller the fault that shows.
func (p *MatMul) projection(rng *rand.Rand) Expectation {
	affordable := 2 * referenceBudget / (float64(p.M+keepingCost) * float64(p.K+keepingCost))
	runLen := max(vectorRowLen, round.Pieces(p.N, max(1, int(affordable))))
	runs := round.Pieces(p.N, runLen)
	signs := make([]float64, p.N)
	for column := range signs {
		// Scaled so that every sum has a deviation of 1, like an element.
		signs[column] = float64(2*rng.IntN(2)-1) / math.Sqrt(float64(min(runLen, p.N-column/runLen*runLen)))
	}
	projectedB := newMatrix(runs, p.K)
	parallel.Ranges(p.N, runLen, func(start, end int) {
		weights := make([]float64, p.K)
		for column := start; column < end; column++ {
			p.B.Read(weights, column*p.K)
			addScaled(projectedB.row(start/runLen), signs[column], weights)
		}
	})
	// overRows gives a sum for each run and each row of t.
	overRows := func(t *tensor.Tensor, width int, sum func(row []float64, run int) float64) []float64 {
		sums := make([]float64, p.M*runs)
		parallel.Ranges(p.M, 16, func(start, end int) {
			row := make([]float64, width)
			for i := start; i < end; i++ {
				t.Read(row, i*width)
				for run := range runs {
					sums[i*runs+run] = sum(row, run)
				}
			}
		})
		return sums
	}
	want := overRows(p.A, p.K, func(row []float64, run int) float64 { return dot(row, projectedB.row(run)) })
	// Sums are judged one by one, unless there are so many that their rows would fill the memory.
	rowLen := round.Pieces(len(want), referenceBudget/keepingCost/4)
	return Expectation{
		Name: "a random projection of " + p.C.Name, Tensor: p.C, Rows: cutRows(want, 0, rowLen),
		Tolerance: productTolerance(p.DType), Floor: cancellationFloor,
		Checksum: &Checksum{
			Compute: func() []float64 {
				return overRows(p.C, p.N, func(row []float64, run int) float64 {
					return dot(row[run*runLen:min(p.N, (run+1)*runLen)], signs[run*runLen:])
				})
			},
			Origin: func(sum int) int { return sum/runs*p.N + sum%runs*runLen },
		},
	}
}
