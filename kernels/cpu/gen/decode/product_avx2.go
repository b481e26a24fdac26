package main

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"
)

// avx2 works on groups g and g+4 together, one in each half of a register. All eight
// integer sums then land in one vector, so scaling costs once a stretch, not once a group.
type avx2 struct {
	*vec.Func
	x                vec.X86
	nibbleMask, ones vec.Vec
	vnni             bool
}

func newAVX2(f *vec.Func, vnni bool) avx2 {
	a := avx2{f, f.X86(), f.Vec(), f.Vec(), vnni}
	f.ConstBits(a.nibbleMask, 0x0f0f0f0f)
	f.ConstBits(a.ones, 0x00010001)
	return a
}

// nibbles loads 16 bytes into each half of a register, and splits them.
func (a avx2) nibbles(weights vec.Int, first, second int) (low, high vec.Vec) {
	// A blend can run on more units than an insertion.
	const upperHalf = operand.U8(0xf0)
	x := a.x
	low, high = a.Vec(), a.Vec()
	x.VMOVDQU(x.M(vec.At(weights, first)), x.Sized(low, 16))
	x.VPBLENDD(upperHalf, x.M(vec.At(weights, second-16)), x.V(low), x.V(low))
	x.VPSRLW(operand.U8(4), x.V(low), x.V(high))
	x.VPAND(x.V(a.nibbleMask), x.V(low), x.V(low))
	x.VPAND(x.V(a.nibbleMask), x.V(high), x.V(high))
	return low, high
}

// dot multiplies both halves of groups g and g+4, and returns four partial sums for each.
func (a avx2) dot(firstHalf, secondHalf vec.Vec, activations vec.Int, group int) vec.Vec {
	if a.vnni {
		sums := a.Vec()
		a.Zero(sums)
		for half, v := range []vec.Vec{firstHalf, secondHalf} {
			a.x.DotBytesVEX(sums, v, vec.At(activations, activationsAt(group, half)))
		}
		a.Free(firstHalf, secondHalf)
		return sums
	}
	x := a.x
	for half, v := range []vec.Vec{firstHalf, secondHalf} {
		x.VPMADDUBSW(x.M(vec.At(activations, activationsAt(group, half))), x.V(v), x.V(v))
	}
	x.VPADDW(x.V(secondHalf), x.V(firstHalf), x.V(firstHalf))
	x.VPMADDWD(x.V(a.ones), x.V(firstHalf), x.V(firstHalf))
	a.Free(secondHalf)
	return firstHalf
}

// fold adds neighbouring lanes of two vectors, times 16-bit factors, faster than VPHADDD
// does. Nothing saturates: the most that is ever packed is 16 products of 15 and 127.
func (a avx2) fold(first, second, factors vec.Vec) vec.Vec {
	x := a.x
	x.VPACKSSDW(x.V(second), x.V(first), x.V(first))
	x.VPMADDWD(x.V(factors), x.V(first), x.V(first))
	a.Free(second)
	return first
}

// scale makes floats of the eight groups' sums, by their activations' scales.
func (a avx2) scale(dots vec.Vec, activations vec.Int) vec.Vec {
	a.IntToFloat(dots, dots)
	a.x.VMULPS(a.x.M(vec.At(activations, scalesAt)), a.x.V(dots), a.x.V(dots))
	return dots
}

// interleaved alternates the instructions of the streams, each in registers of its own.
// One stream's chain is too long for Zen 3's scheduler to see past.
func (a avx2) interleaved(one addOneStretch) addStretch {
	return func(sums []vec.Vec, rows []vec.Int, activations vec.Int) {
		file, _ := a.x.Result() // Errors are reported when the file is printed.
		functions := file.Functions()
		code := &functions[len(functions)-1].Nodes
		start := len(*code)
		// All free registers are held back, so that a stream that needs more than its share stops the generator.
		held := a.Vecs(a.Registers - 1 - int(slices.Max(sums)))
		registersEach := len(held) / len(rows)
		for i := range rows {
			a.Free(held[i*registersEach:][:registersEach]...)
			one(sums[i], rows[i], activations)
			a.Vecs(registersEach)
		}
		a.Free(held...)
		inOrder := slices.Clone((*code)[start:])
		for i := range inOrder {
			(*code)[start+i] = inOrder[i%len(rows)*len(inOrder)/len(rows)+i/len(rows)]
		}
	}
}

func newAVX2Q40(f *vec.Func, vnni bool) format {
	a, x := newAVX2(f, vnni), f.X86()
	return format{factor: 1, addStretch: a.interleaved(func(sum vec.Vec, weights, activations vec.Int) {
		pair := func(p int) vec.Vec {
			at := 2*p*q40Bytes + 2
			evenFirst, evenSecond := a.nibbles(weights, at, at+4*q40Bytes)
			oddFirst, oddSecond := a.nibbles(weights, at+q40Bytes, at+5*q40Bytes)
			return a.fold(a.dot(evenFirst, evenSecond, activations, 2*p), a.dot(oddFirst, oddSecond, activations, 2*p+1), a.ones)
		}
		dots := a.scale(a.fold(pair(0), pair(1), a.ones), activations)
		eight := f.Const(8)
		x.VFNMADD231PS(x.M(vec.At(activations, totalsAt)), x.V(eight), x.V(dots))
		f.Free(eight)
		scales := a.q40Scales(weights)
		f.MulAdd(sum, dots, scales)
		f.Free(dots, scales)
	})}
}

