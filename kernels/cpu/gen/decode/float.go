package main

import (
	"math"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"
)

// chunkLen is package decode's: the distance between two heads' scores.
const chunkLen = 128

// elementwise loads a vector of each input, and stores what body returns to output, for n elements.
func elementwise(f *vec.Func, output string, inputs []string, body func(loaded []vec.Vec) vec.Vec) {
	n, loaded := f.Arg("n"), f.Vecs(len(inputs))
	pointers := []vec.Int{f.Arg(output)}
	for _, name := range inputs {
		pointers = append(pointers, f.Arg(name))
	}
	f.Steps(n, f.Lanes, func() {
		for i, v := range loaded {
			f.Load(v, vec.At(pointers[1+i], 0))
		}
		f.Store(vec.At(pointers[0], 0), body(loaded))
		advance(f, f.Bytes(), pointers...)
	})
}

func advance(f *vec.Func, bytes int, pointers ...vec.Int) {
	for _, p := range pointers {
		f.AddConst(p, bytes)
	}
}

func floatArg(f *vec.Func, name string) vec.Vec {
	v := f.Vec()
	f.BroadcastArg(v, name)
	return v
}

func add(f *vec.Func) {
	elementwise(f, "sum", []string{"a", "b"}, func(v []vec.Vec) vec.Vec {
		f.Add(v[0], v[0], v[1])
		return v[0]
	})
}

func scaleByWeights(f *vec.Func) {
	factor := floatArg(f, "factor")
	elementwise(f, "y", []string{"x", "weights"}, func(v []vec.Vec) vec.Vec {
		f.Mul(v[0], v[0], factor)
		f.MulAdd(v[0], v[0], v[1])
		return v[0]
	})
}

// geglu uses (1 + tanh u)/2 = 1/(1 + exp(−2u)).
func geglu(f *vec.Func) {
	linear := -2 * math.Sqrt(2/math.Pi)
	one, linearTerm, cubicTerm, divisor := f.Const(1), f.Const(float32(linear)), f.Const(float32(linear*0.044715)), f.Vec()
	elementwise(f, "gate", []string{"gate", "up"}, func(v []vec.Vec) vec.Vec {
		gate, up := v[0], v[1]
		f.Mul(divisor, gate, gate)
		f.Horner(divisor, cubicTerm, linearTerm)
		f.Mul(divisor, divisor, gate)
		exp(f, divisor)
		f.Add(divisor, divisor, one)
		f.Mul(gate, gate, up)
		f.Div(gate, gate, divisor)
		return gate
	})
}

func exponentiate(f *vec.Func) {
	factor, addend := floatArg(f, "factor"), floatArg(f, "addend")
	elementwise(f, "x", []string{"x"}, func(v []vec.Vec) vec.Vec {
		f.Horner(v[0], factor, addend)
		exp(f, v[0])
		return v[0]
	})
}

// exp replaces x, clamped to where the result is a normal f32, with 2ⁿ·exp(x − n·ln 2).
func exp(f *vec.Func, x vec.Vec) {
	const limit, roundingBias, ln2High = 60, 3 << 22, 0.693359375
	constant, biased, series := f.Vec(), f.Const(roundingBias), f.Vec()
	with := func(value float32) vec.Vec {
		f.ConstBits(constant, math.Float32bits(value))
		return constant
	}
	f.Min(x, x, with(limit))
	f.Max(x, x, with(-limit))
	f.MulAdd(biased, x, with(math.Log2E))
	f.Sub(series, biased, with(roundingBias))
	f.MulAdd(x, series, with(-ln2High))
	f.MulAdd(x, series, with(ln2High-math.Ln2))
	f.Move(series, with(1.0/720))
	for _, coefficient := range []float32{1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1, 1} {
		f.Horner(series, x, with(coefficient))
	}
	f.ShiftLeft(biased, biased, 23)
	f.AddLanes(x, series, biased)
	f.Free(constant, biased, series)
}

// cachePrefetchBytes is a few rows of a KV cache.
const cachePrefetchBytes = 2048

// alongRow calls body for each vector of n elements, with i counting up to unroll, and moves the pointers past them.
// It prefetches along the first of them.
func alongRow(f *vec.Func, unroll int, pointers []vec.Int, body func(i int)) {
	remaining := f.Arg("n")
	for _, vectors := range []int{unroll, 1} {
		f.Steps(remaining, vectors*f.Lanes, func() {
			for i := range vectors {
				if i*f.Bytes()%lineBytes == 0 {
					f.Prefetch(vec.At(pointers[0], cachePrefetchBytes+i*f.Bytes()))
				}
				body(i)
			}
			advance(f, vectors*f.Bytes(), pointers...)
		})
	}
	f.FreeInt(remaining)
}

// rowsThenHeads passes each row of the cache to all heads while it is in the first-level cache.
// body gets the head's score for that row, and must move along past the row.
func rowsThenHeads(f *vec.Func, cache, scores string, startRow func(), body func(along, score vec.Int)) {
	row, rowScores, rows := f.Arg(cache), f.Arg(scores), f.Arg("rows")
	heads, along, score := f.Int(), f.Int(), f.Int()
	f.Repeat(rows, func() {
		f.ReloadArg(heads, "heads")
		f.MoveInt(score, rowScores)
		startRow()
		f.Repeat(heads, func() {
			f.MoveInt(along, row)
			body(along, score)
			f.AddConst(score, 4*chunkLen)
		})
		f.MoveInt(row, along)
		f.AddConst(rowScores, 4)
	})
}

func dotRows(f *vec.Func) {
	query, sums, q, k := f.Int(), f.Vecs(4), f.Vec(), f.Vec()
	rowsThenHeads(f, "keys", "scores", func() { f.ReloadArg(query, "queries") }, func(key, score vec.Int) {
		for _, sum := range sums {
			f.Zero(sum)
		}
		alongRow(f, len(sums), []vec.Int{key, query}, func(i int) {
			f.Load(q, vec.At(query, i*f.Bytes()))
			f.Load(k, vec.At(key, i*f.Bytes()))
			f.MulAdd(sums[i], q, k)
		})
		f.Add(sums[0], sums[0], sums[1])
		f.Add(sums[2], sums[2], sums[3])
		f.Add(sums[0], sums[0], sums[2])
		f.SumLanes(sums[0])
		f.StoreScalar(vec.At(score, 0), sums[0])
	})
}

func addRows(f *vec.Func) {
	headSums, sums, apart := f.Int(), f.Int(), f.Arg("sumsApart")
	f.ShiftInt(apart, 2)
	weight, sum, v := f.Vec(), f.Vec(), f.Vec()
	rowsThenHeads(f, "values", "weights", func() { f.ReloadArg(headSums, "sums") }, func(value, score vec.Int) {
		f.LoadScalar(weight, vec.At(score, 0))
		f.MoveInt(sums, headSums)
		alongRow(f, 4, []vec.Int{value, sums}, func(i int) {
			f.Load(sum, vec.At(sums, i*f.Bytes()))
			f.Load(v, vec.At(value, i*f.Bytes()))
			f.MulAddScalar(sum, v, weight)
			f.Store(vec.At(sums, i*f.Bytes()), sum)
		})
		f.AddInt(headSums, apart)
	})
}
