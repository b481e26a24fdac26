package main

import "github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"

// byteDot sets sum to four partial sums of the 32 products of a and b.
type byteDot func(f *vec.Func, sum vec.Vec, a, b [2]vec.Vec)

func sdot(f *vec.Func, sum vec.Vec, a, b [2]vec.Vec) {
	f.Zero(sum)
	for half := range a {
		f.Neon("sdot v%d.4s, v%d.16b, v%d.16b", sum, a[half], b[half])
	}
}

// wideningDot is for cores without sdot. Four products of a nibble and a byte fit in 16 bits.
func wideningDot(f *vec.Func, sum vec.Vec, a, b [2]vec.Vec) {
	for half, mnemonic := range []string{"smull", "smlal"} {
		f.Neon("%s v%d.8h, v%d.8b, v%d.8b", mnemonic, sum, a[half], b[half])
		f.Neon("smlal2 v%d.8h, v%d.16b, v%d.16b", sum, a[half], b[half])
	}
	f.Neon("saddlp v%d.4s, v%d.8h", sum, sum)
}

// neon keeps a stretch of activations in registers for all streams, and scales four groups at a time.
type neon struct {
	*vec.Func
	byteDot     byteDot
	nibbleMask  vec.Vec
	activations [8][2]vec.Vec
}

func newNEON(f *vec.Func, dot byteDot) neon {
	n := neon{Func: f, byteDot: dot, nibbleMask: f.Vec()}
	f.Neon("movi v%d.16b, #15", n.nibbleMask)
	for group := range n.activations {
		n.activations[group] = [2]vec.Vec{f.Vec(), f.Vec()}
	}
	return n
}

// inTurn loads the activations, and does one stream after the other.
func (n neon) inTurn(one addOneStretch) addStretch {
	return func(sums []vec.Vec, rows []vec.Int, x vec.Int) {
		for group, halves := range n.activations {
			for half, v := range halves {
				n.Load(v, vec.At(x, activationsAt(group, half)))
			}
		}
		for i, row := range rows {
			one(sums[i], row, x)
		}
	}
}

func (n neon) nibbles(at vec.Mem) (low, high vec.Vec) {
	low, high = n.Vec(), n.Vec()
	n.Load(low, at)
	n.Neon("ushr v%d.16b, v%d.16b, #4", high, low)
	n.And(low, low, n.nibbleMask)
	return low, high
}

func (n neon) dot(firstHalf, secondHalf vec.Vec, group int) vec.Vec {
	sum := n.Vec()
	n.byteDot(n.Func, sum, [2]vec.Vec{firstHalf, secondHalf}, n.activations[group])
	n.Free(firstHalf, secondHalf)
	return sum
}

func (n neon) fold(first, second vec.Vec) vec.Vec {
	n.Neon("addp v%d.4s, v%d.4s, v%d.4s", first, first, second)
	n.Free(second)
	return first
}

// scaledDots returns Σ nibble·activation and Σ activation for the first or second
// four groups, given the folded sums of groups 2p and 2p+1.
func (n neon) scaledDots(x vec.Int, four int, pair func(p int) vec.Vec) (dots, totals vec.Vec) {
	dots, totals = n.fold(pair(2*four), pair(2*four+1)), n.Vec()
	n.IntToFloat(dots, dots)
	n.Load(totals, vec.At(x, scalesAt+16*four))
	n.Mul(dots, dots, totals)
	n.Load(totals, vec.At(x, totalsAt+16*four))
	return dots, totals
}

