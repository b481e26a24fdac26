package cpu

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// spoiled is a device whose answers a test changes before they are checked.
type spoiled struct {
	backend.Device
	spoil func(op.Problem)
}

type spoiledKernel struct {
	backend.Kernel
	spoil func()
}

func (k spoiledKernel) Pull() error {
	k.spoil()
	return nil
}

func (d spoiled) Plan(task backend.Task) (backend.Plan, error) {
	plan, err := d.Device.Plan(task)
	return backend.Plan{Build: func() (backend.Kernel, error) {
		kernel, err := plan.Build()
		return spoiledKernel{kernel, func() { d.spoil(task.Problem) }}, err
	}}, err
}

// These cases are too large for the reference to cover, so the faults lie where only a cheaper test looks.
func TestFaultsInLargeCasesAreFound(t *testing.T) {
	if testing.Short() || isa.Available()[0] == isa.Portable {
		t.Skip("takes a few seconds with vector code")
	}
	backward := attentionKernel{"attention-backward", backend.Tuned, op.StageAll}
	manyHeads := backward.spec(t, "f32", op.AttentionShape{Batch: 16, Heads: 2, KVHeads: 1, Seq: 900, HeadDim: 32, Causal: true})
	longHead := backward.spec(t, "f32", op.AttentionShape{Batch: 1, Heads: 2, KVHeads: 1, Seq: 4000, HeadDim: 32, Causal: true})
	long := op.AttentionShape{Batch: 2, Heads: 2, KVHeads: 1, Seq: 5000, HeadDim: 32, Causal: true, Layout: op.LayoutBTHD}
	forward, narrowForward, dqStage := flashKernels[0].spec(t, "f32", long), flashKernels[0].spec(t, "bf16", long), flashKernels[2].spec(t, "f32", long)
	outRow := func(p op.Problem) []byte {
		o := p.(*op.AttentionForward).O
		return o.Tensor.Bytes()[o.Tensor.DType.Bytes(o.At(1, 0, 4321)):][:o.Tensor.DType.Bytes(long.HeadDim)]
	}
	product := untimedSpec(t, "matmul", backend.Tuned, "f32", op.MatMulShape{M: 2000, N: 1000, K: 1000})
	gradient := func(pick func(*op.AttentionBackward) op.HeadView, batch, row int) func(op.Problem) {
		return func(p op.Problem) {
			view := pick(p.(*op.AttentionBackward))
			view.Tensor.F32()[view.At(batch, 0, row)] += 0.1
		}
	}
	dq := func(p *op.AttentionBackward) op.HeadView { return p.DQ }
	dk := func(p *op.AttentionBackward) op.HeadView { return p.DK }
	dv := func(p *op.AttentionBackward) op.HeadView { return p.DV }
	device := openPath(t, isa.Available()[0], 0)
	for _, c := range []struct {
		spec  job.Spec
		spoil func(op.Problem)
		want  []string
	}{
		{manyHeads, nil, nil},
		{manyHeads, gradient(dq, 9, 451), []string{"the balance of dq", "dk[9 0 0 0]"}},
		{manyHeads, gradient(dk, 9, 451), []string{"the sum of a head of dk", "dk[9 0 0 0]"}},
		{manyHeads, gradient(dv, 9, 451), []string{"the sum of a head of dv", "dv[9 0 0 0]"}},
		{longHead, nil, nil},
		{longHead, gradient(dk, 0, 2345), []string{"dk[0 0 2345 0]"}},
		{forward, nil, nil},
		{forward, func(p op.Problem) { tensor.As[float32](outRow(p))[7] += 0.001 }, []string{"the mean of a row of o", "o[1 4321 0 0]"}},
		{narrowForward, nil, nil},
		{narrowForward, func(p op.Problem) { clear(outRow(p)) }, []string{"the mean of a row of o", "o[1 4321 0 0]"}},
		{dqStage, nil, nil},
		{dqStage, gradient(dq, 1, 4321), []string{"the mean of a row of dq", "dq[1 4321 0 0]"}},
		{product, nil, nil},
		{product, func(p op.Problem) { p.(*op.MatMul).C.F32()[1235*1000+999] += 0.001 }, []string{"a random projection of c", "c[1235 992]"}},
	} {
		var result job.Result
		if c.spec.Seed = 1; c.spoil == nil {
			result = measure.Run(c.spec, device, measure.Options{})
			require.Equal(t, job.OK, result.Status, result.Reason)
			continue
		}
		result = measure.Run(c.spec, spoiled{device, c.spoil}, measure.Options{})
		require.Equal(t, job.Incorrect, result.Status, c.want)
		for _, want := range c.want {
			require.Contains(t, result.Reason, want)
		}
	}
}
