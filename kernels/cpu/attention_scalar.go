package cpu

import (
	"math"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/ops"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

func init() { register(backend.Scalar, planScalarForward) }

func planScalarForward(d *device, p *ops.AttentionForward) (backend.Plan, error) {
	if p.DType != tensor.F32 {
		return backend.Plan{}, backend.Unsupported("the scalar variant is f32 only")
	}
	return d.repeat(isa.Portable, 0, func() func() {
		return func() { d.pool.For(p.Batch*p.Heads, func(_, n int) { scalarForwardHead(p, n/p.Heads, n%p.Heads) }) }
	}), nil
}

func scalarForwardHead(p *ops.AttentionForward, batch, head int) {
	row := func(v ops.HeadView, head, i int) []float32 { return v.Tensor.F32()[v.At(batch, head, i):][:p.HeadDim] }
	allLogits := make([]float32, p.Seq)
	for i := range p.Seq {
		query, out, logits := row(p.Q, head, i), row(p.O, head, i), allLogits[:p.Visible(i)]
		largest := float32(math.Inf(-1))
		for j := range logits {
			var sum float32
			for d, k := range row(p.K, head/p.Group(), j) {
				sum += query[d] * k
			}
			logits[j] = sum * float32(p.Scale)
			largest = max(largest, logits[j])
		}
		clear(out)
		var total float32
		for j, logit := range logits {
			weight := float32(math.Exp(float64(logit - largest)))
			total += weight
			for d, v := range row(p.V, head/p.Group(), j) {
				out[d] += weight * v
			}
		}
		for d := range out {
			out[d] /= total
		}
		p.LSE.F32()[p.RowIndex(batch, head, i)] = largest + float32(math.Log(float64(total)))
	}
}
