package tensor

import (
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

func TestInputsAreNormalAndFollowOnlyTheSeed(t *testing.T) {
	const n = 2*pieceLen + 3
	generate := func(seed int64, dtype DType) (a, b []float64) {
		var set Set
		first, second := set.Input("a", dtype, 2, n), set.Input("b", dtype, 2, n)
		require.NoError(t, set.Allocate(seed, Guarded))
		a, b = make([]float64, n), make([]float64, n)
		first.Read(a, 0)
		second.Read(b, 0)
		require.NoError(t, set.Free())
		return a, b
	}
	for _, dtype := range []DType{F32, F16} {
		a, b := generate(1, dtype)
		var sum, squares, products float64
		for i, x := range a {
			sum, squares, products = sum+x, squares+x*x, products+x*b[i]
		}
		require.InDelta(t, 0, sum/n, 0.02)
		require.InDelta(t, 2, math.Sqrt(squares/n), 0.02)
		require.InDelta(t, 0, products/n, 0.04, "tensors are independent")
		require.False(t, slices.Equal(a[:16], a[pieceLen:][:16]))

		before := runtime.GOMAXPROCS(1)
		again, _ := generate(1, dtype)
		runtime.GOMAXPROCS(before)
		other, _ := generate(2, dtype)
		require.True(t, slices.Equal(a, again))
		require.False(t, slices.Equal(a[:16], other[:16]))
	}
}

func TestStateIsPoisonedOnlyWhereItIsWritten(t *testing.T) {
	var set Set
	cache := set.State("cache", F16, 1, []Span{{4, 2}}, 2, 3)
	require.NoError(t, set.Allocate(1, Guarded))
	require.EqualError(t, set.CheckWrites(), "cache[1 1] was never written")
	copy(cache.F16()[4:], cache.F16()[:2])
	require.NoError(t, set.CheckWrites())
	require.NoError(t, set.Free())
}

func TestOverrunThatPassesAGuardThroughArithmeticIsSeen(t *testing.T) {
	for from := range 2 {
		var set Set
		set.Input("x", F32, 1, 3)
		y := set.Output("y", F32, 3)
		require.NoError(t, set.Allocate(1, Guarded))
		unsafe.Slice(&y.F32()[0], 4)[3] = 3 * unsafe.Slice(&set.All()[from].F32()[0], 4)[3]
		require.ErrorContains(t, set.CheckWrites(), "past the end of y")
		require.NoError(t, set.Free())
	}
}

var sink byte

func TestFlushPlacementFaultsOnAStrayRead(t *testing.T) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	for placement, offset := range map[Placement]int{FlushEnd: 12, FlushStart: -1} {
		var set Set
		x := set.Input("x", F32, 1, 3)
		require.NoError(t, set.Allocate(1, placement))
		require.Panics(t, func() { sink = *(*byte)(unsafe.Add(unsafe.Pointer(&x.Bytes()[0]), offset)) })
		require.NoError(t, set.Free())
	}
}
