package op

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/kernelfarm/kernelfarm/internal/parallel"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// PeakFLOPs applies x ← x·Factor + Addend to each element of X, Steps times over,
// and writes Y. The chains are independent, so it runs at the rate of the FMA units.
type PeakFLOPs struct {
	Steps          int
	Factor, Addend float32
	X, Y           *tensor.Tensor
}

// PeakLaneMultiple divides the length of X, so that no back end needs a tail loop.
const PeakLaneMultiple = 3 << 10

// maxPeakSteps keeps accumulated rounding within the tolerance.
const maxPeakSteps = 4096

type peakFLOPsOp struct {
	Lanes int `json:"lanes"`
	Steps int `json:"steps"`
}

func (op *peakFLOPsOp) Normalize(dtype tensor.DType) error {
	return cmp.Or(
		requireDType(dtype, tensor.F32),
		requireDimensions(dimension{"lanes", op.Lanes}, dimension{"steps", op.Steps}),
		requireMultiple(dimension{"lanes", op.Lanes}, PeakLaneMultiple),
		requirePeakSteps(op.Steps),
	)
}

func requirePeakSteps(steps int) error {
	if steps > maxPeakSteps {
		return fmt.Errorf("steps of %d is past the limit of %d", steps, maxPeakSteps)
	}
	return nil
}

func (op *peakFLOPsOp) Work(tensor.DType) job.Work {
	return job.Work{FLOPs: 2 * float64(op.Lanes) * float64(op.Steps)}
}

func (op *peakFLOPsOp) Declare(set *tensor.Set, _ tensor.DType) Problem {
	// Each step moves x by far more than the tolerance, so none can be skipped.
	return &PeakFLOPs{
		Steps: op.Steps, Factor: -0.99971, Addend: 0.37,
		X: set.Input("x", tensor.F32, 1, op.Lanes),
		Y: set.Output("y", tensor.F32, op.Lanes),
	}
}

// Expect implements Problem.
func (p *PeakFLOPs) Expect(*rand.Rand) []Expectation {
	fixedPoint := float64(p.Addend) / (1 - float64(p.Factor))
	decay := math.Pow(float64(p.Factor), float64(p.Steps))
	values := readFloats(p.X, 0, p.X.Len())
	for i, x := range values {
		values[i] = fixedPoint + (x-fixedPoint)*decay
	}
	return []Expectation{expectAll(p.Y, values, ToleranceF32)}
}

// The tile of PeakMatrixFLOPs is a whole number of every device's matrix instructions.
const (
	PeakTileM = 64
	PeakTileN = 256
	PeakTileK = 16
)

// PeakMatrixFLOPs runs the matrix units on operands that stay on chip: each tile
// adds A[tile]·Bᵀ to an f32 accumulator Steps times over. A is f16 [Tiles, M, K],
// B is f16 [N, K] and C is f32 [Tiles, M, N].
type PeakMatrixFLOPs struct {
	Tiles, Steps int
	A, B, C      *tensor.Tensor
}

type peakMatrixFLOPsOp struct {
	Tiles int `json:"tiles"`
	Steps int `json:"steps"`
}

func (op *peakMatrixFLOPsOp) Normalize(dtype tensor.DType) error {
	return cmp.Or(
		requireDType(dtype, tensor.F16),
		requireDimensions(dimension{"tiles", op.Tiles}, dimension{"steps", op.Steps}),
		requirePeakSteps(op.Steps),
	)
}

func (op *peakMatrixFLOPsOp) Work(tensor.DType) job.Work {
	return job.Work{FLOPs: 2 * PeakTileM * PeakTileN * PeakTileK * float64(op.Tiles) * float64(op.Steps)}
}

func (op *peakMatrixFLOPsOp) Declare(set *tensor.Set, _ tensor.DType) Problem {
	return &PeakMatrixFLOPs{
		Tiles: op.Tiles, Steps: op.Steps,
		A: set.Input("a", tensor.F16, 1, op.Tiles, PeakTileM, PeakTileK),
		B: set.Input("b", tensor.F16, 1, PeakTileN, PeakTileK),
		C: set.Output("c", tensor.F32, op.Tiles, PeakTileM, PeakTileN),
	}
}

// Expect implements Problem. It covers one row of every tile.
func (p *PeakMatrixFLOPs) Expect(rng *rand.Rand) []Expectation {
	b := matrix{readFloats(p.B, 0, p.B.Len()), PeakTileK}
	e := Expectation{Name: p.C.Name, Tensor: p.C, Tolerance: ToleranceF16}
	for tile := range p.Tiles {
		row := tile*PeakTileM + rng.IntN(PeakTileM)
		a, want := readFloats(p.A, row*PeakTileK, PeakTileK), make([]float64, PeakTileN)
		for column := range want {
			want[column] = float64(p.Steps) * dot(a, b.row(column))
		}
		e.Rows = append(e.Rows, cutRows(want, row*PeakTileN, vectorRowLen)...)
	}
	return []Expectation{e}
}

// BandwidthRowLen is the length of the rows that ReadBandwidth sums.
const BandwidthRowLen = 1 << 14

// ReadBandwidth sums each row of X, f32 [rows, BandwidthRowLen], so every byte has to be read.
type ReadBandwidth struct{ X, Sums *tensor.Tensor }

type readBandwidthOp struct {
	Rows int `json:"rows"`
}

func (op *readBandwidthOp) Normalize(dtype tensor.DType) error {
	return cmp.Or(
		requireDType(dtype, tensor.F32),
		requireDimensions(dimension{"a row", BandwidthRowLen}, dimension{"rows", op.Rows}),
	)
}

func (op *readBandwidthOp) Work(tensor.DType) job.Work {
	return job.Work{Bytes: 4 * BandwidthRowLen * float64(op.Rows)}
}

func (op *readBandwidthOp) Declare(set *tensor.Set, _ tensor.DType) Problem {
	return &ReadBandwidth{
		X:    set.Input("x", tensor.F32, 1, op.Rows, BandwidthRowLen),
		Sums: set.Output("sums", tensor.F32, op.Rows),
	}
}

// Expect implements Problem.
func (p *ReadBandwidth) Expect(*rand.Rand) []Expectation {
	sums := make([]float64, p.Sums.Len())
	parallel.For(len(sums), func(row int) {
		var sum float64
		for _, x := range p.X.F32()[row*BandwidthRowLen:][:BandwidthRowLen] {
			sum += float64(x)
		}
		sums[row] = sum
	})
	e := expectAll(p.Sums, sums, ToleranceF32)
	e.Floor = cancellationFloor * math.Sqrt(BandwidthRowLen)
	return []Expectation{e}
}
