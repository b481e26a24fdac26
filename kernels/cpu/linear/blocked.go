package linear

import (
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// A blocked product packs a block of B into the second-level cache, then passes each
// panel of A over it from the first. Threads share nothing, so they never wait for each other.

const (
	// blockedPiecesPerThread is few, because each piece packs its own B.
	blockedPiecesPerThread = 4
	// leastPieceRows keeps packing B to a small share of a piece's time.
	leastPieceRows = 16 * panelRows
	// mostPieceRows keeps a piece of C in the last-level cache.
	mostPieceRows = 342 * panelRows
	// packSlack is the most that packTile writes past a tile: a vector's depth of the widest one.
	packSlack = 16 * 64
)

// workspace is one thread's scratch. It is large enough that Go aligns it to a page.
type workspace struct {
	block [blockDepth*blockWidth + packSlack]float32
	panel [panelRows][blockDepth]float32
	// edge takes tiles that would cross the edge of C.
	edge [panelRows][blockWidth]float32
}

const workspaceBytes = int64(unsafe.Sizeof(workspace{}))

func blockedPieceRows(s op.MatMulShape, threads int) int {
	down := round.Pieces(threads*blockedPiecesPerThread, round.Pieces(s.N, blockWidth))
	return round.Up(min(mostPieceRows, max(leastPieceRows, round.Pieces(s.M, down))), panelRows)
}

func (m *Multiplier) blocked(t *task, r region, w *workspace) {
	for start := 0; start < t.K; start += blockDepth {
		depth := min(blockDepth, t.K-start)
		m.packBlock(w.block[:], t.B[r.column*t.K+start:], t.K, depth, r.endColumn-r.column)
		for row := r.row; row < r.endRow; row += panelRows {
			panel := region{row, min(r.endRow, row+panelRows), r.column, r.endColumn}
			m.blockedPanel(t, panel, w, start, depth)
		}
	}
}

// packBlock leaves stale values in the columns past width. They reach only results that are thrown away.
func (m *Multiplier) packBlock(block, b []float32, k, depth, width int) {
	lastRead := (m.tileWidth-1)*k + round.Up(depth, m.lanes)
	for column := 0; column < width; column += m.tileWidth {
		packed, rows := block[column*depth:], b[column*k:]
		if lastRead <= len(rows) {
			m.packTile(&packed[0], &rows[0], k, depth)
		} else {
			transposeRows(packed, rows, k, depth, min(m.tileWidth, width-column), m.tileWidth)
		}
	}
}

func (m *Multiplier) blockedPanel(t *task, r region, w *workspace, start, depth int) {
	rows, width := r.endRow-r.row, r.endColumn-r.column
	for i := range rows {
		copy(w.panel[i][:depth], t.A[(r.row+i)*t.K+start:])
	}
	c, nextA := t.C[r.row*t.N+r.column:], &t.A[min(r.endRow, t.M-1)*t.K+start]
	done := 0
	if tiles := width / m.tileWidth; rows == panelRows && tiles > 0 {
		m.multiplyPanel(&c[0], &w.panel[0][0], &w.block[0], nextA, t.N, t.K, depth, tiles, start)
		done = tiles * m.tileWidth
	}
	if done == width {
		return
	}
	for i := 0; start > 0 && i < rows; i++ {
		copy(w.edge[i][:], c[i*t.N:][done:width])
	}
	m.multiplyPanel(&w.edge[0][0], &w.panel[0][0], &w.block[done*depth], nextA, blockWidth, t.K, depth, round.Pieces(width-done, m.tileWidth), start)
	for i := range rows {
		copy(c[i*t.N:][done:width], w.edge[i][:])
	}
}
