package vec

import "math"

// exp2Series is the minimax fit to 2^r on [−½, ½], highest power first, with its last term held at 1 so that 2⁰ is exact.
var exp2Series = []float32{0.00132647274, 0.00967151297, 0.0555073375, 0.240222421, 0.693146978, 1}

const (
	exponentBias = 127
	mantissaBits = 23
	// Adding rounder leaves a small number's nearest integer, with the bias, in the low bits.
	rounder = 1.5*(1<<mantissaBits) + exponentBias
)

// Exp2 writes 2^x, to within 2.5e-7 of itself.
type Exp2 struct {
	f              *Func
	series         []Vec
	least, rounder Vec
}

// NewExp2 puts the constants in eight registers, for the rest of the routine.
func (f *Func) NewExp2() Exp2 {
	e := Exp2{f: f, least: f.Const(-exponentBias), rounder: f.Const(rounder)}
	for _, term := range exp2Series {
		e.series = append(e.series, f.Const(term))
	}
	return e
}

// Apply replaces each x, which is below 127, with 2^x. From −127 down, −∞
// included, that is exactly 0. It needs two free registers for each x.
func (e Exp2) Apply(xs ...Vec) {
	f := e.f
	powers, sums := f.Vecs(len(xs)), f.Vecs(len(xs))
	// Step by step across all the values, so that independent instructions lie together.
	each := func(step func(x, power, sum Vec)) {
		for i, x := range xs {
			step(x, powers[i], sums[i])
		}
	}
	each(func(x, _, _ Vec) { f.Max(x, x, e.least) })
	each(func(x, power, _ Vec) { f.Add(power, x, e.rounder) })
	each(func(_, power, whole Vec) { f.Sub(whole, power, e.rounder) })
	each(func(x, _, whole Vec) { f.Sub(x, x, whole) })
	each(func(_, power, _ Vec) { f.ShiftLeft(power, power, mantissaBits) })
	each(func(_, _, sum Vec) { f.Move(sum, e.series[0]) })
	for _, term := range e.series[1:] {
		each(func(x, _, sum Vec) { f.Horner(sum, x, term) })
	}
	each(func(x, power, sum Vec) { f.Mul(x, sum, power) })
	f.Free(append(powers, sums...)...)
}

// AddLog2 adds log₂ x to sum, for a positive and normal x, which it spoils.
func (f *Func) AddLog2(sum, x Vec) {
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
