package linear

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// A skinny product has so few rows that reading B is most of its cost, so B is never packed.

const (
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

func (sizes Sizes) isSkinny(s op.MatMulShape) bool {
	return s.M <= sizes.DotRows && s.K >= leastSkinnyDepth
}

// packedLines is 0 unless the product is skinny.
func (sizes Sizes) packedLines(s op.MatMulShape) int {
	if !sizes.isSkinny(s) {
		return 0
	}
	return s.M * round.Pieces(s.K, lineLen)
}

func skinnyPieceColumns(s op.MatMulShape, size, threads int) int {
	bytes := streamedPieceBytes
	if s.M > dotRowsMost {
		bytes = rereadPieceBytes
	}
	balanced := max(s.N/(threads*skinnyPiecesPerThread), leastSharedWork/(s.M*s.K))
	return round.Up(max(1, min(bytes/(size*s.K), balanced)), mostStreams)
}

func (m *Multiplier) cutSkinny(task int) {
	t := &m.tasks[task]
	columns := skinnyPieceColumns(t.MatMulShape, t.size, m.threads.Threads())
	for column := 0; column < t.N; column += columns {
		m.pieces = append(m.pieces, piece{task, region{0, t.M, column, min(t.N, column+columns)}})
	}
}

// packLines interleaves the rows of each panel of A, a line at a time. A last, partial
// line holds the end of the row, with zeros for what the line before has.
func (t *task) packLines() {
	whole, each := t.K/lineLen, round.Pieces(t.K, lineLen)
	for first := 0; first < t.M; first += dotRowsMost {
		rows, panel := min(dotRowsMost, t.M-first), t.lines[first*each:]
		for i := range rows {
			at := (first + i) * t.K
			if t.size == 4 {
				spreadLines(panel[i:], rows, tensor.As[line](t.a[4*at:])[:whole])
			} else {
				for l := range whole {
					t.widen(&panel[l*rows+i][0], &t.a[(at+l*lineLen)*t.size], lineLen)
				}
			}
			if whole < each {
				last := &panel[whole*rows+i]
				t.read(last[:], t.a, at+t.K-lineLen)
				clear(last[:each*lineLen-t.K])
			}
		}
	}
}

// spreadLines is half of a tiny product's time, and is faster with the registers to itself.
//
//go:noinline
func spreadLines(dst []line, apart int, src []line) {
	for l := range src {
		// Through a local, the compiler knows that the two do not overlap and copies inline.
		values := src[l]
		dst[l*apart] = values
	}
}

func (m *Multiplier) skinny(t *task, r region, w *workspace) {
	for first := 0; first < t.M; first += dotRowsMost {
		rows := min(dotRowsMost, t.M-first)
		dot, streams, a := t.dotRows[rows-1], m.streams[rows-1], &t.lines[first*round.Pieces(t.K, lineLen)][0]
		sums, stride := tensor.As[float32](t.c), t.N
		if t.size == 4 {
			sums = sums[first*t.N+r.column:]
		} else {
			sums, stride = grow(&w.sums, rows*r.columns()), r.columns()
		}
		b, count := t.b[r.column*t.K*t.size:], r.columns()/streams
		if count > 0 {
			dot(&sums[0], a, &b[0], stride, t.K, count, count)
		}
		// For the last few columns, all streams do the same work.
		if done := count * streams; done < r.columns() {
			dot(&sums[done], a, &b[done*t.K*t.size], stride, t.K, r.columns()-done, 0)
		}
		if t.size != 4 {
			t.write(region{first, first + rows, r.column, r.endColumn}, sums, stride)
		}
	}
}
