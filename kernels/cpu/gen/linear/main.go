// Command linear generates the inner loops of f32 matrix products.
package main

import (
	"fmt"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"
)

//go:generate go run -C .. ./linear

// Package linear has the same constants, and says what they are.
const (
	panelRows  = 6
	lineLen    = 16
	blockDepth = 512
	blockWidth = 256
)

const lineBytes = 4 * lineLen

func main() {
	vec.Main(vec.Output{Dir: "linear", Name: "linear", Emit: func(file *vec.File) {
		for rows := 1; rows <= panelRows; rows++ {
			file.Func(fmt.Sprint("dotRows", rows), "func(c, a, b *float32, n, k, count, apart int)",
				fmt.Sprintf("is dotRows for %d packed rows of A.", rows), func(f *vec.Func) { dotRows(f, rows) })
		}
		file.Func("packTile", "func(packed, b *float32, k, depth int)", "transposes one tile's rows of B.", packTile)
		file.Func("multiplyPanel", "func(c, a, b, nextA *float32, n, k, depth, tiles, accumulate int)",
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

// byteArg loads an argument that counts f32, as bytes.
func byteArg(f *vec.Func, name string) vec.Int {
	r := f.Arg(name)
	f.ShiftInt(r, 2)
	return r
}
