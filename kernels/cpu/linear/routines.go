package linear

import (
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
)

// The generator has the same constants.
const (
	// panelRows is the most rows of A that one call multiplies.
	panelRows = 6
	// lineLen is the f32 in a cache line: the step of a skinny product along k.
	lineLen = 16
	// blockDepth is the part of k that a blocked product packs at a time.
	blockDepth = 512
	// blockWidth is the part of n that it packs at a time, a multiple of every tileWidth.
	blockWidth = 256
)

// routines is the inner loops of one path. In all of them n and k are the row lengths of C and B.
type routines struct {
	// dotRows[m−1] multiplies m rows of A, packed by packLines, by several streams of count rows
	// of B. The streams start apart rows from each other, as do their columns of C. k is at least lineLen.
	dotRows [panelRows]dotRows
	streams [panelRows]int

	// packTile transposes tileWidth rows of B into [depth][tileWidth]. It reads and
	// writes as if depth were rounded up to a multiple of lanes.
	packTile func(packed, b *float32, k, depth int)
	// multiplyPanel sets tiles of C, each panelRows × tileWidth, to a·b, or adds that unless accumulate is 0.
	// a is [panelRows][blockDepth], and b is [tiles][depth][tileWidth]. nextA is only prefetched.
	multiplyPanel    func(c, a, b, nextA *float32, n, k, depth, tiles, accumulate int)
	tileWidth, lanes int
}

type dotRows func(c, a, b *float32, n, k, count, apart int)

var paths = map[isa.Path]*routines{isa.Portable: portable}

const portableTileWidth = 4

var portable = &routines{
	dotRows: [panelRows]dotRows{
		dotRowsPortable(1), dotRowsPortable(2), dotRowsPortable(3), dotRowsPortable(4), dotRowsPortable(5), dotRowsPortable(6),
	},
	streams:  [panelRows]int{1, 1, 1, 1, 1, 1},
	packTile: packTilePortable, multiplyPanel: multiplyPanelPortable, tileWidth: portableTileWidth, lanes: 1,
}

func dotRowsPortable(m int) dotRows {
	return func(c, a, b *float32, n, k, count, _ int) {
		results, weights := unsafe.Slice(c, (m-1)*n+count), unsafe.Slice(b, count*k)
		lines := unsafe.Slice((*line)(unsafe.Pointer(a)), m*round.Pieces(k, lineLen))
		for j := range count {
			for i := range m {
				var s0, s1, s2, s3 float32
				for l := range len(lines) / m {
					x, w := &lines[l*m+i], (*line)(weights[j*k+min(l*lineLen, k-lineLen):])
					for d := 0; d < lineLen; d += 4 {
						s0, s1, s2, s3 = s0+x[d]*w[d], s1+x[d+1]*w[d+1], s2+x[d+2]*w[d+2], s3+x[d+3]*w[d+3]
					}
				}
				results[i*n+j] = s0 + s1 + s2 + s3
			}
		}
	}
}

func packTilePortable(packed, b *float32, k, depth int) {
	transposeRows(unsafe.Slice(packed, depth*portableTileWidth), unsafe.Slice(b, (portableTileWidth-1)*k+depth),
		k, depth, portableTileWidth, portableTileWidth)
}

// transposeRows is packTile for any number of rows. It reads and writes nothing beyond them.
func transposeRows(packed, b []float32, k, depth, rows, tileWidth int) {
	for j := range rows {
		for d, w := range b[j*k:][:depth] {
			packed[d*tileWidth+j] = w
		}
	}
}

func multiplyPanelPortable(c, a, b, _ *float32, n, _, depth, tiles, accumulate int) {
	results, panel := unsafe.Slice(c, (panelRows-1)*n+tiles*portableTileWidth), unsafe.Slice(a, panelRows*blockDepth)
	weights := unsafe.Slice((*[portableTileWidth]float32)(unsafe.Pointer(b)), tiles*depth)
	for tile := range tiles {
		columns := weights[tile*depth:][:depth]
		for i := range panelRows {
			var s0, s1, s2, s3 float32
			for d, x := range panel[i*blockDepth:][:depth] {
				w := &columns[d]
				s0, s1, s2, s3 = s0+x*w[0], s1+x*w[1], s2+x*w[2], s3+x*w[3]
			}
			out := (*[portableTileWidth]float32)(results[i*n+tile*portableTileWidth:])
			if accumulate != 0 {
				s0, s1, s2, s3 = s0+out[0], s1+out[1], s2+out[2], s3+out[3]
			}
			*out = [portableTileWidth]float32{s0, s1, s2, s3}
		}
	}
}