// q40Scales needs no gather: block i's scale is at byte 18i, which is word i of the 16 bytes at 16i.
func (a avx2) q40Scales(weights vec.Int) vec.Vec {
	const oddWords = operand.U8(0xaa)
	x, scales, odd := a.x, a.Vec(), a.Vec()
	a.Load(scales, vec.At(weights, 0))
	for i := 1; i < 4; i++ {
		x.VPBLENDD(operand.U8(0x11<<i), x.M(vec.At(weights, 32*i)), x.V(scales), x.V(scales))
	}
	x.VEXTRACTI128(operand.U8(1), x.V(scales), x.Sized(odd, 16))
	x.VPBLENDW(oddWords, x.Sized(odd, 16), x.Sized(scales, 16), x.Sized(scales, 16))
	x.VCVTPH2PS(x.Sized(scales, 16), x.V(scales))
	a.Free(odd)
	return scales
}

// q4KFactor multiplies the unpacked scales and mins, which spares shifting their fields down.
const q4KFactor = 16

func newAVX2Q4K(f *vec.Func, vnni bool) format {
	a, x := newAVX2(f, vnni), f.X86()
	return format{factor: q4KFactor, addStretch: a.interleaved(func(sum vec.Vec, weights, activations vec.Int) {
		pair := func(p int) vec.Vec {
			at := q4KQuantsAt + 32*p
			evenFirst, oddFirst := a.nibbles(weights, at, at+64)
			evenSecond, oddSecond := a.nibbles(weights, at+16, at+80)
			return a.fold(a.dot(evenFirst, evenSecond, activations, 2*p), a.dot(oddFirst, oddSecond, activations, 2*p+1), a.ones)
		}
		first, second := pair(0), pair(1)
		scales, mins := a.q4KGroups(weights)
		dots := a.scale(a.fold(first, second, scales), activations)
		f.IntToFloat(mins, mins)
		x.VMULPS(x.M(vec.At(activations, totalsAt)), x.V(mins), x.V(mins))
		f.Free(scales)
		a.addQ4K(sum, dots, mins, weights)
	})}
}

// addQ4K adds dots and takes away mins, each times the block's factor for it, and frees both.
func (a avx2) addQ4K(sum, dots, mins vec.Vec, weights vec.Int) {
	// The lanes of both alternate between the block's Scale and MinScale.
	x, both, one := a.x, a.Vec(), a.Vec()
	x.VBROADCASTSS(x.M(vec.At(weights, 0)), x.Sized(both, a.Bytes()/2))
	x.VCVTPH2PS(x.Sized(both, a.Bytes()/2), x.V(both))
	x.VMOVSLDUP(x.V(both), x.V(one))
	a.MulAdd(sum, dots, one)
	x.VMOVSHDUP(x.V(both), x.V(one))
	x.VFNMADD231PS(x.V(mins), x.V(one), x.V(sum))
	a.Free(dots, both, one, mins)
}

// field is some bits of one byte of BlockQ4K.Packed, and what to multiply them by.
type field struct{ index, mask, factor uint32 }

// q4KGroups is q4KFactor times BlockQ4K.Groups. A group's scale is in both words of its lane, and its min in the first.
func (a avx2) q4KGroups(weights vec.Int) (scales, mins vec.Vec) {
	x := a.x
	scales, mins = a.Vec(), a.Vec()
	and := x.VPANDD
	if a.Target == vec.AVX512 {
		x.VBROADCASTI32X4(x.M(vec.At(weights, 0)), x.V(mins))
	} else {
		and = func(operands ...operand.Op) { x.VPAND(operands[0], operands[1], operands[2]) }
		x.VBROADCASTI128(x.M(vec.At(weights, 0)), x.V(mins))
	}
	unpack := func(dst vec.Vec, words uint32, fieldsOf func(group uint32) (low, high field)) {
		var indices, masks, factors []uint32
		for lane := range uint32(a.Lanes) {
			low, high := fieldsOf(lane)
			indices = append(indices, words*(q4KPackedAt+low.index|(q4KPackedAt+high.index)<<8))
			masks = append(masks, words*(low.mask|high.mask<<8))
			factors = append(factors, words*(low.factor|high.factor<<8))
		}
		x.VPSHUFB(x.Table(indices...), x.V(mins), x.V(dst))
		and(x.Table(masks...), x.V(dst), x.V(dst))
		x.VPMADDUBSW(x.Table(factors...), x.V(dst), x.V(dst))
	}
	const firstWord, bothWords = 0x00000001, 0x00010001
	unpack(scales, bothWords, func(group uint32) (low, high field) {
		if group %= 8; group < 4 {
			return field{group, 0x3f, q4KFactor}, field{}
		}
		return field{group + 4, 0x0f, q4KFactor}, field{group - 4, 0xc0, q4KFactor >> 2}
	})
	unpack(mins, firstWord, func(group uint32) (low, high field) {
		// AVX-512 has two lanes for each group, whose min counts once.
		if group >= 8 {
			return field{}, field{}
		}
		if group < 4 {
			return field{group + 4, 0x3f, q4KFactor}, field{}
		}
		return field{group + 4, 0xf0, q4KFactor >> 4}, field{group, 0xc0, q4KFactor >> 2}
	})
	return scales, mins
}
