package measure

import (
	"fmt"
	"math"

	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// worstRowAllowance is how far beyond the tolerance a single row may lie. The
// tolerance bounds an average, and the worst of many right rows is a few times that.
const worstRowAllowance = 5

// accuracy is the error of outputs against their reference.
type accuracy struct{ relativeL2, worstRow float64 }

func (a *accuracy) include(other accuracy) {
	a.relativeL2 = max(a.relativeL2, other.relativeL2)
	a.worstRow = max(a.worstRow, other.worstRow)
}

// compare measures one output, and returns an error too if it is wrong.
func compare(e op.Expectation) (accuracy, error) {
	typicalSquare, read := e.TypicalSquare(), e.Reader()

	var a accuracy
	var got []float64
	elements, errorSquares, worstOffset := 0, 0.0, 0
	for _, row := range e.Rows {
		got = append(got[:0], row.Want...)
		read(got, row.Offset)
		elements += len(got)
		for i, want := range row.Want {
			got[i] -= want
		}
		rowSquares := sumOfSquares(got)
		errorSquares += rowSquares
		// A row that happens to be near zero is judged against a typical one.
		size := max(sumOfSquares(row.Want), typicalSquare*float64(len(got)))
		if rowError := math.Sqrt(rowSquares / size); rowError > a.worstRow {
			a.worstRow, worstOffset = rowError, row.Offset
		}
	}
	a.relativeL2 = math.Sqrt(errorSquares / (typicalSquare * float64(elements)))

	// Negated, so that NaN fails, as does an expectation with no rows.
	if !(a.relativeL2 <= e.Tolerance) {
		return a, fmt.Errorf("%s has a relative error of %.2g, above the limit of %.2g; the worst row starts at %s",
			e.Name, a.relativeL2, e.Tolerance, e.Describe(worstOffset))
	}
	if limit := worstRowAllowance * e.Tolerance; a.worstRow > limit {
		what := "the row at"
		if e.Checksum != nil {
			what = e.Name + ", from"
		}
		return a, fmt.Errorf("%s %s has a relative error of %.2g, above the limit of %.2g",
			what, e.Describe(worstOffset), a.worstRow, limit)
	}
	return a, nil
}

func sumOfSquares(values []float64) float64 {
	total := 0.0
	for _, x := range values {
		total += x * x
	}
	return total
}
