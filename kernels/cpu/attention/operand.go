package attention

import (
	"unsafe"

	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// operand is one of attention's tensors, in any type and layout.
type operand struct {
	view op.HeadView
	data []byte
	format
}

// operandOf needs the view's tensor to have data. A view with no tensor gives an operand with none.
func operandOf(view op.HeadView) operand {
	if view.Tensor == nil {
		return operand{}
	}
	return operand{view, view.Tensor.Bytes(), formatOf(view.Tensor.DType)}
}

// format is how elements are stored. The zero value is f32.
type format struct {
	// half is true of both 16-bit types.
	half, bf16 bool
}

func formatOf(dtype tensor.DType) format { return format{dtype != tensor.F32, dtype == tensor.BF16} }

func elementSize(half bool) int {
	if half {
		return 2
	}
	return 4
}

// rows is some rows of one head.
func (o *operand) rows(batch, head int, s span) stored {
	return stored{o.data[o.view.At(batch, head, s.start)*elementSize(o.half):], o.view.RowStride, s.len(), o.format}
}

// head is an operand whose first head is the given one.
func (o *operand) head(batch, head int) operand {
	view := o.view
	view.Offset = view.At(batch, head, 0)
	return operand{view, o.data, o.format}
}

// stored is rows as they lie in a tensor.
type stored struct {
	data          []byte
	stride, count int
	format
}

func (s stored) f32(column int) *float32 { return (*float32)(unsafe.Pointer(&s.data[4*column])) }
func (s stored) f16(column int) *uint16  { return (*uint16)(unsafe.Pointer(&s.data[2*column])) }

func (s stored) part(rows span) stored {
	return stored{s.data[rows.start*s.stride*elementSize(s.half):], s.stride, rows.len(), s.format}
}

// inPlace is f32 rows as a matrix.
func (s stored) inPlace() matrix { return matrix{tensor.As[float32](s.data), s.stride} }

// matrix is row-major f32.
type matrix struct {
	values []float32
	stride int
}

func (m matrix) at(row, column int) *float32 { return &m.values[row*m.stride+column] }

func (m matrix) from(row int) matrix { return matrix{m.values[row*m.stride:], m.stride} }

// panels is a matrix stored as one panel after another, each with a panel's width of its columns.
type panels struct {
	values      []float32
	rows, width int
}

// from is the panel that starts at a column, from a row on.
func (p *panels) from(row, column int) []float32 { return p.values[column*p.rows+row*p.width:] }

// at is the panel that starts at a column.
func (p *panels) at(column int) []float32 { return p.from(0, column)[:p.stride()] }

func (p *panels) stride() int { return p.rows * p.width }

// arena hands out one thread's scratch memory. The zero arena only counts, so
// the code that allocates also gives the figure that a plan reports.
type arena struct {
	allocates bool
	bytes     int64
}

const cacheLine = 64

// floats returns zeros that start on a cache line.
func (a *arena) floats(n int) []float32 {
	const slack = cacheLine / 4
	a.bytes += 4 * int64(n+slack)
	if !a.allocates {
		return nil
	}
	values := make([]float32, n+slack)
	skip := int(-uintptr(unsafe.Pointer(&values[0]))%cacheLine) / 4
	return values[skip : skip+n : skip+n]
}

func (a *arena) matrix(rows, stride int) matrix { return matrix{a.floats(rows * stride), stride} }
