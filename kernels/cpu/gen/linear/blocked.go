package main

import "github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"

// tileVectors is the width of a tile: with tileRows, three quarters of the registers.
func tileVectors(f *vec.Func) int { return f.Registers / 8 }

func tileBytes(f *vec.Func) int { return tileVectors(f) * f.Bytes() }

// packTile transposes a square of Lanes rows at a time, for a depth rounded up to whole vectors.
func packTile(f *vec.Func, e vec.Element) {
	packed, b, bRow := f.Arg("packed"), f.Arg("b"), f.ByteArg("k", e)
	groups, remaining, from, to, row, group := f.Int(), f.Int(), f.Int(), f.Int(), f.Int(), f.Int()
	f.SetInt(group, f.Lanes)
	f.MulInt(group, bRow)
	f.SetInt(groups, tileVectors(f))
	f.Repeat(groups, func() {
		f.ReloadArg(remaining, "depth")
		f.AddConst(remaining, f.Lanes-1)
		f.MoveInt(from, b)
		f.MoveInt(to, packed)
		f.Steps(remaining, f.Lanes, func() {
			square := f.Vecs(f.Lanes)
			f.MoveInt(row, from)
			for _, v := range square {
				e.Load(f, v, vec.At(row, 0))
				f.AddInt(row, bRow)
			}
			square = f.Transpose(square)
			for i, v := range square {
				f.Store(vec.At(to, i*tileBytes(f)), v)
			}
			f.Free(square...)
			f.AddConst(from, f.Lanes*e.Bytes)
			f.AddConst(to, f.Lanes*tileBytes(f))
		})
		f.AddInt(b, group)
		f.AddConst(packed, f.Bytes())
	})
}

// multiplyPanel keeps one tile of C in registers while it runs down the depth.
func multiplyPanel(f *vec.Func) {
	const unroll = 4
	c, b, tiles, cRow, accumulate := f.Arg("c"), f.Arg("b"), f.Arg("tiles"), f.ByteArg("n", vec.F32), f.Arg("accumulate")
	a, remaining, ahead := f.Int(), f.Int(), f.OpenLookahead()
	f.Repeat(tiles, func() {
		sums := grid(f, tileRows, tileVectors(f))
		f.ReloadArg(a, "a")
		f.ReloadArg(remaining, "depth")
		f.Steps(remaining, unroll, func() {
			ahead.Step()
			addOuterProducts(f, sums, a, b, unroll)
		})
		f.Steps(remaining, 1, func() { addOuterProducts(f, sums, a, b, 1) })
		f.Unless(accumulate, vec.Equal, 0, func() {
			earlier := f.Vec()
			eachVector(f, sums, c, cRow, func(sum vec.Vec, at vec.Mem) {
				f.Load(earlier, at)
				f.Add(sum, sum, earlier)
			})
			f.Free(earlier)
		})
		eachVector(f, sums, c, cRow, func(sum vec.Vec, at vec.Mem) {
			f.Store(at, sum)
			f.Free(sum)
		})
		f.AddConst(c, tileBytes(f))
	})
	ahead.Close()
}

func addOuterProducts(f *vec.Func, sums [][]vec.Vec, a, b vec.Int, steps int) {
	weights, activations := f.Vecs(tileVectors(f)), f.Vecs(2)
	for step := range steps {
		for j, w := range weights {
			f.Load(w, vec.At(b, step*tileBytes(f)+j*f.Bytes()))
		}
		for i, row := range sums {
			// A step of AVX-512 takes four lines, more than the CPU fetches ahead by itself.
			if f.Target == vec.AVX512 && i < len(weights) {
				f.Prefetch(vec.At(b, (step+2)*tileBytes(f)+i*f.Bytes()))
			}
			activation := activations[i%len(activations)]
			f.LoadScalar(activation, vec.At(a, 4*(i*panelStride+step)))
			for j, sum := range row {
				f.MulAddScalar(sum, weights[j], activation)
			}
		}
	}
	f.AddConst(a, 4*steps)
	f.AddConst(b, steps*tileBytes(f))
	f.Free(append(weights, activations...)...)
}

func eachVector(f *vec.Func, sums [][]vec.Vec, c, cRow vec.Int, body func(sum vec.Vec, at vec.Mem)) {
	row := f.CopyInt(c)
	for i := range sums {
		if i > 0 {
			f.AddInt(row, cRow)
		}
		for j, sum := range sums[i] {
			body(sum, vec.At(row, j*f.Bytes()))
		}
	}
	f.FreeInt(row)
}
