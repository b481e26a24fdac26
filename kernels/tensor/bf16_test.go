package tensor

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBF16RoundsToNearestEven(t *testing.T) {
	for x, want := range map[float32]uint16{
		1: 0x3f80, -2: 0xc000, 1 + 0x1p-8: 0x3f80, 1 + 3*0x1p-8: 0x3f82, 1 + 0x1p-8 + 0x1p-20: 0x3f81, math.MaxFloat32: 0x7f80,
	} {
		require.Equal(t, want, FloatToBF16(x), "%g", x)
	}
	require.Equal(t, float32(3.140625), BF16ToFloat(FloatToBF16(math.Pi)))
	require.True(t, math.IsNaN(float64(BF16ToFloat(FloatToBF16(math.Float32frombits(0x7fffffff))))))
}

func TestUnwrittenBF16IsFound(t *testing.T) {
	var set Set
	out := set.Output("out", BF16, 2)
	require.NoError(t, set.Allocate(1, Guarded))
	// As an f16, this would be infinite.
	out.F16()[0] = 0x7c00
	require.EqualError(t, set.CheckWrites(), "out[1] was never written")
	require.NoError(t, set.Free())
}
