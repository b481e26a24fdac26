// Package cpu is the back end that every machine has.
package cpu

import (
	"cmp"
	"runtime"

	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/ops"
)

// Backend opens the host's CPU.
var Backend = backend.Backend{Name: backend.CPU, Open: open}

type device struct{ threads int }

func open(config backend.Config) (backend.Device, error) {
	return &device{threads: cmp.Or(config.Threads, runtime.GOMAXPROCS(0))}, nil
}

func (d *device) Info() backend.Info { return backend.Info{Chip: host.Chip()} }

func (d *device) Close() error { return nil }

func (d *device) Plan(task backend.Task) (backend.Plan, error) {
	if p, ok := task.Problem.(*ops.AttentionForward); ok && task.Variant == backend.Scalar {
		return d.planScalarForward(p)
	}
	return backend.Plan{}, backend.Unsupported("the CPU has no %s variant of this operation", task.Variant)
}

// kernel repeats one function over the host's tensors.
type kernel struct {
	backend.SharedMemory
	once    func()
	details backend.Details
}

func (k *kernel) Run(iterations int) (backend.Elapsed, error) {
	for range iterations {
		k.once()
	}
	return backend.Elapsed{}, nil
}

func (k *kernel) Details() backend.Details { return k.details }

func (k *kernel) Close() error { return nil }
