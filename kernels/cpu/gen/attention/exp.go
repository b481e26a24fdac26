package main

import (
	"math"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"
)

// exp2Series is the minimax fit to 2^r on [−½, ½], highest power first, with
// its last term held at 1 so that the largest logit weighs exactly 1.
var exp2Series = []float32{0.00132647274, 0.00967151297, 0.0555073375, 0.240222421, 0.693146978, 1}

const (
	exponentBias = 127
	mantissaBits = 23
	// Adding rounder leaves a small number's nearest integer, with the bias, in the low bits.
	rounder = 1.5*(1<<mantissaBits) + exponentBias
)

// exp2Writer holds the constants of 2^x in registers.
type exp2Writer struct {
	*vec.Func
	series         []vec.Vec
	least, rounder vec.Vec
}

func newExp2(f *vec.Func) exp2Writer {
	e := exp2Writer{Func: f, least: f.Const(-exponentBias), rounder: f.Const(rounder)}
	for _, term := range exp2Series {
		e.series = append(e.series, f.Const(term))
	}
	return e
}

// apply replaces each x, which is below 127, with 2^x. From −127 down, −∞
// included, that is exactly 0. It needs two free registers for each x.
func (e exp2Writer) apply(xs ...vec.Vec) {
	powers, series := e.Vecs(len(xs)), e.Vecs(len(xs))
	// Step by step across all the values, so that independent instructions lie together.
	each := func(step func(x, power, sum vec.Vec)) {
		for i, x := range xs {
			step(x, powers[i], series[i])
		}
	}
	each(func(x, _, _ vec.Vec) { e.Max(x, x, e.least) })
	each(func(x, power, _ vec.Vec) { e.Add(power, x, e.rounder) })
	each(func(_, power, whole vec.Vec) { e.Sub(whole, power, e.rounder) })
	each(func(x, _, whole vec.Vec) { e.Sub(x, x, whole) })
	each(func(_, power, _ vec.Vec) { e.ShiftLeft(power, power, mantissaBits) })
	each(func(_, _, sum vec.Vec) { e.Move(sum, e.series[0]) })
	for _, term := range e.series[1:] {
		each(func(x, _, sum vec.Vec) { e.Horner(sum, x, term) })
	}
	each(func(x, power, sum vec.Vec) { e.Mul(x, sum, power) })
	e.Free(append(powers, series...)...)
}

// addLog2 adds log₂ x to sum, for a positive and normal x, which it spoils.
func addLog2(f *vec.Func, sum, x vec.Vec) {
	// Split x into 2^e · m with m between √½ and √2.
	e, one := f.Const(math.Sqrt2/2), f.Const(1)
	f.SubLanes(e, x, e)
	f.ShiftRight(e, e, mantissaBits)
	z, series, term := f.Vec(), f.Vec(), f.Vec()
	f.ShiftLeft(z, e, mantissaBits)
	f.SubLanes(x, x, z)
	f.IntToFloat(e, e)

	// ln m = 2·(z + z³/3 + z⁵/5 + …), where z = (m−1)/(m+1).
	f.Sub(z, x, one)
	f.Add(x, x, one)
	f.Div(z, z, x)
	f.Mul(x, z, z)
	f.Zero(series)
	for power := 9; power > 0; power -= 2 {
		f.ConstBits(term, math.Float32bits(2*math.Log2E/float32(power)))
		f.Horner(series, x, term)
	}
	f.MulAdd(e, series, z)
	f.Add(sum, sum, e)
	f.Free(e, one, z, series, term)
}
