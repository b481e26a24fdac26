package attention

import (
	"math"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// ScalarForward plans attention as the textbook has it, one query at a time.
func ScalarForward(m Machine, p *op.AttentionForward) Plan {
	c := crew[*scalarWorker]{m.Pool.Threads(), func(a *arena) *scalarWorker {
		return &scalarWorker{
			worker: newWorker(paths[isa.Portable], p.HeadDim, a),
			logits: a.floats(p.Keys()), query: a.floats(p.HeadDim), widened: a.floats(p.HeadDim), sum: a.floats(p.HeadDim),
		}
	}}
	return Plan{c.scratch(), func() func() {
		const queriesATask = 16
		workers, data, tasksAHead := c.hire(), forwardDataOf(p), round.Pieces(p.Seq, queriesATask)
		task := func(thread, i int) {
			n, first := i/tasksAHead, i%tasksAHead*queriesATask
			for query := first; query < min(p.Seq, first+queriesATask); query++ {
				workers[thread].attendOne(&p.AttentionShape, &data, n/p.Heads, n%p.Heads, query)
			}
		}
		return func() { m.Pool.For(p.Batch*p.Heads*tasksAHead, task) }
	}}
}

type scalarWorker struct {
	*worker
	logits, query, widened, sum []float32
}

// row is in place, or else lasts until the next call.
func (w *scalarWorker) row(s *stored, i int) []float32 {
	if !s.half {
		return unsafe.Slice(s.f32(i*s.stride), w.dim)
	}
	w.load(matrix{w.widened, 0}, s.part(span{i, i + 1}))
	return w.widened
}

func (w *scalarWorker) attendOne(s *op.AttentionShape, d *forwardData, batch, head, query int) {
	own, seen := span{query, query + 1}, span{0, s.Visible(query)}
	keys, values, logits := d.k.rows(batch, head/s.Group(), seen), d.v.rows(batch, head/s.Group(), seen), w.logits[:seen.end]
	w.load(matrix{w.query, 0}, d.q.rows(batch, head, own))

	largest := float32(math.Inf(-1))
	for j := range logits {
		logits[j] = dot(w.query, w.row(&keys, j)) * float32(s.Scale)
		largest = max(largest, logits[j])
	}
	clear(w.sum)
	var total float32
	for j, logit := range logits {
		weight := float32(math.Exp(float64(logit - largest)))
		total += weight
		addScaled(w.sum, weight, w.row(&values, j))
	}
	for i := range w.sum {
		w.sum[i] /= total
	}
	w.store(d.out.rows(batch, head, own), matrix{w.sum, 0})
	d.logSums[s.RowIndex(batch, head, query)] = largest + float32(math.Log(float64(total)))
}

// dot keeps four sums, so that each addition need not wait for the one before.
func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	for d, x := range a {
		s0 += x * b[d]
	}
	return s0 + s1 + s2 + s3
}

func addScaled(sum []float32, factor float32, x []float32) {
	for d, value := range x[:len(sum)] {
		sum[d] += factor * value
	}
}
