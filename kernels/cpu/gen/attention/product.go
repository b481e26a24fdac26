package main

import "github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"

func emitProducts(file *vec.File) {
	const signature = "func(c *float32, cStride int, a *float32, aStride int, b *float32, bStride, m, k, add int, ahead *uintptr)"
	file.Func("product", signature, "is portable.product in assembly.", func(f *vec.Func) { product(f, false) })
	file.Func("productTransposed", signature, "is portable.productTransposed in assembly.", func(f *vec.Func) { product(f, true) })
}

// productWriter holds the registers that live through a whole product.
type productWriter struct {
	*vec.Func
	transposed                         bool
	c, a, m, cStride, aStride, bStride vec.Int
}

// product works down C in tiles that stay in registers. A is read one element
// at a time and broadcast, so it needs no packing and may have any shape.
func product(f *vec.Func, transposed bool) {
	w := productWriter{
		Func: f, transposed: transposed, c: f.Arg("c"), a: f.Arg("a"), m: f.Arg("m"),
		cStride: strideArg(f, "cStride", 4), aStride: strideArg(f, "aStride", 4), bStride: strideArg(f, "bStride", 4),
	}
	tallest, shorter := 6, f.NewLabel("shorter")
	if f.Target == vec.AVX512 {
		tallest = 8
	}
	f.Steps(w.m, tallest, func() {
		if tallest == 6 {
			// Two rows have too few sums to hide the FMA's latency, so eight are done as four and four.
			f.JumpIf(w.m, vec.Equal, 8, shorter)
		}
		w.tile(tallest)
	})
	if tallest == 6 {
		f.Label(shorter)
	}
	for _, height := range []int{4, 2, 1} {
		f.Steps(w.m, height, func() { w.tile(height) })
	}
}

func (w productWriter) tile(height int) {
	w.lookAhead()
	sums := make([][]vec.Vec, height)
	for i := range sums {
		sums[i] = w.Vecs(panelVectors(w.Target))
		for _, sum := range sums[i] {
			w.Zero(sum)
		}
	}
	b, k, a := w.Arg("b"), w.Arg("k"), w.newCursor(height)
	for _, unroll := range []int{4, 1} {
		w.Steps(k, unroll, func() {
			for step := range unroll {
				w.outerProduct(sums, b, func(row int) vec.Mem { return a.element(row, step) })
				w.AddInt(b, w.bStride)
				a.afterStep()
			}
			a.afterSteps(unroll)
		})
	}
	w.FreeInt(b, k)
	w.FreeInt(a.pointers...)
	w.store(sums)
	if w.transposed {
		w.AddConst(w.a, 4*height)
	} else {
		for range height {
			w.AddInt(w.a, w.aStride)
		}
	}
}

// outerProduct adds a column of A times a row of B to the sums.
func (w productWriter) outerProduct(sums [][]vec.Vec, b vec.Int, element func(row int) vec.Mem) {
	bRow, scalars := w.Vecs(len(sums[0])), w.Vecs(2)
	for j, v := range bRow {
		w.Load(v, vec.At(b, j*w.Bytes()))
	}
	for i, row := range sums {
		w.LoadScalar(scalars[i%2], element(i))
		for j, sum := range row {
			w.MulAddScalar(sum, bRow[j], scalars[i%2])
		}
	}
	w.Free(append(bRow, scalars...)...)
}

// store adds C last, not first, so that rounding grows with k and not with all earlier calls.
func (w productWriter) store(sums [][]vec.Vec) {
	add := w.Arg("add")
	w.Unless(add, vec.Equal, 0, func() {
		c, old := w.CopyInt(w.c), w.Vec()
		for _, row := range sums {
			for j, sum := range row {
				w.Load(old, vec.At(c, j*w.Bytes()))
				w.Add(sum, sum, old)
			}
			w.AddInt(c, w.cStride)
		}
		w.FreeInt(c)
		w.Free(old)
	})
	w.FreeInt(add)
	for _, row := range sums {
		for j, sum := range row {
			w.Store(vec.At(w.c, j*w.Bytes()), sum)
		}
		w.AddInt(w.c, w.cStride)
		w.Free(row...)
	}
}

// The layout of the attention package's lookahead: the index of the next span,
// then the spans' addresses, which end with a zero.
const (
	spansOffset = 8
	spanBytes   = 256
	spansATile  = 2
)

// lookAhead prefetches a little of what later calls will need, so that memory works while the FMA units do.
func (w productWriter) lookAhead() {
	ahead, next, span, done := w.Arg("ahead"), w.Int(), w.Int(), w.NewLabel("fetched")
	w.LoadInt(next, vec.At(ahead, 0))
	for range spansATile {
		w.LoadInt(span, vec.At(ahead, spansOffset).Plus(next, 8))
		w.JumpIf(span, vec.Equal, 0, done)
		for offset := 0; offset < spanBytes; offset += 64 {
			w.PrefetchFar(vec.At(span, offset))
		}
		w.AddConst(next, 1)
	}
	w.Label(done)
	w.StoreInt(vec.At(ahead, 0), next)
	w.FreeInt(ahead, next, span)
}

// cursor walks along k in the rows of A that belong to one tile.
type cursor struct {
	productWriter
	pointers     []vec.Int
	rowsAPointer int
}

func (w productWriter) newCursor(height int) cursor {
	// x86 has few registers, but reaches two more rows from each for nothing.
	c := cursor{w, []vec.Int{w.CopyInt(w.a)}, 3}
	if w.transposed {
		return c
	}
	if w.Target == vec.NEON {
		c.rowsAPointer = 1
	}
	for row := c.rowsAPointer; row < height; row += c.rowsAPointer {
		next := w.CopyInt(c.pointers[len(c.pointers)-1])
		for range c.rowsAPointer {
			w.AddInt(next, w.aStride)
		}
		c.pointers = append(c.pointers, next)
	}
	return c
}

func (c cursor) element(row, step int) vec.Mem {
	if c.transposed {
		return vec.At(c.pointers[0], 4*row)
	}
	return vec.At(c.pointers[row/c.rowsAPointer], 4*step).Plus(c.aStride, row%c.rowsAPointer)
}

func (c cursor) afterStep() {
	if c.transposed {
		c.AddInt(c.pointers[0], c.aStride)
	}
}

func (c cursor) afterSteps(steps int) {
	if !c.transposed {
		for _, pointer := range c.pointers {
			c.AddConst(pointer, 4*steps)
		}
	}
}
