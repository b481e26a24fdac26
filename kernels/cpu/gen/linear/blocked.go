package main

import "github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"

// tileVectors is the width of a tile: with panelRows, three quarters of the registers.
func tileVectors(f *vec.Func) int { return f.Registers / 8 }

func tileBytes(f *vec.Func) int { return tileVectors(f) * f.Bytes() }

// packTile transposes a square of Lanes rows at a time, for a depth rounded up to whole vectors.
func packTile(f *vec.Func) {
	packed, b, bRow := f.Arg("packed"), f.Arg("b"), byteArg(f, "k")
	groups, remaining, from, to, row := f.Int(), f.Int(), f.Int(), f.Int(), f.Int()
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
				f.Load(v, vec.At(row, 0))
				f.AddInt(row, bRow)
			}
			square = f.Transpose(square)
			for i, v := range square {
				f.Store(vec.At(to, i*tileBytes(f)), v)
			}
			f.Free(square...)
			f.AddConst(from, f.Bytes())
			f.AddConst(to, f.Lanes*tileBytes(f))
		})
		f.SetInt(row, f.Lanes)
		f.MulInt(row, bRow)
		f.AddInt(b, row)
		f.AddConst(packed, f.Bytes())
	})
}

// multiplyPanel keeps one tile of C in registers while it runs down the depth.
func multiplyPanel(f *vec.Func) {
	const unroll = 4
	c, b, nextA, tiles := f.Arg("c"), f.Arg("b"), f.Arg("nextA"), f.Arg("tiles")
	cRow, aRow, accumulate := byteArg(f, "n"), byteArg(f, "k"), f.Arg("accumulate")
	a, remaining := f.Int(), f.Int()
	// The tiles of one block share out the prefetching of the next panel.
	nextABytes := tileBytes(f) * blockDepth / blockWidth
	f.Repeat(tiles, func() {
		prefetchRows(f, c, cRow, tileBytes(f), f.Prefetch)
		prefetchRows(f, nextA, aRow, nextABytes, f.PrefetchFar)
		sums := grid(f, panelRows, tileVectors(f))
		f.ReloadArg(a, "a")
		f.ReloadArg(remaining, "depth")
		for _, steps := range []int{unroll, 1} {
			f.Steps(remaining, steps, func() { addOuterProducts(f, sums, a, b, steps) })
		}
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
		f.AddConst(nextA, nextABytes)
	})
}

func addOuterProducts(f *vec.Func, sums [][]vec.Vec, a, b vec.Int, steps int) {
	weights, activations := f.Vecs(tileVectors(f)), f.Vecs(2)
	for step := range steps {
		for j, w := range weights {
			f.Load(w, vec.At(b, step*tileBytes(f)+j*f.Bytes()))
		}
		for i, row := range sums {
			activation := activations[i%len(activations)]
			f.LoadScalar(activation, vec.At(a, 4*(i*blockDepth+step)))
			for j, sum := range row {
				f.MulAddScalar(sum, weights[j], activation)
			}
		}
	}
	f.AddConst(a, 4*steps)
	f.AddConst(b, steps*tileBytes(f))
	f.Free(append(weights, activations...)...)
}

// eachRow calls body with the address of each of panelRows rows.
func eachRow(f *vec.Func, first, stride vec.Int, body func(i int, row vec.Int)) {
	row := f.CopyInt(first)
	for i := range panelRows {
		if i > 0 {
			f.AddInt(row, stride)
		}
		body(i, row)
	}
	f.FreeInt(row)
}

func prefetchRows(f *vec.Func, first, stride vec.Int, bytes int, prefetch func(vec.Mem)) {
	eachRow(f, first, stride, func(_ int, row vec.Int) {
		for offset := 0; offset < bytes; offset += lineBytes {
			prefetch(vec.At(row, offset))
		}
	})
}

func eachVector(f *vec.Func, sums [][]vec.Vec, c, cRow vec.Int, body func(sum vec.Vec, at vec.Mem)) {
	eachRow(f, c, cRow, func(i int, row vec.Int) {
		for j, sum := range sums[i] {
			body(sum, vec.At(row, j*f.Bytes()))
		}
	})
}
