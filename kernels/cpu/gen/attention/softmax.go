package main

import (
	"math"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"
)

func emitSoftmax(file *vec.File) {
	file.Func("mask", "func(scores *float32, stride, rows int, limits *float32)", "is portable.mask in assembly.", mask)
	file.Func("softmaxStep", "func(scores *float32, rows int, state, out *float32, outRows int)", "is portable.softmaxStep in assembly.", softmaxStep)
	file.Func("softmaxEnd", "func(state *float32)", "is portable.softmaxEnd in assembly.", softmaxEnd)
	file.Func("softmaxGradient", "func(scores, dScores *float32, stride, rows int, state *float32)", "is portable.softmaxGradient in assembly.", softmaxGradient)
}

func mask(f *vec.Func) {
	scores, stride, rows, limits := f.Arg("scores"), strideArg(f, "stride", 4), f.Arg("rows"), f.Arg("limits")
	x, limit := f.Vec(), f.Vec()
	f.Repeat(rows, func() {
		for offset := 0; offset < panelBytes(f.Target); offset += f.Bytes() {
			f.Load(x, vec.At(scores, offset))
			f.Load(limit, vec.At(limits, offset))
			f.Min(x, x, limit)
			f.Store(vec.At(scores, offset), x)
		}
		f.AddInt(scores, stride)
		f.AddConst(limits, -4)
	})
}

// eachVector runs body once for each vector across a panel, moving the pointers along.
func eachVector(f *vec.Func, pointers []vec.Int, body func()) {
	count := f.Int()
	f.SetInt(count, panelVectors(f.Target))
	f.Repeat(count, func() {
		body()
		for _, pointer := range pointers {
			f.AddConst(pointer, f.Bytes())
		}
	})
	f.FreeInt(count)
}

// downPanel calls body with the addresses of one vector in each of several rows, until the rows argument is used up.
func downPanel(f *vec.Func, top vec.Int, rowsArg string, together int, body func(at []vec.Mem)) {
	row, rows := f.CopyInt(top), f.Arg(rowsArg)
	for _, n := range []int{together, 1} {
		f.Steps(rows, n, func() {
			at := make([]vec.Mem, n)
			for i := range at {
				at[i] = vec.At(row, i*panelBytes(f.Target))
			}
			body(at)
			f.AddConst(row, n*panelBytes(f.Target))
		})
	}
	f.FreeInt(row, rows)
}

// exp2Together is how many values exp2Writer has registers for.
func exp2Together(t vec.Target) int { return t.Registers / 8 }

func softmaxStep(f *vec.Func) {
	scores, state, out := f.Arg("scores"), f.Arg("state"), f.Arg("out")
	largestAt, totalAt := vec.At(state, 0), vec.At(state, panelBytes(f.Target))
	exp2, largest, total := newExp2(f), f.Vec(), f.Vec()
	eachVector(f, []vec.Int{scores, state, out}, func() {
		f.Load(largest, largestAt)
		raiseToLargest(f, largest, scores)

		f.Zero(total)
		downPanel(f, scores, "rows", exp2Together(f.Target), func(at []vec.Mem) {
			xs := f.Vecs(len(at))
			for i, x := range xs {
				f.Load(x, at[i])
				f.Sub(x, x, largest)
			}
			exp2.apply(xs...)
			for i, x := range xs {
				f.Store(at[i], x)
				f.Add(total, total, x)
			}
			f.Free(xs...)
		})

		shrink, x := f.Vec(), f.Vec()
		f.Load(shrink, largestAt)
		f.Sub(shrink, shrink, largest)
		exp2.apply(shrink)
		f.Load(x, totalAt)
		f.MulAdd(total, x, shrink)
		f.Store(largestAt, largest)
		f.Store(totalAt, total)
		downPanel(f, out, "outRows", 4, func(at []vec.Mem) {
			for _, address := range at {
				f.Load(x, address)
				f.Mul(x, x, shrink)
				f.Store(address, x)
			}
		})
		f.Free(shrink, x)
	})
}

func raiseToLargest(f *vec.Func, largest vec.Vec, scores vec.Int) {
	partial, x := f.Vecs(4), f.Vec()
	for _, v := range partial {
		f.Move(v, largest)
	}
	downPanel(f, scores, "rows", 8, func(at []vec.Mem) {
		for i, address := range at {
			f.Load(x, address)
			f.Max(partial[i%4], partial[i%4], x)
		}
	})
	for _, v := range partial {
		f.Max(largest, largest, v)
	}
	f.Free(append(partial, x)...)
}

func softmaxEnd(f *vec.Func) {
	state := f.Arg("state")
	largestAt, totalAt := vec.At(state, 0), vec.At(state, panelBytes(f.Target))
	one, ln2, x, total := f.Const(1), f.Const(math.Ln2), f.Vec(), f.Vec()
	eachVector(f, []vec.Int{state}, func() {
		f.Load(total, totalAt)
		f.Div(x, one, total)
		f.Store(totalAt, x)
		f.Load(x, largestAt)
		addLog2(f, x, total)
		f.Mul(x, x, ln2)
		f.Store(largestAt, x)
	})
}

func softmaxGradient(f *vec.Func) {
	scores, dScores, state, stride := f.Arg("scores"), f.Arg("dScores"), f.Arg("state"), strideArg(f, "stride", 4)
	exp2, logSum, rowSum := newExp2(f), f.Vec(), f.Vec()
	eachVector(f, []vec.Int{scores, dScores, state}, func() {
		f.Load(logSum, vec.At(state, 0))
		f.Load(rowSum, vec.At(state, panelBytes(f.Target)))
		read, write, dWrite, rows := f.CopyInt(scores), f.CopyInt(scores), f.CopyInt(dScores), f.Arg("rows")
		for _, n := range []int{exp2Together(f.Target), 1} {
			f.Steps(rows, n, func() {
				weights := f.Vecs(n)
				for _, x := range weights {
					f.Load(x, vec.At(read, 0))
					f.Sub(x, x, logSum)
					f.AddInt(read, stride)
				}
				exp2.apply(weights...)
				d := f.Vec()
				for _, weight := range weights {
					f.Load(d, vec.At(dWrite, 0))
					f.Sub(d, d, rowSum)
					f.Mul(d, d, weight)
					f.Store(vec.At(write, 0), weight)
					f.Store(vec.At(dWrite, 0), d)
					f.AddInt(write, stride)
					f.AddInt(dWrite, stride)
				}
				f.Free(append(weights, d)...)
			})
		}
		f.FreeInt(read, write, dWrite, rows)
	})
}
