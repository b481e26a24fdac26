package metal

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// side is the queries or the keys of one batch.
type side struct{ heads, rows, chunks int }

func (a attention) querySide() side { return side{a.Heads, a.Seq, a.QChunks} }
func (a attention) keySide() side   { return side{a.KVHeads, a.Keys(), a.KVChunks} }

// blocks counts the threadgroups that cover the side, none of which straddles a chunk.
func (s side) blocks(batch, blockRows int) int {
	return batch * s.heads * s.chunks * round.Pieces(s.rows/s.chunks, blockRows)
}

// tiling is a library that includes msl/attention_tiles.h.
type tiling struct {
	library
	simds int
}

// tiling sizes a kernel in which a lane keeps so many operands' rows, and so many f32 sums. Its sizes are named after stage.
func (a attention) tiling(stage, file string, operands, sums int) tiling {
	const (
		// Two tiles of this size leave room for a second threadgroup on a core.
		tileBytes = 8 << 10
		// From this head on, the sums take so many registers that MLX too halves its tile.
		longHead = 128
		// A thread has 512 bytes of registers, and the scores and addresses need the rest.
		registerBytes = 320
		// Four lanes share a row.
		lanesARow = 4
	)
	padded := round.Pieces(a.HeadDim, 8) * 8
	rowBytes := operandOf(a.dtype).Bytes(padded)
	rows, unrolled := min(32, max(8, tileBytes/rowBytes/8*8)), 0
	if padded >= longHead {
		rows = min(rows, 16)
	}
	if (operands*rowBytes+sums*tensor.F32.Bytes(padded))/lanesARow > registerBytes {
		unrolled = 4
	}
	rows, simds := a.sizes.or(stage+"_tile_rows", rows), a.sizes.or(stage+"_simd_groups", attentionSIMDs)
	// There are two tiles, and for the keys' gradients a float beside each row.
	a.sizes.requireThreadgroupMemory(stage, 2*rows*(rowBytes+rowPadding+tensor.F32.Bytes(1)))

	macros := a.macros()
	macros["TILE_ROWS"], macros["SIMD_GROUPS"], macros["UNROLLED"] = rows, simds, a.sizes.or(stage+"_unrolled", unrolled)
	return tiling{newLibrary(file, macros), simds}
}

// tiled launches a kernel that has the rows of owned in blocks, and forms so many products with the whole score matrix.
func (a attention) tiled(name string, t tiling, owned side, products float64, operands ...gpu.Address) launch {
	// The padding of a short head or short chunks costs as much as real rows.
	const usual = attentionSIMDs * simdRows
	padded := func(s side) float64 { return float64(s.chunks * round.Pieces(s.rows/s.chunks, usual) * usual) }
	flops := 2 * products * float64(a.Batch*a.Heads) * padded(a.querySide()) * padded(a.keySide()) * float64(max(a.HeadDim, usual))
	l := a.launch(t.kernel(name), owned.blocks(a.Batch, t.simds*simdRows), tunedPace, flops, operands...)
	l.threads = t.simds * simdWidth
	return l
}