func newNEONQ40(dot byteDot) func(*vec.Func) format {
	return func(f *vec.Func) format {
		n, minusEight := newNEON(f, dot), f.Const(-8)
		return format{factor: 1, addStretch: n.inTurn(func(sum vec.Vec, weights, x vec.Int) {
			group := func(g int) vec.Vec {
				low, high := n.nibbles(vec.At(weights, g*q40Bytes+2))
				return n.dot(low, high, g)
			}
			for four := range 2 {
				dots, totals := n.scaledDots(x, four, func(p int) vec.Vec { return n.fold(group(2*p), group(2*p+1)) })
				f.MulAdd(dots, totals, minusEight)
				scales := n.q40Scales(weights, 4*four)
				f.MulAdd(sum, dots, scales)
				f.Free(dots, totals, scales)
			}
		})}
	}
}

func (n neon) q40Scales(weights vec.Int, firstBlock int) vec.Vec {
	scales, next := n.Vec(), n.Vec()
	n.Neon("ldr h%d, [x%d, #%d]", scales, weights, firstBlock*q40Bytes)
	for i := 1; i < 4; i++ {
		n.Neon("ldr h%d, [x%d, #%d]", next, weights, (firstBlock+i)*q40Bytes)
		n.Neon("mov v%d.h[%d], v%d.h[0]", scales, i, next)
	}
	n.Neon("fcvtl v%d.4s, v%d.4h", scales, scales)
	n.Free(next)
	return scales
}

func newNEONQ4K(dot byteDot) func(*vec.Func) format {
	return func(f *vec.Func) format {
		n, sixBits := newNEON(f, dot), f.Vec()
		f.Neon("movi v%d.16b, #63", sixBits)
		return format{factor: 1, addStretch: n.inTurn(func(sum vec.Vec, weights, x vec.Int) {
			for four := range 2 {
				dots, totals := n.scaledDots(x, four, func(p int) vec.Vec {
					evenFirst, oddFirst := n.nibbles(vec.At(weights, q4KQuantsAt+32*p))
					evenSecond, oddSecond := n.nibbles(vec.At(weights, q4KQuantsAt+32*p+16))
					return n.fold(n.dot(evenFirst, evenSecond, 2*p), n.dot(oddFirst, oddSecond, 2*p+1))
				})
				scales, mins := n.q4KGroups(weights, four, sixBits)
				f.Mul(dots, dots, scales)
				f.Mul(totals, totals, mins)
				both := scales
				f.Neon("ldr s%d, [x%d]", both, weights)
				f.Neon("fcvtl v%d.4s, v%d.4h", both, both)
				f.Neon("fmla v%d.4s, v%d.4s, v%d.s[0]", sum, dots, both)
				f.Neon("fmls v%d.4s, v%d.4s, v%d.s[1]", sum, totals, both)
				f.Free(dots, totals, both, mins)
			}
		})}
	}
}

// q4KGroups is BlockQ4K.Groups for the first or second four groups, as floats.
func (n neon) q4KGroups(weights vec.Int, four int, sixBits vec.Vec) (scales, mins vec.Vec) {
	// Until it is widened, mins holds four bytes of scales and then four of mins.
	scales, mins = n.Vec(), n.Vec()
	n.Neon("ldur d%d, [x%d, #%d]", scales, weights, q4KPackedAt)
	if four == 0 {
		n.And(mins, scales, sixBits)
	} else {
		high := n.Vec()
		n.Neon("ldr s%d, [x%d, #%d]", mins, weights, q4KPackedAt+8)
		n.Neon("ushr v%d.8b, v%d.8b, #4", high, mins)
		n.Neon("zip1 v%d.2s, v%d.2s, v%d.2s", mins, mins, high)
		n.Neon("ushr v%d.8b, v%d.8b, #6", high, scales)
		n.Neon("sli v%d.8b, v%d.8b, #4", mins, high)
		n.Free(high)
	}
	n.Neon("uxtl v%d.8h, v%d.8b", mins, mins)
	n.Neon("uxtl v%d.4s, v%d.4h", scales, mins)
	n.Neon("uxtl2 v%d.4s, v%d.8h", mins, mins)
	n.IntToFloat(scales, scales)
	n.IntToFloat(mins, mins)
	return scales, mins
}
