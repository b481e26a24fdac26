package main

import "github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"

// layout is how a product's A is stored.
type layout interface {
	// walk writes the loops along k for the rows of one tile, which start at a.
	walk(a, k vec.Int, height int, body unrolled)
	skipRows(a vec.Int, rows int)
}

// unrolled writes some steps along k. It asks for their elements of A in order, step by step.
type unrolled func(steps int, element func(row, step int) vec.Mem)

// unrolls gives the steps in one pass of each loop. Short tiles are rare, and not worth the code.
func unrolls(height int) []int {
	if height < 4 {
		return []int{1}
	}
	return []int{8, 1}
}

type rowMajor struct {
	*vec.Func
	stride vec.Int
}

func newRowMajor(f *vec.Func, stride vec.Int) layout { return rowMajor{f, stride} }

func (l rowMajor) walk(a, k vec.Int, height int, body unrolled) {
	// x86 has few registers, but reaches two more rows from each for nothing.
	rowsAPointer := 3
	if l.Target == vec.NEON {
		rowsAPointer = 1
	}
	pointers := []vec.Int{l.CopyInt(a)}
	for row := rowsAPointer; row < height; row += rowsAPointer {
		next := l.CopyInt(pointers[len(pointers)-1])
		l.skipRows(next, rowsAPointer)
		pointers = append(pointers, next)
	}
	for _, steps := range unrolls(height) {
		l.Steps(k, steps, func() {
			body(steps, func(row, step int) vec.Mem {
				return vec.At(pointers[row/rowsAPointer], 4*step).Plus(l.stride, row%rowsAPointer)
			})
			for _, pointer := range pointers {
				l.AddConst(pointer, 4*steps)
			}
		})
	}
	l.FreeInt(pointers...)
}

func (l rowMajor) skipRows(a vec.Int, rows int) {
	for _, scale := range []int{8, 4, 2, 1} {
		if rows&scale != 0 {
			l.Address(a, vec.At(a, 0).Plus(l.stride, scale))
		}
	}
}

type columnMajor struct {
	*vec.Func
	stride, threeStrides vec.Int
}

func newColumnMajor(f *vec.Func, stride vec.Int) layout {
	l := columnMajor{f, stride, f.Int()}
	f.Address(l.threeStrides, vec.At(stride, 0).Plus(stride, 2))
	return l
}

func (l columnMajor) walk(a, k vec.Int, height int, body unrolled) {
	column := l.CopyInt(a)
	for _, steps := range unrolls(height) {
		// x86 reaches four columns from one pointer for nothing.
		reach := min(4, steps)
		if l.Target == vec.NEON {
			reach = 1
		}
		advance := func() { l.Address(column, vec.At(column, 0).Plus(l.stride, reach)) }
		l.Steps(k, steps, func() {
			body(steps, func(row, step int) vec.Mem {
				if row == 0 && step > 0 && step%reach == 0 {
					advance()
				}
				if step%reach == 3 {
					return vec.At(column, 4*row).Plus(l.threeStrides, 1)
				}
				return vec.At(column, 4*row).Plus(l.stride, step%reach)
			})
			advance()
		})
	}
	l.FreeInt(column)
}

func (l columnMajor) skipRows(a vec.Int, rows int) { l.AddConst(a, 4*rows) }

// inPanels has k across a run of panels, a stride apart.
type inPanels struct {
	*vec.Func
	stride vec.Int
}

func newInPanels(f *vec.Func, stride vec.Int) layout { return inPanels{f, stride} }

func (l inPanels) walk(a, k vec.Int, _ int, body unrolled) {
	panel, width := l.CopyInt(a), panelBytes(l.Target)/4
	l.Steps(k, width, func() {
		body(width, func(row, step int) vec.Mem { return vec.At(panel, 4*(row*width+step)) })
		l.AddInt(panel, l.stride)
	})
	l.FreeInt(panel)
}

func (l inPanels) skipRows(a vec.Int, rows int) { l.AddConst(a, rows*panelBytes(l.Target)) }
