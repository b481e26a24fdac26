package main

import (
	"github.com/mmcloughlin/avo/operand"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"
)

const q80Len, q80Bytes = 32, 34

// quantizer is the two steps of making a Q8_0 block that each target spells in its own way.
type quantizer struct {
	// spreadLargest fills v with the largest of its lanes.
	spreadLargest func(f *vec.Func, v vec.Vec)
	// store rounds the values and the scale, and may spoil both.
	store func(f *vec.Func, block vec.Int, scale vec.Vec, values []vec.Vec)
}

func eachBlock(q quantizer) func(*vec.Func) {
	return func(f *vec.Func) {
		block, x, count := f.Arg("blocks"), f.Arg("x"), f.Arg("count")
		// A block of zeros must not divide by zero; any scale this small is 0 as an f16.
		one, most, leastScale, noSign := f.Const(1), f.Const(127), f.Const(1e-30), f.Vec()
		f.ConstBits(noSign, 1<<31-1)
		values, scale, other := f.Vecs(q80Len/f.Lanes), f.Vec(), f.Vec()
		f.Repeat(count, func() {
			f.Zero(scale)
			for i, v := range values {
				f.Load(v, vec.At(x, i*f.Bytes()))
				f.And(other, v, noSign)
				f.Max(scale, scale, other)
			}
			q.spreadLargest(f, scale)
			f.Div(scale, scale, most)
			f.Max(scale, scale, leastScale)
			f.Div(other, one, scale)
			for _, v := range values {
				f.Mul(v, v, other)
			}
			q.store(f, block, scale, values)
			f.AddConst(x, 4*q80Len)
			f.AddConst(block, q80Bytes)
		})
	}
}

var quantizeAVX2 = quantizer{
	spreadLargest: func(f *vec.Func, v vec.Vec) {
		const swapHalves, swapPairs, swapNeighbors = operand.U8(1), operand.U8(0b01_00_11_10), operand.U8(0b10_11_00_01)
		x, other := f.X86(), f.Vec()
		x.VPERM2F128(swapHalves, x.V(v), x.V(v), x.V(other))
		f.Max(v, v, other)
		for _, selector := range []operand.U8{swapPairs, swapNeighbors} {
			x.VPERMILPS(selector, x.V(v), x.V(other))
			f.Max(v, v, other)
		}
		f.Free(other)
	},
	store: func(f *vec.Func, block vec.Int, scale vec.Vec, values []vec.Vec) {
		const toNearestEven, firstWord = operand.U8(0), operand.U8(0)
		x := f.X86()
		x.VCVTPS2PH(toNearestEven, x.Sized(scale, 16), x.Sized(scale, 16))
		x.VPEXTRW(firstWord, x.Sized(scale, 16), x.M(vec.At(block, 0)))
		for _, v := range values {
			x.VCVTPS2DQ(x.V(v), x.V(v))
		}
		x.VPACKSSDW(x.V(values[1]), x.V(values[0]), x.V(values[0]))
		x.VPACKSSDW(x.V(values[3]), x.V(values[2]), x.V(values[2]))
		x.VPACKSSWB(x.V(values[2]), x.V(values[0]), x.V(values[0]))
		// Packing works within each half of a register, so the halves are now interleaved.
		x.VMOVDQU(x.Table(0, 4, 1, 5, 2, 6, 3, 7), x.V(scale))
		x.VPERMD(x.V(values[0]), x.V(scale), x.V(values[0]))
		f.Store(vec.At(block, 2), values[0])
	},
}

var quantizeNEON = quantizer{
	spreadLargest: func(f *vec.Func, v vec.Vec) {
		f.Neon("fmaxv s%d, v%d.4s", v, v)
		f.Neon("dup v%d.4s, v%d.s[0]", v, v)
	},
	store: func(f *vec.Func, block vec.Int, scale vec.Vec, values []vec.Vec) {
		f.Neon("fcvt h%d, s%d", scale, scale)
		f.Neon("str h%d, [x%d]", scale, block)
		for _, v := range values {
			f.Neon("fcvtas v%d.4s, v%d.4s", v, v)
		}
		for half := range 2 {
			v := values[4*half:]
			f.Neon("uzp1 v%d.8h, v%d.8h, v%d.8h", v[0], v[0], v[1])
			f.Neon("uzp1 v%d.8h, v%d.8h, v%d.8h", v[2], v[2], v[3])
			f.Neon("uzp1 v%d.16b, v%d.16b, v%d.16b", v[0], v[0], v[2])
			f.Store(vec.At(block, 2+16*half), v[0])
		}
	},
}
