package main

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"
)

// avx512 needs VNNI. It works as avx2 does, but with the first halves of
// groups g and g+4 in the lower 256 bits of a register, and their second halves in the upper.
type avx512 struct{ avx2 }

func (a avx512) table(words ...uint32) vec.Vec {
	v := a.Vec()
	a.x.VMOVDQU32(a.x.Table(words...), a.x.V(v))
	return v
}

// dot masks the nibbles, which it frees, and returns four partial sums for each half of each group.
func (a avx512) dot(nibbles vec.Vec, activations vec.Int, group int) vec.Vec {
	x, sums := a.x, a.Vec()
	a.And(nibbles, nibbles, a.nibbleMask)
	a.Zero(sums)
	x.VPDPBUSD(x.M(vec.At(activations, activationsAt(group, 0))), x.V(nibbles), x.V(sums))
	a.Free(nibbles)
	return sums
}

// perGroup loads eight f32 into both halves of a register.
func (a avx512) perGroup(at vec.Mem) vec.Vec {
	v := a.Vec()
	a.x.VBROADCASTF32X8(a.x.M(at), a.x.V(v))
	return v
}

// scale makes floats of integer sums, by a factor for each group.
func (a avx512) scale(sums vec.Vec, factors vec.Mem) vec.Vec {
	by := a.perGroup(factors)
	a.IntToFloat(sums, sums)
	a.Mul(sums, sums, by)
	a.Free(by)
	return sums
}

func newAVX512Q40(f *vec.Func) format {
	a, x := avx512{newAVX2(f, false)}, f.X86()
	// Each half of a group takes half of the offset of 8.
	four := f.Const(4)
	shifts := a.table(slices.Concat(slices.Repeat([]uint32{0}, 8), slices.Repeat([]uint32{4}, 8))...)
	var scaleWords []uint32
	for i := range uint32(16) {
		block := 2 * i % 8
		scaleWords = append(scaleWords, block*q40Bytes/2|(block+1)*q40Bytes/2<<16)
	}
	scaleIndices, oddQuarters := a.table(scaleWords...), reg.K1
	x.KMOVW(x.Table(0xf0f0), oddQuarters)
	return format{factor: 1, addStretch: a.interleaved(func(sum vec.Vec, weights, activations vec.Int) {
		dot := func(group int) vec.Vec {
			nibbles := f.Vec()
			x.VBROADCASTI32X4(x.M(vec.At(weights, group*q40Bytes+2)), x.V(nibbles))
			x.VBROADCASTI32X4(x.M(vec.At(weights, (group+4)*q40Bytes+2)), oddQuarters, x.V(nibbles))
			x.VPSRLVD(x.V(shifts), x.V(nibbles), x.V(nibbles))
			return a.dot(nibbles, activations, group)
		}
		dots := a.scale(a.fold(a.fold(dot(0), dot(1), a.ones), a.fold(dot(2), dot(3), a.ones), a.ones), vec.At(activations, scalesAt))
		totals, scales := a.perGroup(vec.At(activations, totalsAt)), f.Vec()
		x.VFNMADD231PS(x.V(totals), x.V(four), x.V(dots))
		f.Load(scales, vec.At(weights, 0))
		x.VPERMT2W(x.M(vec.At(weights, 64)), x.V(scaleIndices), x.V(scales))
		x.VCVTPH2PS(x.Sized(scales, 32), x.V(scales))
		f.MulAdd(sum, dots, scales)
		f.Free(dots, totals, scales)
	})}
}

func newAVX512Q4K(f *vec.Func) format {
	a, x := avx512{newAVX2(f, false)}, f.X86()
	// A pair of groups lies in two quarters of the first 64 bytes, and the pair four later in the same two of the next.
	var orders [2]vec.Vec
	for p := range orders {
		var indices []uint32
		for _, quarter := range []int{2 * p, 2*p + 4, 2*p + 1, 2*p + 5} {
			for i := range 4 {
				indices = append(indices, uint32(4*quarter+i))
			}
		}
		orders[p] = a.table(indices...)
	}
	return format{factor: q4KFactor, addStretch: a.interleaved(func(sum vec.Vec, weights, activations vec.Int) {
		early, late := f.Vec(), f.Vec()
		f.Load(early, vec.At(weights, q4KQuantsAt))
		f.Load(late, vec.At(weights, q4KQuantsAt+64))
		pair := func(p int) vec.Vec {
			even, odd := f.Vec(), f.Vec()
			f.Move(even, early)
			x.VPERMT2D(x.V(late), x.V(orders[p]), x.V(even))
			x.VPSRLW(operand.U8(4), x.V(even), x.V(odd))
			return a.fold(a.dot(even, activations, 2*p), a.dot(odd, activations, 2*p+1), a.ones)
		}
		first, second := pair(0), pair(1)
		f.Free(early, late)
		scales, mins := a.q4KGroups(weights)
		dots := a.scale(a.fold(first, second, scales), vec.At(activations, scalesAt))
		f.Free(scales)
		a.addQ4K(sum, dots, a.scale(mins, vec.At(activations, totalsAt)), weights)
	})}
}
