package cuda

import (
	"cmp"
	"slices"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// kernel is a program with its memory and machine code.
type kernel struct {
	device  *device
	context *driver.Context
	task    backend.Task
	path    string
	notes   map[string]string

	// regions has the device's copy of each tensor, fences included.
	regions map[*tensor.Tensor]driver.Pointer
	scratch driver.Pointer
	queues  []func() error
	timer   timer
	// releases undo the set-up, last first.
	releases []func() error
}

func (d *device) build(p *program, task backend.Task) (backend.Kernel, error) {
	k := &kernel{device: d, task: task, path: p.path, notes: map[string]string{}, regions: map[*tensor.Tensor]driver.Pointer{}}
	err := d.do(func() error {
		k.context = d.context
		if err := k.prepare(p); err != nil {
			return cmp.Or(err, k.release())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return k, nil
}

func (k *kernel) prepare(p *program) error {
	if err := k.placeTensors(p.scratch.Size()); err != nil {
		return err
	}
	for _, s := range slices.Concat(p.setUp, p.steps) {
		queue, err := s.bind(k)
		if err != nil {
			return err
		}
		k.queues = append(k.queues, queue)
	}
	setUp := k.queues[:len(p.setUp)]
	k.queues = k.queues[len(setUp):]
	if err := inOrder(setUp...); err != nil {
		return err
	}
	if err := k.context.Wait(); err != nil {
		return err
	}
	return k.prepareTimer()
}

func (k *kernel) placeTensors(scratchBytes int) (err error) {
	for _, t := range k.task.Tensors.All() {
		region, _ := t.Fenced()
		if k.regions[t], err = k.allocate(len(region)); err != nil {
			return err
		}
		if err := k.context.Upload(k.regions[t], region); err != nil {
			return err
		}
	}
	if scratchBytes == 0 {
		return nil
	}
	if k.scratch, err = k.allocate(scratchBytes); err != nil {
		return err
	}
	// Scratch starts as NaN, so that reading what nothing wrote spoils the output.
	return k.context.Fill(k.scratch, 0xff, scratchBytes)
}

func (k *kernel) allocate(bytes int) (driver.Pointer, error) {
	pointer, err := k.context.Allocate(bytes)
	if err == nil {
		k.onRelease(func() error { return k.context.Free(pointer) })
	}
	return pointer, err
}

func (k *kernel) resolve(a gpu.Address) driver.Pointer {
	if a.Tensor == nil {
		return k.scratch.Plus(a.Offset)
	}
	_, start := a.Tensor.Fenced()
	return k.regions[a.Tensor].Plus(start + a.Offset)
}

// eachOutput calls move with the host's and the device's copy of each output.
func (k *kernel) eachOutput(move func(host []byte, device driver.Pointer) error) error {
	return k.device.do(func() error {
		for t, pointer := range k.regions {
			if !t.IsOutput() {
				continue
			}
			region, _ := t.Fenced()
			if err := move(region, pointer); err != nil {
				return err
			}
		}
		return k.context.Wait()
	})
}

func (k *kernel) Push() error {
	return k.eachOutput(func(host []byte, device driver.Pointer) error { return k.context.Upload(device, host) })
}

func (k *kernel) Pull() error { return k.eachOutput(k.context.Download) }

func (k *kernel) Details() backend.Details { return k.device.details(k.path, k.notes) }

func (k *kernel) onRelease(release func() error) { k.releases = append(k.releases, release) }

func (k *kernel) release() (err error) {
	for _, release := range slices.Backward(k.releases) {
		err = cmp.Or(err, release())
	}
	k.releases = nil
	return err
}

func (k *kernel) Close() error { return k.device.do(k.release) }
