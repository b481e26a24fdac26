package cuda

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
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
	// onHost is set if a step is a user's host function.
	onHost    bool
	toolchain string
	facts     facts

	// regions has the device's copy of each tensor, fences included.
	regions map[*tensor.Tensor]driver.Pointer
	// originals has the values that were last pushed of each tensor that is updated in place.
	originals map[*tensor.Tensor]driver.Pointer
	scratch   driver.Pointer
	queues    []func() error
	timer     timer
	// releases undo the set-up, last first.
	releases []func() error
}

func (d *device) build(p *program, task backend.Task) (backend.Kernel, error) {
	k := &kernel{
		device: d, task: task, path: p.path, onHost: p.onHost, notes: map[string]string{},
		regions: map[*tensor.Tensor]driver.Pointer{}, originals: map[*tensor.Tensor]driver.Pointer{},
	}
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
	for i, s := range slices.Concat(p.setUp, p.steps) {
		if i == len(p.setUp) {
			// Facts are of what is timed.
			k.facts = facts{}
		}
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

// launcher is how every kernel is queued. Beside what driver.NewArguments takes, a value may be a gpu.Address or a tiledView.
func (k *kernel) launcher(f function, values []any) (func() error, error) {
	arguments, err := k.arguments(values)
	if err != nil {
		return nil, err
	}
	k.facts.addCode(f.code, f.symbol)
	return func() error { return k.context.Launch(f.handle, f.shape, arguments) }, k.facts.addLaunch(k.device, f.handle, f.shape)
}

func (k *kernel) arguments(values []any) (_ driver.Arguments, err error) {
	values = slices.Clone(values)
	for i, value := range values {
		switch a := value.(type) {
		case gpu.Address:
			values[i] = k.resolve(a)
		case tiledView:
			if values[i], err = k.context.Map(k.resolve(a.start), a.Tiling); err != nil {
				return nil, err
			}
		}
	}
	return driver.NewArguments(values...)
}

func (k *kernel) placeTensors(scratchBytes int) (err error) {
	for _, t := range k.task.Tensors.All() {
		region, _ := t.Fenced()
		if k.regions[t], err = k.allocate(len(region)); err != nil {
			return err
		}
		if t.Role == tensor.InPlace {
			if k.originals[t], err = k.allocate(t.Size()); err != nil {
				return err
			}
		}
		if err := k.upload(t); err != nil {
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

func (k *kernel) upload(t *tensor.Tensor) error {
	region, _ := t.Fenced()
	if err := k.context.Upload(k.regions[t], region); err != nil || t.Role != tensor.InPlace {
		return err
	}
	return k.context.Copy(k.originals[t], k.resolve(gpu.Start(t)), t.Size())
}

// queueRestore undoes the updates in place since the last Push.
func (k *kernel) queueRestore() (err error) {
	for t, original := range k.originals {
		err = cmp.Or(err, k.context.Copy(k.resolve(gpu.Start(t)), original, t.Size()))
	}
	return err
}

// isUsers is true of a kernel that is not trusted.
func (k *kernel) isUsers() bool { return k.task.Program != nil }

// exchange moves the outputs, or all the tensors of a user's kernel.
func (k *kernel) exchange(move func(t *tensor.Tensor) error) error {
	return k.device.do(func() error {
		for _, t := range k.task.Tensors.All() {
			if !t.IsOutput() && !k.isUsers() {
				continue
			}
			if err := move(t); err != nil {
				return err
			}
		}
		return k.context.Wait()
	})
}

func (k *kernel) Push() error { return k.exchange(k.upload) }

func (k *kernel) Pull() error {
	return k.exchange(func(t *tensor.Tensor) error {
		region, _ := t.Fenced()
		return k.context.Download(region, k.regions[t])
	})
}

func (k *kernel) Details() backend.Details {
	details := k.device.details(k.path, k.notes)
	details.Toolchain, details.Code, details.Facts = k.toolchain, k.facts.digest(), maps.Clone(k.facts.values)
	if details.Facts == nil {
		details.Facts = job.Facts{}
	}
	// A card's power follows its load too slowly to say anything of one call.
	if monitor := k.device.monitor; monitor != nil && k.task.Timer != job.TimerNone && !k.task.Cold {
		if watts := monitor.Watts(); watts > 0 {
			details.Facts[job.FactWatts] = watts
		}
	}
	return details
}

func (k *kernel) onRelease(release func() error) { k.releases = append(k.releases, release) }

func (k *kernel) release() (err error) {
	for _, release := range slices.Backward(k.releases) {
		err = cmp.Or(err, release())
	}
	k.releases = nil
	return err
}

func (k *kernel) Close() error { return k.device.do(k.release) }
