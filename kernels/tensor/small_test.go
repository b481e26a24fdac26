package tensor

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

// The codes are those of the OCP 8-bit floating point specification.
func TestFloat8(t *testing.T) {
	for dtype, codes := range map[DType]map[byte]float64{
		F8E4M3: {0x01: 0x1p-9, 0x08: 0x1p-6, 0x38: 1, 0x7e: 448, 0xb9: -1.125},
		F8E5M2: {0x01: 0x1p-16, 0x04: 0x1p-14, 0x3c: 1, 0x7b: 57344, 0xbd: -1.25},
	} {
		for code, value := range codes {
			var encoded [1]byte
			dtype.Encode(encoded[:], []float64{value})
			require.Equal(t, code, encoded[0])
			require.Equal(t, []float64{value}, dtype.Decode(make([]float64, 1), encoded[:]))
		}
		require.True(t, math.IsNaN(dtype.Decode(make([]float64, 1), []byte{PoisonByte})[0]))
	}
	rounded := make([]byte, 3)
	F8E4M3.Encode(rounded, []float64{1.0625, 1.1875, 1e9})
	require.Equal(t, []byte{0x38, 0x3a, 0x7e}, rounded)
}

func TestIndicesCoverTheirRangeAndNoMore(t *testing.T) {
	var set Set
	indices := set.Add(&Tensor{Name: "i", DType: I64, Dims: []int{1000}, Fill: Fill{Integers, 0, 3}})
	require.NoError(t, set.Allocate(1, Shared))
	seen := map[int64]bool{}
	for _, index := range As[int64](indices.Bytes()) {
		seen[index] = true
	}
	require.Equal(t, map[int64]bool{0: true, 1: true, 2: true}, seen)
	require.NoError(t, set.Free())
}
