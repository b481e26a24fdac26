// Command ceilings generates the routines that measure a CPU's limits.
package main

import (
	"math"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"
)

//go:generate go run -C .. ./ceilings

func main() {
	vec.Main(vec.Output{Dir: "ceilings", Name: "ceilings", Emit: func(file *vec.File) {
		file.Func("chains", "func(y, x *float32, n, steps int, factor, addend float32)",
			"applies x ← x·factor + addend to n elements, steps times over.", chains)
		file.Func("sumStreams", "func(sums, x *float32, strideBytes, n int)",
			"sums n elements of each of four rows.", sumStreams)
	}})
}

// chains keeps three quarters of the registers in flight, more than the FMA units' latency times their number.
func chains(f *vec.Func) {
	y, x, n, steps := f.Arg("y"), f.Arg("x"), f.Arg("n"), f.Int()
	factor, addend := f.Vec(), f.Vec()
	f.BroadcastArg(factor, "factor")
	f.BroadcastArg(addend, "addend")
	values := f.Vecs(f.Registers * 3 / 4)
	f.Steps(n, len(values)*f.Lanes, func() {
		for i, v := range values {
			f.Load(v, vec.At(x, i*f.Bytes()))
		}
		f.ReloadArg(steps, "steps")
		if f.Target == vec.NEON {
			accumulatingSteps(f, values, steps, factor, addend)
		} else {
			f.Repeat(steps, func() {
				for _, v := range values {
					f.Horner(v, factor, addend)
				}
			})
		}
		for i, v := range values {
			f.Store(vec.At(y, i*f.Bytes()), v)
		}
		f.AddConst(x, len(values)*f.Bytes())
		f.AddConst(y, len(values)*f.Bytes())
	})
}

// accumulatingSteps suits NEON, whose FMA can only add to its destination, so that each
// step as written would need a move too. Measured from the fixed point addend/(1−factor),
// a step is u ← −(u + u·(−factor−1)). That constant is exact for a factor near −1, and the signs wait for the end.
func accumulatingSteps(f *vec.Func, values []vec.Vec, steps vec.Int, factor, addend vec.Vec) {
	one, fixedPoint, change := f.Const(1), f.Vec(), f.Vec()
	f.Sub(fixedPoint, one, factor)
	f.Div(fixedPoint, addend, fixedPoint)
	f.Zero(change)
	f.Sub(change, change, factor)
	f.Sub(change, change, one)
	for _, v := range values {
		f.Sub(v, v, fixedPoint)
	}
	f.Repeat(steps, func() {
		for _, v := range values {
			f.MulAdd(v, v, change)
		}
	})
	sign := one
	f.ReloadArg(steps, "steps")
	f.ShiftInt(steps, 63)
	f.Unless(steps, vec.Equal, 0, func() { f.ConstBits(sign, math.Float32bits(-1)) })
	for _, v := range values {
		f.Horner(v, sign, fixedPoint)
	}
	f.Free(sign, fixedPoint, change)
}

// sumStreams reads several rows at once, because one stream keeps too few cache misses in flight.
func sumStreams(f *vec.Func) {
	const streams, stepLen = 4, 32
	sums, n, stride := f.Arg("sums"), f.Arg("n"), f.Arg("strideBytes")
	rows := []vec.Int{f.Arg("x")}
	for i := 1; i < streams; i++ {
		rows = append(rows, f.CopyInt(rows[i-1]))
		f.AddInt(rows[i], stride)
	}
	totals, loaded := f.Vecs(2*streams), f.Vec()
	for _, total := range totals {
		f.Zero(total)
	}
	f.Steps(n, stepLen, func() {
		for i, row := range rows {
			for j := range stepLen / f.Lanes {
				f.Load(loaded, vec.At(row, j*f.Bytes()))
				f.Add(totals[2*i+j%2], totals[2*i+j%2], loaded)
			}
			f.AddConst(row, 4*stepLen)
		}
	})
	for i := range rows {
		f.Add(loaded, totals[2*i], totals[2*i+1])
		f.SumLanes(loaded)
		f.StoreScalar(vec.At(sums, 4*i), loaded)
	}
}
