// Command linear generates the inner loops of matrix products.
package main

import (
	"fmt"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"
)

//go:generate go run -C .. ./linear

// Package linear has the same constants, and says what they are.
const (
	dotRowsMost = 6
	tileRows    = 6
	lineLen     = 16
	panelStride = 512 + lineLen
)

func main() {
	vec.Main(vec.Output{Dir: "linear", Name: "linear", Emit: func(file *vec.File) {
		for _, e := range []vec.Element{vec.F32, vec.F16, vec.BF16} {
			for rows := 1; rows <= dotRowsMost; rows++ {
				file.Func(fmt.Sprint("dotRows", rows, e.Name), "func(c, a *float32, b *byte, n, k, count, apart int)",
					fmt.Sprintf("is dotRows for %d packed rows of A.", rows), func(f *vec.Func) { dotRows(f, e, rows) })
			}
			file.Func("packTile"+e.Name, "func(packed *float32, b *byte, k, depth int)", "transposes one tile's rows of B.",
				func(f *vec.Func) { packTile(f, e) })
			file.Func("widen"+e.Name, "func(dst *float32, src *byte, n int)", "converts to f32.", func(f *vec.Func) { convert(f, vec.F32, e) })
			file.Func("narrow"+e.Name, "func(dst *byte, src *float32, n int)", "converts from f32.", func(f *vec.Func) { convert(f, e, vec.F32) })
		}
		file.Func("multiplyPanel", "func(c, a, b *float32, n, depth, tiles, accumulate int, ahead *uintptr)",
			"multiplies a packed panel of A by packed tiles of B.", multiplyPanel)
	}})
}

// grid returns rows×columns zeroed accumulators.
func grid(f *vec.Func, rows, columns int) [][]vec.Vec {
	sums := make([][]vec.Vec, rows)
	for i := range sums {
		sums[i] = f.Vecs(columns)
		for _, sum := range sums[i] {
			f.Zero(sum)
		}
	}
	return sums
}

func convert(f *vec.Func, to, from vec.Element) {
	dst, src, n, x := f.Arg("dst"), f.Arg("src"), f.Arg("n"), f.Vec()
	for _, vectors := range []int{4, 1} {
		f.Steps(n, vectors*f.Lanes, func() {
			for i := range vectors {
				from.Load(f, x, vec.At(src, i*f.Lanes*from.Bytes))
				to.Store(f, vec.At(dst, i*f.Lanes*to.Bytes), x)
			}
			f.AddConst(src, vectors*f.Lanes*from.Bytes)
			f.AddConst(dst, vectors*f.Lanes*to.Bytes)
		})
	}
}
