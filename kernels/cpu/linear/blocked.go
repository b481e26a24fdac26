package linear

import (
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/lookahead"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// A blocked product packs a block of B into the second-level cache, then passes each
// panel of A over it from the first. Threads share nothing, so they never wait for each other.

const (
	// leastPieceRows and leastPieceColumns keep packing to a small share of a piece's time.
	leastPieceRows, leastPieceColumns = 96, 64
	// prefetchingPanels is few, so that what they fetch is still in the cache when it is packed.
	prefetchingPanels = 16
	// packSlack is the most that packTile writes past a tile: a vector's depth of the widest one.
	packSlack = 16 * 64
)

// workspace is one thread's scratch.
type workspace struct {
	// panel is [tileRows][panelStride], and sums is a piece of C in f32, in whole tiles.
	panel, block, sums []float32
	ahead              lookahead.List
}

// grow returns at least n elements. Go gives a large object whole pages, so they start on a cache line.
func grow(buffer *[]float32, n int) []float32 {
	const largeObject = 64 << 10
	if len(*buffer) < n {
		*buffer = make([]float32, max(n, largeObject/4))
	}
	return *buffer
}

// evenPart is the size of the fewest equal parts of n that are at most the given size.
func evenPart(n, most int) int {
	if n <= most {
		return n
	}
	return round.Pieces(n, round.Pieces(n, most))
}

// cutBlocked makes large pieces first, which pack the least, and ever smaller ones, so that fast and slow cores end together.
func (m *Multiplier) cutBlocked(task int) {
	t := &m.tasks[task]
	rows, left := round.Up(evenPart(t.M, m.sizes.Rows), tileRows), t.M*t.N
	for row := 0; row < t.M; row += rows {
		for column := 0; column < t.N; column += m.sizes.Columns {
			left = m.addHalves(piece{task, region{row, min(t.M, row+rows), column, min(t.N, column+m.sizes.Columns)}}, left)
		}
	}
}

// addHalves halves p until it is well within a thread's share of the elements that are left, and returns what is left after it.
func (m *Multiplier) addHalves(p piece, left int) int {
	rows, columns, threads := p.rows(), p.columns(), m.threads.Threads()
	tall, wide := rows >= 2*leastPieceRows, columns >= 2*leastPieceColumns
	if 2*left >= 3*threads*rows*columns || threads == 1 || !tall && !wide || rows*columns*m.tasks[p.task].K < leastSharedWork {
		m.pieces = append(m.pieces, p)
		return left - rows*columns
	}
	first, second := p, p
	// Packing a row of B costs about three times what copying one of A does.
	if tall && (!wide || rows > 3*columns) {
		first.endRow = p.row + round.Up(rows/2, tileRows)
		second.row = first.endRow
	} else {
		first.endColumn = p.column + round.Up(columns/2, m.tileWidth)
		second.column = first.endColumn
	}
	return m.addHalves(second, m.addHalves(first, left))
}

func (m *Multiplier) blocked(t *task, r region, w *workspace) {
	tiles, step := round.Pieces(r.columns(), m.tileWidth), round.Up(evenPart(t.K, m.sizes.Depth), lineLen)
	width := tiles * m.tileWidth
	grow(&w.panel, tileRows*panelStride)
	block, sums := grow(&w.block, step*width+packSlack), grow(&w.sums, round.Up(r.rows(), tileRows)*width)
	for start := 0; start < t.K; start += step {
		depth := min(step, t.K-start)
		m.packBlock(t, block, r, start, depth, w)
		for row := r.row; row < r.endRow; row += tileRows {
			panel := region{row, min(r.endRow, row+tileRows), r.column, r.endColumn}
			for i := range panel.rows() {
				t.read(w.panel[i*panelStride:][:depth], t.a, (row+i)*t.K+start)
			}
			// Sums that the next block of k does not need can all pass through the same lines.
			own := sums
			if w.ahead.Reset(); depth < t.K {
				own = sums[(row-r.row)*width:]
			}
			if t.M*t.N*t.K >= leastSharedWork {
				m.lookPast(t, r, panel, start, depth, &w.ahead)
			}
			if depth == t.K && t.size == 4 && panel.rows() == tileRows && width == r.columns() {
				m.multiplyPanel(t.floatAt(row, r.column), &w.panel[0], &block[0], t.N, depth, tiles, 0, &w.ahead.Cursor)
				continue
			}
			m.multiplyPanel(&own[0], &w.panel[0], &block[0], width, depth, tiles, start, &w.ahead.Cursor)
			if start+depth == t.K {
				t.write(panel, own, width)
			}
		}
	}
}

// lookPast lists what the work after a panel will read and write. The last panels of a block share out the next block of B.
func (m *Multiplier) lookPast(t *task, r, panel region, start, depth int, ahead *lookahead.List) {
	add := func(matrix []byte, rowLen int, part region) {
		if part.rows() > 0 && part.columns() > 0 {
			ahead.Add(unsafe.Pointer(&matrix[(part.row*rowLen+part.column)*t.size]), part.rows(), part.columns()*t.size, rowLen*t.size)
		}
	}
	end, nextEnd := start+depth, min(t.K, start+2*depth)
	if panel.endRow < r.endRow {
		add(t.a, t.K, region{panel.endRow, min(r.endRow, panel.endRow+tileRows), start, end})
	} else {
		add(t.a, t.K, region{r.row, min(r.endRow, r.row+tileRows), end, nextEnd})
	}
	if end == t.K {
		add(t.c, t.N, panel)
		return
	}
	sharing, after := min(prefetchingPanels, round.Pieces(r.rows(), tileRows)), round.Pieces(r.endRow-panel.endRow, tileRows)
	if after < sharing {
		add(t.b, t.K, region{r.endColumn - r.columns()*(after+1)/sharing, r.endColumn - r.columns()*after/sharing, end, nextEnd})
	}
}

// packBlock leaves stale values in the columns past the region's. They reach only results that are thrown away.
func (m *Multiplier) packBlock(t *task, block []float32, r region, start, depth int, w *workspace) {
	lastRead := (m.tileWidth-1)*t.K + round.Up(depth, m.lanes)
	for column := r.column; column < r.endColumn; column += m.tileWidth {
		packed, at := block[(column-r.column)*depth:], column*t.K+start
		if at+lastRead <= t.N*t.K {
			t.packTile(&packed[0], &t.b[at*t.size], t.K, depth)
			continue
		}
		// The last tile of B is packed without reading past it.
		rest := min(m.tileWidth, r.endColumn-column)
		if t.size == 4 {
			transposeRows(packed, tensor.As[float32](t.b)[at:], t.K, depth, rest, m.tileWidth)
			continue
		}
		for j := range rest {
			t.read(w.panel[:depth], t.b, at+j*t.K)
			transposeRows(packed[j:], w.panel, 0, depth, 1, m.tileWidth)
		}
	}
}

// transposeRows is packTile for any number of rows of f32. It reads and writes nothing beyond them.
func transposeRows(packed, b []float32, k, depth, rows, tileWidth int) {
	for j := range rows {
		for d, w := range b[j*k:][:depth] {
			packed[d*tileWidth+j] = w
		}
	}
}
