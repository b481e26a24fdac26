package attention

import "github.com/kernelfarm/kernelfarm/kernels/op"

// rowSumsBlock is the number of tokens in one task.
const rowSumsBlock = 256

// RowSums plans the first stage of the backward pass.
func RowSums(m Machine, p *op.AttentionRowSums) Plan {
	s := newRowSums(m, p.AttentionShape)
	return Plan{s.crew.scratch(), func() func() {
		s.rowSumsData = rowSumsData{operandOf(p.O), operandOf(p.DO), p.Sums.F32()}
		return s.prepare()
	}}
}

type rowSumsData struct {
	out, dOut operand
	sums      []float32
}

type rowSums struct {
	Machine
	op.AttentionShape
	rowSumsData
	crew crew[*dotWorker]
}

func newRowSums(m Machine, s op.AttentionShape) *rowSums {
	return &rowSums{Machine: m, AttentionShape: s, crew: crew[*dotWorker]{m.Pool.Threads(), func(a *arena) *dotWorker {
		return newDotWorker(newWorker(paths[m.Path], s.HeadDim, a), a)
	}}}
}

// prepare reads the tensors in the order that they lie in, since memory is the only limit.
func (s *rowSums) prepare() func() {
	workers, blocks := s.crew.hire(), cut(s.Seq, 1, rowSumsBlock, 1)
	tasks, task := s.Batch*s.Heads*blocks.count, func(thread, i int) {
		n, queries := i/blocks.count, blocks.at(i%blocks.count)
		batch, head := n/s.Heads, n%s.Heads
		dst := matrix{s.sums[s.RowIndex(batch, head, queries.start):], 1}
		workers[thread].dots(dst, s.out.rows(batch, head, queries), s.dOut.rows(batch, head, queries))
	}
	if s.Layout == op.LayoutBTHD {
		allHeads := func(o *operand, batch, query int) stored {
			rows := o.rows(batch, 0, span{query, query + 1})
			rows.stride, rows.count = o.view.HeadStride, s.Heads
			return rows
		}
		tasks, task = s.Batch*blocks.count, func(thread, i int) {
			batch, queries := i/blocks.count, blocks.at(i%blocks.count)
			for query := queries.start; query < queries.end; query++ {
				dst := matrix{s.sums[s.RowIndex(batch, 0, query):], s.Seq}
				workers[thread].dots(dst, allHeads(&s.out, batch, query), allHeads(&s.dOut, batch, query))
			}
		}
	}
	return func() { s.Pool.For(tasks, task) }
}

// dotWorker has room for rows that rowDots cannot read in place. Their padding stays zero.
type dotWorker struct {
	*worker
	left, right matrix
}

func newDotWorker(w *worker, a *arena) *dotWorker {
	return &dotWorker{w, a.matrix(w.width, w.padded), a.matrix(w.width, w.padded)}
}

// dots fills the first column of dst with the dot products of the rows of a and b.
func (w *dotWorker) dots(dst matrix, a, b stored) {
	if !a.half && w.dim&(w.lanes-1) == 0 {
		w.rowDots(&dst.values[0], dst.stride, a.f32(0), a.stride, b.f32(0), b.stride, a.count, w.dim)
		return
	}
	for offset, rows := range w.eachPanel(span{0, a.count}) {
		w.load(w.left, a.part(rows))
		w.load(w.right, b.part(rows))
		w.rowDots(dst.at(offset, 0), dst.stride, &w.left.values[0], w.padded, &w.right.values[0], w.padded, rows.len(), w.padded)
	}
}
