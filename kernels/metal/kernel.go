package metal

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// kernel is a program that is compiled and bound to the host's own tensors.
type kernel struct {
	backend.SharedMemory
	device      *device
	program     *program
	synchronous bool
	// memory holds the start of each tensor and, under nil, of the scratch.
	memory    map[*tensor.Tensor]binding
	inPlace   []*tensor.Tensor
	iteration []dispatch
	// learns is set if only a run can tell how long the launches take.
	learns bool
}

func (d *device) build(p *program, task backend.Task) (backend.Kernel, error) {
	k := &kernel{device: d, program: p, learns: task.Program != nil, synchronous: task.Timer == job.TimerWall, memory: map[*tensor.Tensor]binding{}}
	if err := k.load(p, task.Tensors); err != nil {
		return nil, errors.Join(err, k.Close())
	}
	return k, nil
}

func (k *kernel) load(p *program, tensors *tensor.Set) error {
	if err := k.mapMemory(tensors, p.scratch.Size()); err != nil {
		return backend.Transient("%w", err)
	}
	setup, err := k.prepare(p.setup)
	if err != nil {
		return err
	}
	if k.iteration, err = k.prepare(p.iteration); err != nil {
		return err
	}
	_, err = k.device.run(setup, 1)
	return err
}

// mapMemory wraps each tensor with its fences, so that a kernel which overruns one damages them.
func (k *kernel) mapMemory(tensors *tensor.Set, scratchSize int) error {
	for _, t := range tensors.All() {
		region, offset := t.Fenced()
		buffer, err := k.device.gpu.Wrap(region)
		if err != nil {
			return err
		}
		k.memory[t] = binding{buffer: buffer, offset: offset}
		if t.Role == tensor.InPlace {
			k.inPlace = append(k.inPlace, t)
		}
	}
	if scratchSize == 0 {
		return nil
	}
	scratch, err := k.device.gpu.NewBuffer(scratchSize)
	if err != nil {
		return err
	}
	poison(scratch.Bytes)
	k.memory[nil] = binding{buffer: scratch}
	return nil
}

// poison fills memory with NaN, so that a read of what no kernel has written spoils the output.
func poison(memory []byte) {
	memory[0] = 0xff
	for filled := 1; filled < len(memory); {
		filled += copy(memory[filled:], memory[:filled])
	}
}

func (k *kernel) prepare(launches []launch) (all []dispatch, err error) {
	for _, l := range launches {
		bindings := make([]binding, len(l.operands))
		for i, address := range l.operands {
			bindings[i] = k.memory[address.Tensor]
			bindings[i].offset += address.Offset
		}
		dispatches, err := k.device.prepare(l, bindings)
		if err != nil {
			return nil, err
		}
		all = append(all, dispatches...)
	}
	return all, nil
}

func (k *kernel) Run(iterations int) (elapsed backend.Elapsed, err error) {
	together := iterations
	if k.synchronous || k.inPlace != nil {
		together = 1
	}
	for done := 0; done < iterations; done += together {
		for _, t := range k.inPlace {
			copy(t.Bytes(), t.Given())
		}
		start := time.Now()
		seconds, err := k.device.run(k.iteration, together)
		if err != nil {
			return backend.Elapsed{}, err
		}
		elapsed.Device += seconds
		elapsed.Wall += job.Seconds(time.Since(start).Seconds())
	}
	if k.learns {
		// Twice the time leaves room for a GPU that slows down.
		each := 2 * float64(cmp.Or(elapsed.Device, elapsed.Wall)) / float64(iterations*len(k.iteration))
		for i := range k.iteration {
			k.iteration[i].seconds = max(launchSeconds, each)
		}
	}
	return elapsed, nil
}

func (k *kernel) Details() backend.Details {
	details := k.device.details(k.program.path)
	details.Toolchain = k.program.toolchain
	if k.program.isMatrixPeak && k.device.gpu.Supports(mtl.FamilyApple10) {
		details.Notes[job.NoteNotPeak] = "it leaves out the tensor units"
	}
	if len(k.iteration) == 0 || k.program.path == pathMPS {
		return details
	}
	details.Code = k.device.digest(k.program)
	threads, shared := math.MaxInt, 0
	for _, d := range k.iteration {
		threads, shared = min(threads, d.pipeline.MaxThreads), max(shared, d.pipeline.StaticMemory+d.sharedBytes)
	}
	details.Facts = job.Facts{
		job.FactLargestThreadgroup: float64(threads), job.FactSharedBytes: float64(shared), job.FactSIMDWidth: float64(k.iteration[0].pipeline.SIMDWidth),
	}
	return details
}

func (k *kernel) Close() error {
	for _, d := range k.iteration {
		if d.product != nil {
			d.product.Release()
		}
	}
	for _, b := range k.memory {
		b.buffer.Release()
	}
	return nil
}
