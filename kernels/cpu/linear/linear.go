// Package linear has the CPU's matrix products. Whatever the matrices are stored in, arithmetic is in f32.
package linear

import (
	"slices"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/pool"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Product is C[M,N] = A[M,K]·B[N,K]ᵀ.
type Product struct {
	op.MatMulShape
	dtype   tensor.DType
	a, b, c []byte
}

// ProductOf views an allocated problem.
func ProductOf(p *op.MatMul) Product {
	return Product{p.MatMulShape, p.DType, p.A.Bytes(), p.B.Bytes(), p.C.Bytes()}
}

// ProductOfFloats views matrices of f32.
func ProductOfFloats(shape op.MatMulShape, a, b, c []float32) Product {
	bytes := func(x []float32) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(&x[0])), 4*len(x)) }
	return Product{shape, tensor.F32, bytes(a), bytes(b), bytes(c)}
}

// Sizes is how products are cut up.
type Sizes struct {
	// A blocked product works on at most Rows×Columns of C, and Depth of k, at a time.
	// Columns is a multiple of every path's tileWidth, and Depth of lineLen.
	Rows, Columns, Depth int
	// DotRows is the most rows of a skinny product.
	DotRows int
}

// UsualSizes keeps a block of B in a second-level cache of 512 KiB. DotRows is about where packing B starts to pay for itself.
var UsualSizes = Sizes{Rows: 1032, Columns: 256, Depth: mostDepth, DotRows: 4 * dotRowsMost}

// Multiplier computes products on a pool. It keeps its scratch, so that a repeated call allocates nothing.
type Multiplier struct {
	*routines
	sizes   Sizes
	threads *pool.Pool
	tasks   []task
	pieces  []piece
	// lines holds the packed A of all skinny tasks.
	lines      []line
	workspaces []*workspace
	runPiece   func(thread, piece int)
}

// task is a product with the routines for its type.
type task struct {
	Product
	*typed
	// size is the bytes of an element.
	size, lanes int
	// lines is A packed, if the product is skinny.
	lines []line
}

// region is rows and columns of C.
type region struct{ row, endRow, column, endColumn int }

func (r region) rows() int    { return r.endRow - r.row }
func (r region) columns() int { return r.endColumn - r.column }

// piece is a part of a product. Threads can take pieces in any order.
type piece struct {
	task int
	region
}

// New returns a Multiplier for one path.
func New(path isa.Path, threads *pool.Pool, sizes Sizes) *Multiplier {
	m := &Multiplier{routines: paths[path], sizes: sizes, threads: threads, workspaces: make([]*workspace, threads.Threads())}
	m.runPiece = m.piece
	return m
}

// Scratch is about the most bytes that a Multiplier allocates for one product.
func (sizes Sizes) Scratch(shape op.MatMulShape, threads int) int64 {
	floats := sizes.Columns*(sizes.Depth+sizes.Rows) + tileRows*panelStride
	if sizes.isSkinny(shape) {
		floats = dotRowsMost * skinnyPieceColumns(shape, 2, threads)
	}
	return 4*lineLen*int64(sizes.packedLines(shape)) + int64(threads)*(4*int64(floats)+int64(unsafe.Sizeof(workspace{})))
}

// Multiply computes the products with a single wake-up of the pool. No C may be another product's A.
func (m *Multiplier) Multiply(products ...Product) {
	lines, multiplyAdds := 0, 0
	for i := range products {
		lines += m.sizes.packedLines(products[i].MatMulShape)
	}
	if lines > len(m.lines) {
		m.lines = make([]line, lines)
	}
	unused := m.lines
	m.tasks, m.pieces = slices.Grow(m.tasks[:0], len(products))[:len(products)], m.pieces[:0]
	for i := range products {
		t := &m.tasks[i]
		t.set(m.routines, &products[i])
		if n := m.sizes.packedLines(t.MatMulShape); n > 0 {
			t.lines, unused = unused[:n], unused[n:]
			t.packLines()
			m.cutSkinny(i)
		} else {
			m.cutBlocked(i)
		}
		multiplyAdds += t.M * t.N * t.K
	}
	if multiplyAdds >= leastSharedWork {
		m.threads.For(len(m.pieces), m.runPiece)
		return
	}
	for i := range m.pieces {
		m.piece(0, i)
	}
}

// leastSharedWork multiply-adds take one core about as long as waking the others does.
const leastSharedWork = 1 << 16

func (m *Multiplier) piece(thread, i int) {
	if m.workspaces[thread] == nil {
		m.workspaces[thread] = new(workspace)
	}
	if p := &m.pieces[i]; m.tasks[p.task].lines != nil {
		m.skinny(&m.tasks[p.task], p.region, m.workspaces[thread])
	} else {
		m.blocked(&m.tasks[p.task], p.region, m.workspaces[thread])
	}
}

func (t *task) set(r *routines, p *Product) {
	t.Product, t.typed, t.size, t.lanes, t.lines = *p, r.of(p.dtype), 2, r.lanes, nil
	if t.typed == &r.f32 {
		t.size = 4
	}
}

// read fills dst from a matrix, starting at an element.
func (t *task) read(dst []float32, matrix []byte, at int) {
	src, whole := matrix[at*t.size:][:len(dst)*t.size], len(dst)&-t.lanes
	if t.size == 4 && whole < len(dst) {
		copy(dst, tensor.As[float32](src))
		return
	}
	t.widen(&dst[0], &src[0], whole)
	if whole < len(dst) {
		portable.of(t.dtype).widen(&dst[whole], &src[whole*t.size], len(dst)-whole)
	}
}

// write rounds rows of sums, which start a stride apart, into a region of C.
func (t *task) write(r region, sums []float32, stride int) {
	n, whole := r.columns(), r.columns()&-t.lanes
	for i := range r.rows() {
		dst, src := t.c[((r.row+i)*t.N+r.column)*t.size:][:n*t.size], sums[i*stride:][:n]
		t.narrow(&dst[0], &src[0], whole)
		if whole < n {
			portable.of(t.dtype).narrow(&dst[whole*t.size], &src[whole], n-whole)
		}
	}
}

// floatAt is an element of C, which must be of f32.
func (t *task) floatAt(row, column int) *float32 {
	return (*float32)(unsafe.Pointer(&t.c[4*(row*t.N+column)]))
}
