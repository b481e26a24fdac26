package main

import (
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"
)

func emitSoftmax(file *vec.File) {
	file.Func("mask", "func(scores *float32, rows int, limits *float32)", "is portable.mask in assembly.", mask)
	file.Func("softmaxStep", "func(scores *float32, rows int, state, out *float32, outRows int)", "is portable.softmaxStep in assembly.", softmaxStep)
	file.Func("softmaxAcross", "func(scores *float32, stride, panels int, state, out *float32, outPanels int)",
		"is portable.softmaxAcross in assembly.", softmaxAcross)
	file.Func("softmaxEnd", "func(state *float32)", "is portable.softmaxEnd in assembly.", softmaxEnd)
	file.Func("softmaxGradient", "func(scores, dScores *float32, rows int, state *float32)", "is portable.softmaxGradient in assembly.", softmaxGradient)
}

func mask(f *vec.Func) {
	scores, rows, limits := f.Arg("scores"), f.Arg("rows"), f.Arg("limits")
	x, limit := f.Vec(), f.Vec()
	f.Repeat(rows, func() {
		for offset := 0; offset < panelBytes(f.Target); offset += f.Bytes() {
			f.Load(x, vec.At(scores, offset))
			f.Load(limit, vec.At(limits, offset))
			f.Min(x, x, limit)
			f.Store(vec.At(scores, offset), x)
		}
		f.AddConst(scores, panelBytes(f.Target))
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

// downPanels moves down one vector's width of some panels until the rows argument
// is used up. It calls body with the pointers, and the offsets from them of a few rows.
func downPanels(f *vec.Func, tops []vec.Int, rowsArg string, together int, body func(at []vec.Int, offsets []int)) {
	rows, pointers := f.Arg(rowsArg), make([]vec.Int, len(tops))
	for i, top := range tops {
		pointers[i] = f.CopyInt(top)
	}
	for _, n := range []int{together, 1} {
		f.Steps(rows, n, func() {
			offsets := make([]int, n)
			for i := range offsets {
				offsets[i] = i * panelBytes(f.Target)
			}
			body(pointers, offsets)
			for _, pointer := range pointers {
				f.AddConst(pointer, n*panelBytes(f.Target))
			}
		})
	}
	f.FreeInt(append(pointers, rows)...)
}

// weigh calls use with 2^(logit − reference) for the logits at each offset from a pointer.
func weigh(f *vec.Func, exp2 vec.Exp2, logits vec.Int, offsets []int, reference vec.Vec, use func(offset int, weight vec.Vec)) {
	for group := range slices.Chunk(offsets, exp2Together(f.Target)) {
		xs := f.Vecs(len(group))
		for i, x := range xs {
			f.Load(x, vec.At(logits, group[i]))
			f.Sub(x, x, reference)
		}
		exp2.Apply(xs...)
		for i, x := range xs {
			f.Store(vec.At(logits, group[i]), x)
			use(group[i], x)
		}
		f.Free(xs...)
	}
}

// exp2Together is how many values Exp2 has registers for.
func exp2Together(t vec.Target) int { return t.Registers / 8 }

func softmaxStep(f *vec.Func) {
	scores, state, out := f.Arg("scores"), f.Arg("state"), f.Arg("out")
	largestAt, totalAt := vec.At(state, 0), vec.At(state, panelBytes(f.Target))
	exp2, largest, total := f.NewExp2(), f.Vec(), f.Vec()
	eachVector(f, []vec.Int{scores, state, out}, func() {
		f.Load(largest, largestAt)
		raiseToLargest(f, largest, scores)

		f.Zero(total)
		downPanels(f, []vec.Int{scores}, "rows", 8, func(at []vec.Int, offsets []int) {
			weigh(f, exp2, at[0], offsets, largest, func(_ int, weight vec.Vec) { f.Add(total, total, weight) })
		})

		shrink, x := f.Vec(), f.Vec()
		f.Load(shrink, largestAt)
		f.Sub(shrink, shrink, largest)
		exp2.Apply(shrink)
		f.Load(x, totalAt)
		f.MulAdd(total, x, shrink)
		f.Store(largestAt, largest)
		f.Store(totalAt, total)
		downPanels(f, []vec.Int{out}, "outRows", 8, func(at []vec.Int, offsets []int) {
			for _, offset := range offsets {
				f.Load(x, vec.At(at[0], offset))
				f.Mul(x, x, shrink)
				f.Store(vec.At(at[0], offset), x)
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
	downPanels(f, []vec.Int{scores}, "rows", 16, func(at []vec.Int, offsets []int) {
		for i, offset := range offsets {
			f.Load(x, vec.At(at[0], offset))
			f.Max(partial[i%4], partial[i%4], x)
		}
	})
	for _, v := range partial {
		f.Max(largest, largest, v)
	}
	f.Free(append(partial, x)...)
}

func softmaxAcross(f *vec.Func) {
	state, stride := f.Arg("state"), f.ByteArg("stride", vec.F32)
	exp2, largest, shrink, x := f.NewExp2(), f.Vec(), f.Vec(), f.Vec()
	var offsets []int
	for i := range panelVectors(f.Target) {
		offsets = append(offsets, i*f.Bytes())
	}
	across := func(pointerArg, countArg string, body func(row vec.Int)) {
		row, count := f.Arg(pointerArg), f.Arg(countArg)
		f.Repeat(count, func() {
			body(row)
			f.AddInt(row, stride)
		})
		f.FreeInt(row, count)
	}
	rescale := func(row vec.Int, first int) {
		for _, offset := range offsets {
			f.Load(x, vec.At(row, first+offset))
			f.Mul(x, x, shrink)
			f.Store(vec.At(row, first+offset), x)
		}
	}

	f.Broadcast(shrink, vec.At(state, 0))
	f.Move(largest, shrink)
	across("scores", "panels", func(row vec.Int) {
		for _, offset := range offsets {
			f.Load(x, vec.At(row, offset))
			f.Max(largest, largest, x)
		}
	})
	f.Store(vec.At(state, 0), largest)
	for lane := range f.Lanes {
		f.Broadcast(x, vec.At(state, 4*lane))
		f.Max(largest, largest, x)
	}
	for _, offset := range offsets {
		f.Store(vec.At(state, offset), largest)
	}
	f.Sub(shrink, shrink, largest)
	exp2.Apply(shrink)
	rescale(state, panelBytes(f.Target))
	across("out", "outPanels", func(row vec.Int) { rescale(row, 0) })
	f.Free(shrink)
	across("scores", "panels", func(row vec.Int) {
		weigh(f, exp2, row, offsets, largest, func(offset int, weight vec.Vec) {
			total := vec.At(state, panelBytes(f.Target)+offset)
			f.Load(x, total)
			f.Add(x, x, weight)
			f.Store(total, x)
		})
	})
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
		f.AddLog2(x, total)
		f.Mul(x, x, ln2)
		f.Store(largestAt, x)
	})
}

func softmaxGradient(f *vec.Func) {
	scores, dScores, state := f.Arg("scores"), f.Arg("dScores"), f.Arg("state")
	exp2, logSum, rowSum := f.NewExp2(), f.Vec(), f.Vec()
	eachVector(f, []vec.Int{scores, dScores, state}, func() {
		f.Load(logSum, vec.At(state, 0))
		f.Load(rowSum, vec.At(state, panelBytes(f.Target)))
		downPanels(f, []vec.Int{scores, dScores}, "rows", 8, func(at []vec.Int, offsets []int) {
			weigh(f, exp2, at[0], offsets, logSum, func(offset int, weight vec.Vec) {
				d := f.Vec()
				f.Load(d, vec.At(at[1], offset))
				f.Sub(d, d, rowSum)
				f.Mul(d, d, weight)
				f.Store(vec.At(at[1], offset), d)
				f.Free(d)
			})
		})
	})
}
