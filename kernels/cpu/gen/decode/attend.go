package main

import "github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"

// chunkLen is package decode's: the distance between two heads' scores.
const chunkLen = 128

// cachePrefetchBytes is a few rows of a KV cache.
const cachePrefetchBytes = 2048

// alongRow calls body for each vector of n elements, with i counting up to unroll, and moves the pointers past them.
// It prefetches along the first of them.
func alongRow(f *vec.Func, unroll int, pointers []vec.Int, body func(i int)) {
	remaining := f.Arg("n")
	for _, vectors := range []int{unroll, 1} {
		f.Steps(remaining, vectors*f.Lanes, func() {
			for i := range vectors {
				if i*f.Bytes()%vec.LineBytes == 0 {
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
