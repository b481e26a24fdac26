package ops

import (
	"maps"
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

func toleranceOf(dtype tensor.DType) float64 {
	if dtype == tensor.F16 {
		return ToleranceF16
	}
	return ToleranceF32
}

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
	// Auxiliary outputs are left out when two variants are compared.
	Auxiliary bool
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

// referenceBudget is about how many multiply-adds a reference may spend before it checks slices instead of everything.
const referenceBudget = 4e8

// chooseSlices picks which of n slices to check, given what one costs. The first
// and last, where tiling goes wrong most often, are among any three or more.
func chooseSlices(rng *rand.Rand, n int, multiplyAddsEach float64) []int {
	count := int(min(float64(n), max(1, referenceBudget/multiplyAddsEach)))
	if 2*count >= n {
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

// readFloats decodes n elements of t.
func readFloats(t *tensor.Tensor, offset, n int) []float64 {
	values := make([]float64, n)
	t.Read(values, offset)
	return values
}

func dot(a, b []float64) float64 {
	b = b[:len(a)]
	// Two sums halve the wait for each addition.
	var even, odd float64
	i := 0
	for ; i+1 < len(a); i += 2 {
		even += a[i] * b[i]
		odd += a[i+1] * b[i+1]
	}
	if i < len(a) {
		even += a[i] * b[i]
	}
	return even + odd
}

// addScaled adds factor·x to sum.
func addScaled(sum []float64, factor float64, x []float64) {
	x = x[:len(sum)]
	for i := range sum {
		sum[i] += factor * x[i]
	}
}
