package linear

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// A skinny product has so few rows that reading B is most of its cost, so B is never packed.

const (
	// mostSkinnyRows is about where packing B starts to pay for itself.
	mostSkinnyRows = 4 * panelRows
	// leastSkinnyDepth keeps the sums across lanes, one for each result, from being most of the work.
	leastSkinnyDepth = 4 * lineLen
	// mostStreams is a multiple of every path's streams.
	mostStreams = 4
	// A piece of B that several panels pass over must stay in the second-level cache.
	// One that is read once is better long, since each new stream starts slowly.
	rereadPieceBytes, streamedPieceBytes = 128 << 10, 1 << 20
	// skinnyPiecesPerThread lets fast and slow cores finish together.
	skinnyPiecesPerThread = 8
)

type line [lineLen]float32

func isSkinny(s op.MatMulShape) bool { return s.M <= mostSkinnyRows && s.K >= leastSkinnyDepth }

// packedLines is 0 unless the product is skinny.
func packedLines(s op.MatMulShape) int {
	if !isSkinny(s) {
		return 0
	}
	return s.M * round.Pieces(s.K, lineLen)
}

func skinnyPieceColumns(s op.MatMulShape, threads int) int {
	bytes := streamedPieceBytes
	if s.M > panelRows {
		bytes = rereadPieceBytes
	}
	balanced := max(s.N/(threads*skinnyPiecesPerThread), leastSharedWork/(s.M*s.K))
	return round.Up(max(1, min(bytes/(4*s.K), balanced)), mostStreams)
}

// packLines interleaves the rows of each panel of A, a line at a time. A last, partial
// line holds the end of the row, with zeros for what the line before has.
func (t *task) packLines() {
	whole, each := t.K/lineLen, round.Pieces(t.K, lineLen)
	for first := 0; first < t.M; first += panelRows {
		rows, panel := min(panelRows, t.M-first), t.lines[first*each:]
		for i := range rows {
			row := t.A[(first+i)*t.K:][:t.K]
			for l := range whole {
				// Through a local, the compiler knows that the two do not overlap and copies inline.
				values := line(row[l*lineLen:])
				panel[l*rows+i] = values
			}
			if whole < each {
				last := &panel[whole*rows+i]
				*last = line(row[t.K-lineLen:])
				clear(last[:each*lineLen-t.K])
			}
		}
	}
}

func (m *Multiplier) skinny(t *task, r region) {
	for first := 0; first < t.M; first += panelRows {
		rows := min(panelRows, t.M-first)
		dot, streams, a := m.dotRows[rows-1], m.streams[rows-1], &t.lines[first*round.Pieces(t.K, lineLen)][0]
		column, count := r.column, (r.endColumn-r.column)/streams
		if count > 0 {
			dot(&t.C[first*t.N+column], a, &t.B[column*t.K], t.N, t.K, count, count)
		}
		// For the last few columns, all streams do the same work.
		if column += count * streams; column < r.endColumn {
			dot(&t.C[first*t.N+column], a, &t.B[column*t.K], t.N, t.K, r.endColumn-column, 0)
		}
	}
}
