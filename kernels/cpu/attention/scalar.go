package attention

import (
	"math"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// ScalarForward plans attention as the textbook has it, one f32 query at a time.
func ScalarForward(m Machine, p *op.AttentionForward) Plan {
	logits := crew[[]float32]{m.Pool.Threads(), func(a *arena) []float32 { return a.floats(p.Keys()) }}
	return Plan{logits.scratch(), func() func() {
		const queriesATask = 16
		buffers, tasksAHead := logits.hire(), round.Pieces(p.Seq, queriesATask)
		task := func(thread, i int) {
			n, first := i/tasksAHead, i%tasksAHead*queriesATask
			for query := first; query < min(p.Seq, first+queriesATask); query++ {
				attendOne(p, n/p.Heads, n%p.Heads, query, buffers[thread][:p.Visible(query)])
			}
		}
		return func() { m.Pool.For(p.Batch*p.Heads*tasksAHead, task) }
	}}
}

func attendOne(p *op.AttentionForward, batch, head, query int, logits []float32) {
	rowsOf := func(v op.HeadView, head int) matrix {
		return matrix{v.Tensor.F32()[v.At(batch, head, 0):], v.RowStride}
	}
	row := func(m matrix, i int) []float32 { return m.values[i*m.stride:][:p.HeadDim] }
	q, out := row(rowsOf(p.Q, head), query), row(rowsOf(p.O, head), query)
	keys, values := rowsOf(p.K, head/p.Group()), rowsOf(p.V, head/p.Group())

	largest := float32(math.Inf(-1))
	for j := range logits {
		logits[j] = dot(q, row(keys, j)) * float32(p.Scale)
		largest = max(largest, logits[j])
	}
	clear(out)
	var total float32
	for j, logit := range logits {
		weight := float32(math.Exp(float64(logit - largest)))
		total += weight
		addScaled(out, weight, row(values, j))
	}
	for d := range out {
		out[d] /= total
	}
	p.LSE.F32()[p.RowIndex(batch, head, query)] = largest + float32(math.Log(float64(total)))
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
