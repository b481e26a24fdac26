package tensor

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

type ggmlBlocks struct {
	Hex         string `json:"blocks_hex"`
	Dequantized []float32
}

func (b ggmlBlocks) bytes(t *testing.T) []byte {
	blocks, err := hex.DecodeString(b.Hex)
	require.NoError(t, err)
	return blocks
}

type ggmlVectors struct {
	Input []float32
	Q40   ggmlBlocks `json:"q4_0"`
	Q80   ggmlBlocks `json:"q8_0"`
	Q4K   ggmlBlocks `json:"q4_K"`
}

func readGGMLVectors(t *testing.T) (vectors ggmlVectors) {
	content, err := os.ReadFile("testdata/ggml.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, &vectors))
	return vectors
}

func TestBlocksReadExactlyAsGGMLReadsThem(t *testing.T) {
	vectors := readGGMLVectors(t)
	for dtype, blocks := range map[DType]ggmlBlocks{Q40: vectors.Q40, Q80: vectors.Q80, Q4K: vectors.Q4K} {
		got := dtype.Decode(make([]float64, 512), blocks.bytes(t))
		require.Len(t, got, len(blocks.Dequantized))
		for i, want := range blocks.Dequantized {
			require.Zero(t, want-float32(got[i]), "%s[%d]", dtype, i)
		}
	}
}

func TestQuantizingGivesGGMLsBytes(t *testing.T) {
	vectors := readGGMLVectors(t)
	got := make([]byte, Q80.Bytes(len(vectors.Input)))
	for i := range As[BlockQ80](got) {
		As[BlockQ80](got)[i].Quantize(vectors.Input[i*Q80Len:])
	}
	require.Equal(t, vectors.Q80.bytes(t), got)

	zeros := BlockQ80{Scale: 1, Quants: [Q80Len]int8{1}}
	zeros.Quantize(make([]float32, Q80Len))
	require.Zero(t, zeros)
}

func TestRandomBlocksHaveTheAskedDeviationAndVariedScales(t *testing.T) {
	for _, dtype := range []DType{Q40, Q80, Q4K} {
		for _, deviation := range []float64{1, 0.004} {
			var set Set
			weights := set.Input("weights", dtype, deviation, 1<<20)
			require.NoError(t, set.Allocate(1, Guarded))
			values := make([]float64, weights.Len())
			weights.Read(values, 0)
			var sum, squares float64
			for _, x := range values {
				sum, squares = sum+x, squares+x*x
			}
			require.InDelta(t, 0, sum/float64(len(values)), 0.015*deviation, dtype)
			require.InEpsilon(t, deviation, math.Sqrt(squares/float64(len(values))), 0.03, dtype)

			scales := map[uint16]bool{}
			for i := 0; i < weights.Len(); i += dtype.BlockLen() {
				scales[weights.F16()[dtype.Bytes(i)/2]] = true
			}
			require.GreaterOrEqual(t, len(scales), 64, dtype)
			require.NoError(t, set.Free())
		}
	}
}

func TestAnUnwrittenBlockIsNamed(t *testing.T) {
	for _, dtype := range []DType{Q40, Q80, Q4K} {
		var set Set
		out := set.Output("out", dtype, 3, dtype.BlockLen())
		require.NoError(t, set.Allocate(1, Guarded))
		clear(out.Bytes()[:dtype.Bytes(2*dtype.BlockLen())])
		require.EqualError(t, set.CheckWrites(), "out[2 0] was never written")
		clear(out.Bytes())
		require.NoError(t, set.CheckWrites())
		require.NoError(t, set.Free())
	}
}
