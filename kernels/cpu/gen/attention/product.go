package main

import (
	"slices"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"
)

// The three products differ only in how A is stored. B and C are always panels,
// whose constant strides save the instructions that would step through them.
func emitProducts(file *vec.File) {
	for _, variant := range []struct {
		name   string
		layout func(*vec.Func, vec.Int) layout
	}{
		{"product", newRowMajor},
		{"productTransposed", newColumnMajor},
		{"productOfPanels", newInPanels},
	} {
		file.Func(variant.name, "func(c, a *float32, aStride int, b *float32, m, k, add int, ahead *uintptr)",
			"is portable."+variant.name+" in assembly.", func(f *vec.Func) {
				productWriter{f, variant.layout(f, strideArg(f, "aStride", 4)), f.Arg("c"), f.Arg("a")}.write()
			})
	}
}

// productWriter holds the registers that live through a whole product.
type productWriter struct {
	*vec.Func
	layout layout
	c, a   vec.Int
}

// write works down C in tiles that stay in registers. A is read one element
// at a time and broadcast, so it needs no packing and may have any shape.
func (w productWriter) write() {
	m := w.Arg("m")
	if w.Target == vec.AVX512 {
		w.Steps(m, 8, func() { w.tile(8) })
	} else {
		// Two rows have too few sums to hide the FMA's latency, so eight are done as four and four.
		shorter := w.NewLabel("shorter")
		w.Steps(m, 6, func() {
			w.JumpIf(m, vec.Equal, 8, shorter)
			w.tile(6)
		})
		w.Label(shorter)
	}
	for _, height := range []int{4, 2, 1} {
		w.Steps(m, height, func() { w.tile(height) })
	}
}

func (w productWriter) tile(height int) {
	lookAhead(w.Func)
	sums := make([][]vec.Vec, height)
	for i := range sums {
		sums[i] = w.Vecs(panelVectors(w.Target))
		for _, sum := range sums[i] {
			w.Zero(sum)
		}
	}
	b, k := w.Arg("b"), w.Arg("k")
	w.layout.walk(w.a, k, height, func(steps int, element func(row, step int) vec.Mem) {
		for step := range steps {
			w.outerProduct(sums, vec.At(b, step*panelBytes(w.Target)), func(row int) vec.Mem { return element(row, step) })
		}
		w.AddConst(b, steps*panelBytes(w.Target))
	})
	w.FreeInt(b, k)
	w.store(sums)
	w.layout.skipRows(w.a, height)
}

// outerProduct adds a column of A times a row of B to the sums.
func (w productWriter) outerProduct(sums [][]vec.Vec, b vec.Mem, element func(row int) vec.Mem) {
	bRow, scalars := w.Vecs(len(sums[0])), w.Vecs(2)
	for j, v := range bRow {
		w.Load(v, vec.At(b.Base, b.Offset+j*w.Bytes()))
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
func (w productWriter) store(rows [][]vec.Vec) {
	sums, add, old := slices.Concat(rows...), w.Arg("add"), w.Vec()
	w.Unless(add, vec.Equal, 0, func() {
		for i, sum := range sums {
			w.Load(old, vec.At(w.c, i*w.Bytes()))
			w.Add(sum, sum, old)
		}
	})
	for i, sum := range sums {
		w.Store(vec.At(w.c, i*w.Bytes()), sum)
	}
	w.AddConst(w.c, len(sums)*w.Bytes())
	w.FreeInt(add)
	w.Free(append(sums, old)...)
}

// The layout of the attention package's lookahead: the index of the next span,
// then the spans' addresses, which end with a zero.
const (
	spansOffset = 8
	spanBytes   = 256
	spansATile  = 3
)

// lookAhead prefetches a little of what later calls will need, so that memory works while the FMA units do.
func lookAhead(f *vec.Func) {
	ahead, next, span, done := f.Arg("ahead"), f.Int(), f.Int(), f.NewLabel("fetched")
	f.LoadInt(next, vec.At(ahead, 0))
	for range spansATile {
		f.LoadInt(span, vec.At(ahead, spansOffset).Plus(next, 8))
		f.JumpIf(span, vec.Equal, 0, done)
		for offset := 0; offset < spanBytes; offset += 64 {
			f.PrefetchFar(vec.At(span, offset))
		}
		f.AddConst(next, 1)
	}
	f.Label(done)
	f.StoreInt(vec.At(ahead, 0), next)
	f.FreeInt(ahead, next, span)
}
