package metal

import (
	"cmp"
	"slices"

	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// The code paths that results name.
const (
	pathScalar = "scalar"
	pathSIMD   = "simdgroup"
	pathMatrix = "simdgroup-matrix"
	pathMPS    = "mps"
)

// program is all that the GPU does for a task.
type program struct {
	path, toolchain string
	isMatrixPeak    bool
	scratch         gpu.Scratch
	sizes           *sizes
	// setup runs once, untimed.
	setup, iteration []launch
}

func (d *device) Plan(task backend.Task) (backend.Plan, error) {
	p, err := newProgram(task)
	if err != nil {
		return backend.Plan{}, err
	}
	return d.accept(p, task)
}

func (d *device) accept(p *program, task backend.Task) (backend.Plan, error) {
	if err := d.requireRoom(task.Tensors, p.scratch.Size()); err != nil {
		return backend.Plan{}, err
	}
	for _, l := range slices.Concat(p.setup, p.iteration) {
		if err := requireCountable(l.groups, "threadgroups"); err != nil {
			return backend.Plan{}, err
		}
	}
	// The GPU's memory is the host's.
	return backend.Plan{HostScratch: int64(p.scratch.Size()), Build: func() (backend.Kernel, error) { return d.build(p, task) }}, nil
}

func newProgram(task backend.Task) (*program, error) {
	given, err := kernels.Describe(backend.Metal).ReadSizes("Metal", task.Defines)
	if err != nil {
		return nil, err
	}
	p := &program{sizes: &sizes{given: given}}
	err = p.write(task)
	return p, cmp.Or(err, p.sizes.misfit)
}

func (p *program) write(task backend.Task) error {
	switch problem := task.Problem.(type) {
	case *op.AttentionForward:
		return p.attentionForward(problem, task.Variant)
	case *op.AttentionBackward:
		return p.attentionBackward(problem, task.Variant)
	case *op.AttentionRowSums:
		return p.attentionRowSums(problem, task.Variant)
	case *op.MatMul:
		return p.matMul(problem, task.Variant)
	case *op.PeakFLOPs:
		return p.ceiling(pathSIMD, peakFLOPs(problem), task.Variant)
	case *op.PeakMatrixFLOPs:
		p.isMatrixPeak = true
		return p.ceiling(pathMatrix, peakMatrixFLOPs(problem), task.Variant)
	case *op.ReadBandwidth:
		return p.readBandwidth(problem, task.Variant)
	}
	if decode, ok := gpu.NewDecode(task.Problem, &p.scratch); ok {
		_, isToken := task.Problem.(*op.DecodeToken)
		return p.decode(decode, task.Variant, isToken)
	}
	return backend.Unsupported("the Metal back end has no kernel for this operation")
}

func lacks(variant string) error {
	return backend.Unsupported("the Metal back end has no %s variant of this operation", variant)
}

// fenceAllowance is more than the guard bytes and the rounding to pages that make a tensor's buffer.
const fenceAllowance = 256 << 10

func (d *device) requireRoom(tensors *tensor.Set, scratch int) error {
	total := scratch
	if err := d.requireBuffer(scratch, "the scratch"); err != nil {
		return err
	}
	for _, t := range tensors.All() {
		total += t.Size() + fenceAllowance
		if err := d.requireBuffer(t.Size()+fenceAllowance, "the tensor "+t.Name); err != nil {
			return err
		}
	}
	if limit := d.gpu.WorkingSet(); total > limit {
		return backend.Unsupported("needs %.3g GB, and the GPU's working set is %.3g GB", gigabytes(total), gigabytes(limit))
	}
	return nil
}

func (d *device) requireBuffer(size int, what string) error {
	if limit := d.gpu.LargestBuffer(); size > limit {
		return backend.Unsupported("%s needs %.3g GB, and the GPU's largest buffer is %.3g GB", what, gigabytes(size), gigabytes(limit))
	}
	return nil
}

func gigabytes(bytes int) float64 { return float64(bytes) / 1e9 }
