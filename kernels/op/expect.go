package op

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// The largest relative L2 error that a right answer may have.
const (
	ToleranceF32       = 2e-5
	ToleranceF16       = 1e-2
	ToleranceQuantized = 2e-2
)

// attentionTolerance is for O and dV, whose weights and sums are each rounded once. It is 5 roundoffs of bf16.
func attentionTolerance(dtype tensor.DType) float64 {
	return map[tensor.DType]float64{tensor.F32: ToleranceF32, tensor.F16: ToleranceF16, tensor.BF16: 2e-2}[dtype]
}

// cancellingTolerance is for dQ and dK, where the rounding of O outlives terms that cancel. It is 20 roundoffs of either 16-bit type.
func cancellingTolerance(dtype tensor.DType) float64 {
	return max(ToleranceF32, ToleranceF16*dtype.Roundoff()/tensor.F16.Roundoff())
}

// productTolerance allows for sums in f32 that are rounded twice, so sums kept in 16 bits fail.
func productTolerance(dtype tensor.DType) float64 { return max(ToleranceF32, 2*dtype.Roundoff()) }

// Expectation is the right answer for rows of one output.
type Expectation struct {
	// Name differs from the tensor's where one tensor packs several outputs.
	Name      string
	Tensor    *tensor.Tensor
	Rows      []Row
	Tolerance float64
	// Floor is the least element size that errors are taken relative to. It is
	// for outputs that cancel to nothing, where no relative error exists.
	Floor float64
	// RowLen, if set, cuts each of Rows into rows of that length.
	RowLen int
	// Absolute is the part of each element's error that is not counted.
	Absolute float64
	// Huge, if set, is the size beyond which an element is judged alone, as a mask or an infinity is. It would hide the errors of the others.
	Huge float64
	// Exact, if set, is the whole tensor byte for byte, in place of Rows.
	Exact []byte
	// Auxiliary outputs are left out when two variants are compared.
	Auxiliary bool
	// Checksum, if set, stands in for the tensor: Rows then index its values.
	Checksum *Checksum
}

// Checksum condenses the whole of an output into sums whose right values are cheap
// to know. It finds a gross fault outside the rows that the reference covers.
type Checksum struct {
	// Compute reads the outputs as they are now.
	Compute func() []float64
	// Origin is the offset in the tensor of the first element that a sum covers.
	Origin func(sum int) int
}

// Reader returns what reads the outputs that Rows are compared with.
func (e Expectation) Reader() func(dst []float64, offset int) {
	if e.Checksum == nil {
		return e.Tensor.Read
	}
	sums := e.Checksum.Compute()
	return func(dst []float64, offset int) { copy(dst, sums[offset:]) }
}

// Describe names the place in the tensor that a row's offset stands for.
func (e Expectation) Describe(offset int) string {
	if e.Checksum != nil {
		offset = e.Checksum.Origin(offset)
	}
	return e.Tensor.Describe(offset)
}

// TypicalSquare is the mean square of the right values, or the square of Floor if that is more.
func (e Expectation) TypicalSquare() float64 {
	elements, squares := 0, 0.0
	for _, row := range e.Rows {
		for _, x := range row.Want {
			if !e.IsHuge(x) {
				elements, squares = elements+1, squares+x*x
			}
		}
	}
	return max(squares/float64(max(1, elements)), e.Floor*e.Floor)
}

// IsHuge reports whether an element with the right value x is judged alone.
func (e Expectation) IsHuge(x float64) bool {
	return e.Huge > 0 && math.Abs(x) > e.Huge
}

// Row is a run of elements that is judged on its own, so that one bad row fails.
type Row struct {
	Offset int
	Want   []float64
}

// vectorRowLen is short enough that a single wrong element fails its row.
const vectorRowLen = 16

// cutRows makes rows of values, which start at offset in their tensor.
func cutRows(values []float64, offset, rowLen int) []Row {
	rows := make([]Row, 0, len(values)/rowLen+1)
	for want := range slices.Chunk(values, rowLen) {
		rows = append(rows, Row{offset, want})
		offset += len(want)
	}
	return rows
}

// expectAll expects values to be the whole of t.
func expectAll(t *tensor.Tensor, values []float64, tolerance float64) Expectation {
	rowLen := max(vectorRowLen, t.DType.BlockLen())
	return Expectation{Name: t.Name, Tensor: t, Rows: cutRows(values, 0, rowLen), Tolerance: tolerance}
}

const (
	// referenceBudget is about how many multiply-adds a reference may spend on one output before it checks slices of it.
	referenceBudget = 4e8
	// keepingCost is charged for each value that a reference holds, so that the budget bounds its memory too.
	keepingCost = 100
)

// chooseSlices picks which of n slices to check, given what one costs.
func chooseSlices(rng *rand.Rand, n int, multiplyAddsEach float64) []int {
	return choose(rng, n, affordableSlices(n, multiplyAddsEach))
}

func affordableSlices(n int, multiplyAddsEach float64) int {
	return int(min(float64(n), max(1, referenceBudget/multiplyAddsEach)))
}

func choosesAll(n, count int) bool { return 2*count >= n }

// choose picks count of the numbers below n, in order, or all if that is at most twice as
// many. The first and last, where tiling goes wrong most often, are among any three or more.
func choose(rng *rand.Rand, n, count int) []int {
	if choosesAll(n, count) {
		all := make([]int, n)
		for i := range all {
			all[i] = i
		}
		return all
	}
	chosen := map[int]bool{}
	if count >= 3 {
		chosen[0], chosen[n-1] = true, true
	}
	for len(chosen) < count {
		chosen[rng.IntN(n)] = true
	}
	return slices.Sorted(maps.Keys(chosen))
}
