package measure

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/parallel"
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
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

// deviation sums up the errors of some rows.
type deviation struct {
	elements int
	squares  float64
	// worstRow is the error of the row at rowOffset, in which the element at offset is furthest out.
	worstRow          float64
	rowOffset, offset int
	got, want         float64
}

// compare measures one output, and returns an error too if it is wrong.
func compare(e op.Expectation) (accuracy, error) {
	// An optional output that the kernel does not compute.
	if e.Auxiliary && e.Tensor.Role == tensor.Scratch {
		return accuracy{}, nil
	}
	if e.Exact != nil {
		return compareExactly(e)
	}
	const pieces, longestRun = 64, 1 << 14
	var runs []op.Row
	for _, row := range e.Rows {
		if e.RowLen == 0 {
			runs = append(runs, row)
			continue
		}
		for want := range slices.Chunk(row.Want, longestRun) {
			runs, row.Offset = append(runs, op.Row{Offset: row.Offset, Want: want}), row.Offset+len(want)
		}
	}
	if len(runs) == 0 {
		return accuracy{}, fmt.Errorf("%s has no reference to check against", e.Name)
	}
	typicalSquare, read, step := e.TypicalSquare(), e.Reader(), round.Pieces(len(runs), pieces)
	var parts [pieces]deviation
	parallel.Ranges(len(runs), step, func(start, end int) {
		var got []float64
		for _, run := range runs[start:end] {
			got = append(got[:0], run.Want...)
			read(got, run.Offset)
			for at, length := 0, cmp.Or(e.RowLen, len(got)); at < len(got); at += length {
				to := min(len(got), at+length)
				parts[start/step].addRow(&e, typicalSquare, run.Offset+at, got[at:to], run.Want[at:to])
			}
		}
	})
	var all deviation
	for _, part := range parts {
		part.elements, part.squares = part.elements+all.elements, part.squares+all.squares
		if part.worstRow > all.worstRow {
			all = part
		}
		all.elements, all.squares = part.elements, part.squares
	}
	a := accuracy{worstRow: all.worstRow}
	if all.squares != 0 {
		a.relativeL2 = math.Sqrt(all.squares / (typicalSquare * float64(all.elements)))
	}
	return a, all.judge(e, a)
}

func (d *deviation) addRow(e *op.Expectation, typicalSquare float64, offset int, got, want []float64) {
	var squares, size, rowError, furthest float64
	worst := 0
	for i, x := range want {
		miss := max(0, math.Abs(got[i]-x)-e.Absolute)
		if e.IsHuge(x) {
			if alone := hugeError(e.Tensor.DType, got[i], x); alone > rowError && alone > e.Tolerance {
				rowError, furthest, worst = alone, math.Inf(1), i
			}
			continue
		}
		if math.IsNaN(miss) {
			miss = math.Inf(1)
		}
		if miss > furthest {
			furthest, worst = miss, i
		}
		d.elements, squares, size = d.elements+1, squares+miss*miss, size+x*x
	}
	d.squares += squares
	if squares != 0 {
		// A row that happens to be near zero is judged against a typical one.
		rowError = max(rowError, math.Sqrt(squares/max(size, typicalSquare*float64(len(want)))))
	}
	if rowError > d.worstRow {
		d.worstRow, d.rowOffset, d.offset, d.got, d.want = rowError, offset, offset+worst, got[worst], want[worst]
	}
}

// hugeError is the relative error of one element. A right value beyond the type's range overflows or saturates.
func hugeError(dtype tensor.DType, got, want float64) float64 {
	_, highest := dtype.Range()
	overflows := math.Abs(want) > highest && (!math.IsInf(want, 0) || dtype == tensor.F8E4M3)
	if got == want || overflows && math.Abs(got) >= highest && got*want > 0 {
		return 0
	}
	if relative := math.Abs(got/want - 1); !math.IsNaN(relative) {
		return relative
	}
	return math.Inf(1)
}

func (d *deviation) judge(e op.Expectation, a accuracy) error {
	limit, element := worstRowAllowance*e.Tolerance, describeElement(e, d.offset, d.got, d.want)
	switch {
	case math.IsInf(a.worstRow, 0) && e.Checksum == nil:
		return errors.New(element)
	// Negated, so that NaN fails.
	case !(a.relativeL2 <= e.Tolerance):
		if e.Checksum != nil {
			element = "from " + e.Describe(d.rowOffset) + ", " + element
		}
		return fmt.Errorf("%s has a relative error of %.2g, above the limit of %.2g: %s", e.Name, a.relativeL2, e.Tolerance, element)
	case a.worstRow > limit:
		// Most rows here are a few elements, and no rows of the tensor.
		what := "the part from"
		if e.Checksum != nil {
			what = e.Name + ", from"
		}
		return fmt.Errorf("%s %s has a relative error of %.2g, above the limit of %.2g: %s", what, e.Describe(d.rowOffset), a.worstRow, limit, element)
	}
	return nil
}

func describeElement(e op.Expectation, offset int, got, want float64) string {
	switch {
	case e.Checksum != nil:
		return fmt.Sprintf("the sum is %.7g, expected %.7g", got, want)
	case math.IsNaN(got) && e.Tensor.IsPoison(offset):
		return fmt.Sprintf("%s was never written, or was added to as it stood; expected %.7g", e.Describe(offset), want)
	default:
		return fmt.Sprintf("%s is %.7g, expected %.7g", e.Describe(offset), got, want)
	}
}

func compareExactly(e op.Expectation) (accuracy, error) {
	got, dtype := e.Tensor.Bytes(), e.Tensor.DType
	if bytes.Equal(got, e.Exact) {
		return accuracy{}, nil
	}
	first, wrong, size := 0, 0, dtype.Bytes(1)
	for at := len(got) - size; at >= 0; at -= size {
		if !bytes.Equal(got[at:at+size], e.Exact[at:at+size]) {
			first, wrong = at, wrong+1
		}
	}
	text := func(data []byte) any {
		switch data = data[first : first+size]; dtype {
		case tensor.I64:
			return tensor.As[int64](data)[0]
		case tensor.U64:
			return tensor.As[uint64](data)[0]
		default:
			return int64(dtype.Decode(make([]float64, 1), data)[0])
		}
	}
	share := float64(wrong) / float64(e.Tensor.Len())
	return accuracy{relativeL2: math.Sqrt(share), worstRow: 1},
		fmt.Errorf("%s is %d, expected %d; %d of %d elements differ", e.Describe(first/size), text(got), text(e.Exact), wrong, e.Tensor.Len())
}
