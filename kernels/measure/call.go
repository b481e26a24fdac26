package measure

import (
	"cmp"
	"errors"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Call builds spec's kernel for a profiler's pass, gives it its inputs, and hands it to use.
// Nothing is checked or timed.
func Call(spec job.Spec, device backend.Device, options Options, pass backend.Pass, use func(backend.Kernel) error) (err error) {
	m := &measurement{spec: spec, device: device, options: options, seed: spec.Seed}
	defer func() { err = errors.Join(err, m.close()) }()
	if err := m.declare(); err != nil {
		return err
	}
	m.task.Pass = pass
	plan, err := m.planTask(m.task)
	if err != nil {
		return err
	}
	if plan.Child {
		m.options.Placement = tensor.Shared
	}
	if err := m.tensors.Allocate(spec.Seed, m.options.Placement); err != nil {
		return err
	}
	if spec.Operation != nil {
		err = m.fill(spec.Seed)
	} else {
		// A built-in operation's oracle may change the inputs.
		m.tensors.Seal()
		err = m.expect()
		m.tensors.Seal()
	}
	if err != nil {
		return err
	}
	kernel, err := m.build(plan)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, kernel.Close()) }()
	if err := kernel.Push(); err != nil {
		return err
	}
	return use(kernel)
}
