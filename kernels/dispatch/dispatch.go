// Package dispatch decides where a matrix product runs, and keeps its weights there.
// It sees devices only as Multipliers, so it is the same code for every GPU.
package dispatch

import (
	"time"

	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// Extend gives the dispatch operations to those of backends whose devices are Multipliers.
// The CPU also gets calibration and the auto variant, which look for a GPU among the others.
func Extend(backends ...backend.Backend) []backend.Backend { return extend(backends, time.Now) }

// clock is time.Now outside tests.
type clock func() time.Time

func extend(backends []backend.Backend, now clock) []backend.Backend {
	var gpus []backend.Backend
	for _, b := range backends {
		if kernels.Describe(b.Name).Offload {
			gpus = append(gpus, b)
		}
	}
	extended := make([]backend.Backend, len(backends))
	for i, b := range backends {
		extended[i] = b
		extended[i].Open = func(config protocol.Config) (backend.Device, error) {
			opened, err := b.Open(config)
			multiplier, ok := opened.(backend.Multiplier)
			if err != nil || !ok {
				return opened, err
			}
			d := &device{multiplier, now}
			if b.Name == backend.CPU {
				return &router{device: d, config: config, candidates: gpus}, nil
			}
			return d, nil
		}
	}
	return extended
}

// WithCache gives one open device the weight-cache and layer operations.
func WithCache(multiplier backend.Multiplier) backend.Multiplier {
	return &device{multiplier, time.Now}
}

// device is a Multiplier that also runs the problems built on the weight cache.
type device struct {
	backend.Multiplier
	now clock
}

func (d *device) Plan(task backend.Task) (backend.Plan, error) {
	switch p := task.Problem.(type) {
	case *op.DispatchCache:
		return d.planCached(task, []*op.MatMul{p.MatMul}, p.Use, false)
	case *op.DispatchLayer:
		return d.planCached(task, p.Products, op.CacheHot, p.Batched)
	default:
		return d.Multiplier.Plan(task)
	}
}
