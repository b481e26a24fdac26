package main

import "github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"

func emitMoves(file *vec.File) {
	signature := func(dst, src string) string {
		return "func(dst *" + dst + ", dstStride, dstJump int, src *" + src + ", srcStride, srcJump, rows, n int)"
	}
	file.Func("copyRows", signature("float32", "float32"), "is portable.copyRows in assembly.", func(f *vec.Func) { moveRows(f, vec.F32, vec.F32) })
	for _, e := range []vec.Element{vec.F16, vec.BF16} {
		file.Func("widen"+e.Name, signature("float32", "uint16"), "is copyRows from 16 bits.", func(f *vec.Func) { moveRows(f, vec.F32, e) })
		file.Func("narrow"+e.Name, signature("uint16", "float32"), "is copyRows to 16 bits.", func(f *vec.Func) { moveRows(f, e, vec.F32) })
	}
	file.Func("toPanel", "func(panel, rows *float32, stride, n int, factor float32)", "is portable.toPanel in assembly.", toPanel)
	file.Func("fromPanel", "func(rows *float32, stride int, panel *float32, n int, factors *float32)", "is portable.fromPanel in assembly.", fromPanel)
	file.Func("add", "func(sums, x *float32, n int)", "is portable.add in assembly.", add)
	file.Func("rowDots", "func(dst *float32, dstStride int, a *float32, aStride int, b *float32, bStride, rows, n int)", "is portable.rowDots in assembly.", rowDots)
}

func moveRows(f *vec.Func, dstType, srcType vec.Element) {
	dst, dstStride, src, srcStride := f.Arg("dst"), f.ByteArg("dstStride", dstType), f.Arg("src"), f.ByteArg("srcStride", srcType)
	dstJump, srcJump, rows, x := f.ByteArg("dstJump", dstType), f.ByteArg("srcJump", srcType), f.Arg("rows"), f.Vec()
	f.Repeat(rows, func() {
		to, from, n := f.CopyInt(dst), f.CopyInt(src), f.Arg("n")
		move := func(vectors int) {
			for i := range vectors {
				srcType.Load(f, x, vec.At(from, i*f.Lanes*srcType.Bytes))
				dstType.Store(f, vec.At(to, i*f.Lanes*dstType.Bytes), x)
			}
		}
		f.Steps(n, panelVectors(f.Target)*f.Lanes, func() {
			move(panelVectors(f.Target))
			f.AddInt(from, srcJump)
			f.AddInt(to, dstJump)
		})
		f.Steps(n, f.Lanes, func() {
			move(1)
			f.AddConst(from, f.Lanes*srcType.Bytes)
			f.AddConst(to, f.Lanes*dstType.Bytes)
		})
		f.AddInt(dst, dstStride)
		f.AddInt(src, srcStride)
	})
}

// eachSquare walks the squares of Lanes×Lanes that make up a panel. body gets the
// square's corner in the rows and in the panel, and may move the first of them.
func eachSquare(f *vec.Func, stride vec.Int, alongPanel []vec.Int, body func(row, corner vec.Int)) {
	rows, panel := f.Arg("rows"), f.Arg("panel")
	eachVector(f, append(alongPanel, panel), func() {
		column, corner, n := f.CopyInt(rows), f.CopyInt(panel), f.Arg("n")
		f.Steps(n, f.Lanes, func() {
			body(f.CopyInt(column), corner)
			f.AddConst(column, f.Bytes())
			f.AddConst(corner, f.Lanes*panelBytes(f.Target))
		})
		for range f.Lanes / 4 {
			f.Address(rows, vec.At(rows, 0).Plus(stride, 4))
		}
	})
}

func toPanel(f *vec.Func) {
	stride, factor := f.ByteArg("stride", vec.F32), f.Vec()
	f.BroadcastArg(factor, "factor")
	eachSquare(f, stride, nil, func(row, corner vec.Int) {
		square := f.Vecs(f.Lanes)
		for _, v := range square {
			f.Load(v, vec.At(row, 0))
			f.Mul(v, v, factor)
			f.AddInt(row, stride)
		}
		for i, v := range f.Transpose(square) {
			f.Store(vec.At(corner, i*panelBytes(f.Target)), v)
		}
	})
}

func fromPanel(f *vec.Func) {
	stride, factors, factor := f.ByteArg("stride", vec.F32), f.Arg("factors"), f.Vec()
	eachSquare(f, stride, []vec.Int{factors}, func(row, corner vec.Int) {
		f.Load(factor, vec.At(factors, 0))
		square := f.Vecs(f.Lanes)
		for i, v := range square {
			f.Load(v, vec.At(corner, i*panelBytes(f.Target)))
			f.Mul(v, v, factor)
		}
		for _, v := range f.Transpose(square) {
			f.Store(vec.At(row, 0), v)
			f.AddInt(row, stride)
		}
	})
}

func add(f *vec.Func) {
	sums, x, n, sum, term := f.Arg("sums"), f.Arg("x"), f.Arg("n"), f.Vec(), f.Vec()
	f.Steps(n, f.Lanes, func() {
		f.Load(sum, vec.At(sums, 0))
		f.Load(term, vec.At(x, 0))
		f.Add(sum, sum, term)
		f.Store(vec.At(sums, 0), sum)
		f.AddConst(sums, f.Bytes())
		f.AddConst(x, f.Bytes())
	})
}

func rowDots(f *vec.Func) {
	dst, a, b, rows := f.Arg("dst"), f.Arg("a"), f.Arg("b"), f.Arg("rows")
	dstStride, aStride, bStride := f.ByteArg("dstStride", vec.F32), f.ByteArg("aStride", vec.F32), f.ByteArg("bStride", vec.F32)
	sum, x, y := f.Vec(), f.Vec(), f.Vec()
	f.Repeat(rows, func() {
		aNext, bNext, n := f.CopyInt(a), f.CopyInt(b), f.Arg("n")
		f.Zero(sum)
		f.Steps(n, f.Lanes, func() {
			f.Load(x, vec.At(aNext, 0))
			f.Load(y, vec.At(bNext, 0))
			f.MulAdd(sum, x, y)
			f.AddConst(aNext, f.Bytes())
			f.AddConst(bNext, f.Bytes())
		})
		f.SumLanes(sum)
		f.StoreScalar(vec.At(dst, 0), sum)
		f.AddInt(dst, dstStride)
		f.AddInt(a, aStride)
		f.AddInt(b, bStride)
	})
}
