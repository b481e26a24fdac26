// Package reference gives a user's operation its inputs and its right answers. It runs the user's generator and
// reference through the same loaders as a kernel, in processes of their own, over float64 copies of the tensors.
package reference

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/program"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Loader plans a program on the CPU.
type Loader func(backend.Task) (backend.Plan, error)

// New returns the oracle of an operation whose tensors are declared. Nothing is built until it is needed.
func New(d *op.Declared, tensors *tensor.Set, dtype tensor.DType, files backend.Files, load Loader) (op.Oracle, error) {
	plan := func(role backend.Role) (*helper, error) {
		p, twins, err := program.Helper(d, role, tensors, dtype)
		if err != nil {
			return nil, err
		}
		p.Files = files
		h := &helper{role: role, tensors: twins}
		h.plan, err = load(backend.Task{Problem: d, Tensors: twins, Program: p, Timer: job.TimerNone})
		return h, h.blame(err)
	}
	o := &oracle{operation: d, tensors: tensors}
	var err error
	if o.reference, err = plan(backend.Reference); err == nil && d.Generator != nil {
		o.generator, err = plan(backend.Generator)
	}
	return o, err
}

type oracle struct {
	operation *op.Declared
	tensors   *tensor.Set
	// generator may be nil.
	reference, generator *helper
}

func (o *oracle) Fill(seed int64) error {
	o.tensors.Fill(seed)
	if o.generator == nil {
		return nil
	}
	err := o.generator.run(func(twin *tensor.Tensor) {
		if t := o.tensors.Named(twin.Name); t != nil {
			twin.Convert(t.DType, t.Bytes())
		} else {
			tensor.As[int64](twin.Bytes())[0] = seed
		}
	})
	if err != nil {
		return err
	}
	for _, t := range o.tensors.All() {
		if t.IsInput() && !t.DType.IsQuantized() {
			twin := o.generator.tensors.Named(t.Name)
			t.Convert(twin.DType, twin.Bytes())
		}
	}
	return nil
}

func (o *oracle) give(twin *tensor.Tensor) {
	t := o.tensors.Named(twin.Name)
	twin.Convert(t.DType, t.Given())
}

// Load builds the reference and starts its process, without calling it.
func (o *oracle) Load() error { return o.reference.load(o.give) }

func (o *oracle) Expect(*rand.Rand) (expected []op.Expectation, err error) {
	if err := o.reference.run(o.give); err != nil {
		return nil, err
	}
	for _, t := range o.tensors.All() {
		if t.IsOutput() {
			e, err := op.ExpectWhole(o.tensors, t, o.reference.tensors.Named(t.Name).Bytes(), o.operation.ToleranceOf(t.Name))
			if err != nil {
				return nil, err
			}
			expected = append(expected, e)
		}
	}
	return expected, nil
}

func (o *oracle) HostBytes() int64 { return o.reference.hostBytes() + o.generator.hostBytes() }

func (o *oracle) Close() error { return errors.Join(o.reference.close(), o.generator.close()) }

// helper is a reference or a generator, with its tensors.
type helper struct {
	role    backend.Role
	tensors *tensor.Set
	plan    backend.Plan
	kernel  backend.Kernel
}

// load has give write each input, and builds the program unless it is running.
func (h *helper) load(give func(input *tensor.Tensor)) (err error) {
	if h.kernel == nil {
		if err := h.tensors.Allocate(0, tensor.Shared); err != nil {
			return backend.Transient("too little memory is free: %w", err)
		}
	}
	for _, t := range h.tensors.All() {
		if t.IsInput() {
			give(t)
		}
	}
	if h.kernel == nil {
		if h.kernel, err = h.plan.Build(); err != nil {
			h.kernel = nil
			return h.blame(err)
		}
	}
	return nil
}

// run is load, and one call of the program.
func (h *helper) run(give func(input *tensor.Tensor)) error {
	if err := h.load(give); err != nil {
		return err
	}
	h.tensors.Poison()
	if err := h.kernel.Push(); err != nil {
		return h.blame(err)
	}
	if _, err := h.kernel.Run(1); err != nil {
		return h.blame(err)
	}
	return h.blame(cmp.Or(h.kernel.Pull(), h.tensors.CheckWrites()))
}

func (h *helper) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w (in the %s)", err, h.role)
}

func (h *helper) hostBytes() int64 {
	if h == nil {
		return 0
	}
	return h.tensors.Size() + h.plan.HostScratch
}

func (h *helper) close() (err error) {
	if h == nil {
		return nil
	}
	if h.kernel != nil {
		err = h.kernel.Close()
	}
	return errors.Join(err, h.tensors.Free())
}
