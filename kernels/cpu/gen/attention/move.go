package main

import "github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"

func emitMoves(file *vec.File) {
	signature := func(dst, src string) string {
		return "func(dst *" + dst + ", dstStride, dstJump int, src *" + src + ", srcStride, srcJump, rows, n int)"
	}
	file.Func("copyRows", signature("float32", "float32"), "is portable.copyRows in assembly.", func(f *vec.Func) {
		moveRows(f, 4, f.Store, 4, f.Load)
	})
	file.Func("widenRows", signature("float32", "uint16"), "is portable.widenRows in assembly.", func(f *vec.Func) {
		moveRows(f, 4, f.Store, 2, f.LoadHalves)
	})
	file.Func("narrowRows", signature("uint16", "float32"), "is portable.narrowRows in assembly.", func(f *vec.Func) {
		moveRows(f, 2, f.StoreHalves, 4, f.Load)
	})
	file.Func("toPanel", "func(panel, rows *float32, stride, n int, factor float32)", "is portable.toPanel in assembly.", toPanel)
	file.Func("fromPanel", "func(rows *float32, stride int, panel *float32, n int, factors *float32)", "is portable.fromPanel in assembly.", fromPanel)
	file.Func("rowDots", "func(dst *float32, dstStride int, a *float32, aStride int, b *float32, bStride, rows, n int)", "is portable.rowDots in assembly.", rowDots)
}

func moveRows(f *vec.Func, dstSize int, store func(vec.Mem, vec.Vec), srcSize int, load func(vec.Vec, vec.Mem)) {
	dst, dstStride, src, srcStride := f.Arg("dst"), strideArg(f, "dstStride", dstSize), f.Arg("src"), strideArg(f, "srcStride", srcSize)
	dstJump, srcJump, rows, x := strideArg(f, "dstJump", dstSize), strideArg(f, "srcJump", srcSize), f.Arg("rows"), f.Vec()
	f.Repeat(rows, func() {
		to, from, n := f.CopyInt(dst), f.CopyInt(src), f.Arg("n")
		move := func(vectors int) {
			for i := range vectors {
				load(x, vec.At(from, i*f.Lanes*srcSize))
				store(vec.At(to, i*f.Lanes*dstSize), x)
			}
		}
		f.Steps(n, panelVectors(f.Target)*f.Lanes, func() {
			move(panelVectors(f.Target))
			f.AddInt(from, srcJump)
			f.AddInt(to, dstJump)
		})
		f.Steps(n, f.Lanes, func() {
			move(1)
			f.AddConst(from, f.Lanes*srcSize)
			f.AddConst(to, f.Lanes*dstSize)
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
	stride, factor := strideArg(f, "stride", 4), f.Vec()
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
	stride, factors, factor := strideArg(f, "stride", 4), f.Arg("factors"), f.Vec()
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

func rowDots(f *vec.Func) {
	dst, a, b, rows := f.Arg("dst"), f.Arg("a"), f.Arg("b"), f.Arg("rows")
	dstStride, aStride, bStride := strideArg(f, "dstStride", 4), strideArg(f, "aStride", 4), strideArg(f, "bStride", 4)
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
