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
				productWriter{f, variant.layout(f, f.ByteArg("aStride", vec.F32)), f.Arg("c"), f.Arg("a"), f.OpenLookahead()}.write()
			})
	}
}

// productWriter holds the registers that live through a whole product.
type productWriter struct {
	*vec.Func
	layout layout
	c, a   vec.Int
	ahead  vec.Lookahead
}

// write works down C in tiles that stay in registers. A is read one element
// at a time and broadcast, so it needs no packing and may have any shape.
func (w productWriter) write() {
	m := w.Arg("m")
	tallest, heights := 6, []int{4, 2, 1}
	if w.Target == vec.AVX512 {
		tallest, heights = 12, []int{8, 4, 2, 1}
	}
	// A third of a tile has too few sums to hide the FMA's latency, so the last tile and a third are done as two equal ones.
	shorter := w.NewLabel("shorter")
	w.Steps(m, tallest, func() {
		w.JumpIf(m, vec.Equal, tallest*4/3, shorter)
		w.tile(tallest)
	})
	w.Label(shorter)
	for _, height := range heights {
		w.Steps(m, height, func() { w.tile(height) })
	}
	w.ahead.Close()
}

func (w productWriter) tile(height int) {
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
			// A step of the tallest tile takes longer, so it has room for more prefetches.
			if every := 8 - height/12*4; step%every == every-1 {
				w.ahead.Step()
			}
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
		at := element(i)
		// An FMA that broadcasts for itself saves an instruction and costs a load, which pays for some of the rows.
		if w.Target == vec.AVX512 && at.Scale == 0 && i%2 == 0 {
			for j, sum := range row {
				x := w.X86()
				x.VFMADD231PS_BCST(x.M(at), x.V(bRow[j]), x.V(sum))
			}
			continue
		}
		w.LoadScalar(scalars[i%2], at)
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
