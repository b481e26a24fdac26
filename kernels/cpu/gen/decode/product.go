package main

import "github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"

// A stretch is 256 elements of a row in 8 groups of 32: one Q4_K block, or eight of Q4_0.
const (
	stretchBytes = 144
	q40Bytes     = 18
	// The fields of a Q4_K block.
	q4KPackedAt, q4KQuantsAt = 4, 16
	// The fields of package decode's stretch of activations.
	scalesAt, totalsAt, activationBytes = 256, 288, 320
)

// activationsAt is where one half of a group's activations lies. Groups g and g+4 are side by side.
func activationsAt(group, half int) int { return group%4*64 + half*32 + group/4*16 }

// format is one target's way to multiply by one block format.
type format struct {
	addStretch addStretch
	// factor is how many times too large the sums come out.
	factor float32
}

// addStretch adds the product of each row's next stretch to the lanes of its sum.
type addStretch func(sums []vec.Vec, rows []vec.Int, x vec.Int)

type addOneStretch func(sum vec.Vec, weights, x vec.Int)

func emitProduct(file *vec.File, name, formatName string, newFormat func(*vec.Func) format) {
	file.Func(name, "func(y0, y1 *float32, rows0, rows1, x *byte, stretches, rowBytes, count, prefetch int)",
		"multiplies two streams of "+formatName+" rows by activations.", func(f *vec.Func) { product(f, newFormat(f)) })
}

func product(f *vec.Func, format format) {
	results, rows := []vec.Int{f.Arg("y0"), f.Arg("y1")}, []vec.Int{f.Arg("rows0"), f.Arg("rows1")}
	count, tailBytes, x, remaining := f.Arg("count"), f.Arg("rowBytes"), f.Int(), f.Int()
	f.ReloadArg(remaining, "stretches")
	f.SetInt(x, stretchBytes)
	f.MulInt(remaining, x)
	f.SubInt(tailBytes, remaining)

	sums, prefetch := f.Vecs(len(rows)), f.Arg("prefetch")
	f.Repeat(count, func() {
		for _, sum := range sums {
			f.Zero(sum)
		}
		f.ReloadArg(x, "x")
		f.ReloadArg(remaining, "stretches")
		f.Repeat(remaining, func() {
			for _, row := range rows {
				for offset := 0; offset < stretchBytes; offset += vec.LineBytes {
					f.Prefetch(vec.At(row, offset).Plus(prefetch, 1))
				}
			}
			format.addStretch(sums, rows, x)
			advance(f, stretchBytes, rows...)
			f.AddConst(x, activationBytes)
		})
		for i, sum := range sums {
			f.SumLanes(sum)
			if format.factor != 1 {
				inverse := f.Const(1 / format.factor)
				f.Mul(sum, sum, inverse)
				f.Free(inverse)
			}
			f.StoreScalar(vec.At(results[i], 0), sum)
			f.AddInt(rows[i], tailBytes)
		}
		advance(f, 4, results...)
	})
}

func prefetch(f *vec.Func) {
	line := f.Arg("first")
	f.Steps(f.Arg("bytes"), vec.LineBytes, func() {
		f.PrefetchFar(vec.At(line, 0))
		f.AddConst(line, vec.LineBytes)
	})
}
