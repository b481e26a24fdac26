// Package linear has the CPU's f32 matrix products.
package linear

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/pool"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// Product is C[M,N] = A[M,K]·B[N,K]ᵀ.
type Product struct {
	op.MatMulShape
	A, B, C []float32
}

// ProductOf views an allocated problem.
func ProductOf(p *op.MatMul) Product { return Product{p.MatMulShape, p.A.F32(), p.B.F32(), p.C.F32()} }

// Multiplier computes products on a pool. It keeps its scratch, so that a repeated call allocates nothing.
type Multiplier struct {
	*routines
	threads *pool.Pool
	tasks   []task
	// lines holds the packed A of all skinny tasks.
	lines      []line
	workspaces []*workspace
	runPiece   func(thread, piece int)
}

// task is a product, cut into pieces of C that threads can take in any order.
type task struct {
	Product
	pieceRows, pieceColumns int
	// pieces of all tasks are numbered together; this one's end before endPiece.
	firstPiece, endPiece int
	// lines is A packed, if the product is skinny.
	lines []line
}

// New returns a Multiplier for one path.
func New(path isa.Path, threads *pool.Pool) *Multiplier {
	m := &Multiplier{routines: paths[path], threads: threads, workspaces: make([]*workspace, threads.Threads())}
	m.runPiece = m.piece
	return m
}

// Scratch is the most bytes that a Multiplier allocates for one product.
func Scratch(shape op.MatMulShape, threads int) int64 {
	if isSkinny(shape) {
		return 4 * lineLen * int64(packedLines(shape))
	}
	return int64(threads) * workspaceBytes
}

// Multiply computes the products with a single wake-up of the pool. No C may be another product's A.
func (m *Multiplier) Multiply(products ...Product) {
	lines, pieces, multiplyAdds := 0, 0, 0
	for i := range products {
		lines += packedLines(products[i].MatMulShape)
	}
	if lines > len(m.lines) {
		m.lines = make([]line, lines)
	}
	unused := m.lines
	m.tasks = m.tasks[:0]
	for i := range products {
		m.tasks = append(m.tasks, task{Product: products[i], firstPiece: pieces})
		t := &m.tasks[i]
		if n := packedLines(t.MatMulShape); n > 0 {
			t.lines, unused = unused[:n], unused[n:]
			t.packLines()
			t.pieceRows, t.pieceColumns = t.M, skinnyPieceColumns(t.MatMulShape, m.threads.Threads())
		} else {
			t.pieceRows, t.pieceColumns = blockedPieceRows(t.MatMulShape, m.threads.Threads()), blockWidth
		}
		pieces += round.Pieces(t.M, t.pieceRows) * round.Pieces(t.N, t.pieceColumns)
		t.endPiece = pieces
		multiplyAdds += t.M * t.N * t.K
	}
	if multiplyAdds >= leastSharedWork {
		m.threads.For(pieces, m.runPiece)
		return
	}
	for piece := range pieces {
		m.piece(0, piece)
	}
}

// leastSharedWork multiply-adds take one core about as long as waking the others does.
const leastSharedWork = 1 << 16

// region is rows and columns of C.
type region struct{ row, endRow, column, endColumn int }

func (m *Multiplier) piece(thread, piece int) {
	t := &m.tasks[0]
	for i := 1; piece >= t.endPiece; i++ {
		t = &m.tasks[i]
	}
	across := round.Pieces(t.N, t.pieceColumns)
	row, column := (piece-t.firstPiece)/across*t.pieceRows, (piece-t.firstPiece)%across*t.pieceColumns
	r := region{row, min(t.M, row+t.pieceRows), column, min(t.N, column+t.pieceColumns)}
	if t.lines != nil {
		m.skinny(t, r)
		return
	}
	if m.workspaces[thread] == nil {
		m.workspaces[thread] = new(workspace)
	}
	m.blocked(t, r, m.workspaces[thread])
}
