package main

import "github.com/kernelfarm/kernelfarm/kernels/cpu/gen/vec"

// prefetchBytes ahead of each stream covers the latency of memory.
const prefetchBytes = 1024

// streamsFor is as many rows of B as the registers have accumulators for.
func streamsFor(f *vec.Func, rows int) int {
	if f.Registers < 32 && rows > 2 {
		return 2
	}
	return 4
}

// dotRows keeps vectors along k, so that B is read once, as it lies.
func dotRows(f *vec.Func, e vec.Element, rows int) {
	c, count, apart, cRow := f.Arg("c"), f.Arg("count"), f.Arg("apart"), f.ByteArg("n", vec.F32)
	a, remaining := f.Int(), f.ByteArg("k", e)
	f.MulInt(remaining, apart)
	f.ShiftInt(apart, 2)
	streams := []vec.Int{f.Arg("b")}
	for i := 1; i < streamsFor(f, rows); i++ {
		streams = append(streams, f.CopyInt(streams[i-1]))
		f.AddInt(streams[i], remaining)
	}
	f.Repeat(count, func() {
		sums := grid(f, rows, len(streams))
		f.ReloadArg(a, "a")
		f.ReloadArg(remaining, "k")
		f.Steps(remaining, lineLen, func() {
			multiplyLine(f, e, sums, a, streams)
			f.AddConst(a, 4*rows*lineLen)
		})
		f.Unless(remaining, vec.Equal, 0, func() {
			// The last line ends where the row does; packed A has zeros where it overlaps the one before.
			f.AddConst(remaining, -lineLen)
			f.ShiftInt(remaining, e.Bytes/2)
			for _, b := range streams {
				f.AddInt(b, remaining)
			}
			multiplyLine(f, e, sums, a, streams)
		})
		storeSums(f, sums, c, cRow, apart)
		f.AddConst(c, 4)
	})
}

// multiplyLine adds one line of every stream to the sums, and moves the streams on.
func multiplyLine(f *vec.Func, e vec.Element, sums [][]vec.Vec, a vec.Int, streams []vec.Int) {
	weights, activation := f.Vecs(len(streams)), f.Vec()
	for offset := 0; offset < lineLen; offset += f.Lanes {
		for j, b := range streams {
			e.Load(f, weights[j], vec.At(b, offset*e.Bytes))
		}
		for i, row := range sums {
			f.Load(activation, vec.At(a, 4*(i*lineLen+offset)))
			for j, sum := range row {
				f.MulAdd(sum, activation, weights[j])
			}
		}
	}
	for _, b := range streams {
		f.Prefetch(vec.At(b, prefetchBytes))
		f.AddConst(b, lineLen*e.Bytes)
	}
	f.Free(append(weights, activation)...)
}

func storeSums(f *vec.Func, sums [][]vec.Vec, c, cRow, apart vec.Int) {
	rowStart, element := f.CopyInt(c), f.Int()
	for _, row := range sums {
		f.MoveInt(element, rowStart)
		for _, sum := range row {
			f.SumLanes(sum)
			f.StoreScalar(vec.At(element, 0), sum)
			f.AddInt(element, apart)
		}
		f.AddInt(rowStart, cRow)
		f.Free(row...)
	}
	f.FreeInt(rowStart, element)
}
