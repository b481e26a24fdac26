package metal

import (
	"errors"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// kernel is a program that is compiled and bound to the host's own tensors.
type kernel struct {
	backend.SharedMemory
	device      *device
	path        string
	synchronous bool
	// memory holds the start of each tensor and, under nil, of the scratch.
	memory    map[*tensor.Tensor]binding
	iteration []dispatch
}

func (d *device) build(p *program, task backend.Task) (backend.Kernel, error) {
	k := &kernel{device: d, path: p.path, synchronous: task.Timer == job.TimerWall, memory: map[*tensor.Tensor]binding{}}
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
		k.memory[t] = binding{buffer, offset}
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
	if !k.synchronous {
		elapsed.Device, err = k.device.run(k.iteration, iterations)
		return elapsed, err
	}
	for range iterations {
		seconds, err := k.device.run(k.iteration, 1)
		if err != nil {
			return backend.Elapsed{}, err
		}
		elapsed.Device += seconds
	}
	return elapsed, nil
}

func (k *kernel) Details() backend.Details { return k.device.details(k.path) }

func (k *kernel) Close() error {
	for _, b := range k.memory {
		b.buffer.Release()
	}
	return nil
}
