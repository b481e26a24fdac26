package dispatch

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// router is the CPU, with the power to send a product to the machine's GPU.
type router struct {
	*device
	config     protocol.Config
	candidates []backend.Backend
	// gpu is opened by the first job that routes, so that other jobs never wake a driver.
	gpu *device
}

func (r *router) Close() error {
	if r.gpu == nil {
		return r.device.Close()
	}
	return errors.Join(r.gpu.Close(), r.device.Close())
}

func (r *router) Plan(task backend.Task) (backend.Plan, error) {
	if task.Variant == backend.Auto {
		switch p := task.Problem.(type) {
		case *op.MatMul:
			if err := backend.RequireF32("the auto variant", p); err != nil {
				return backend.Plan{}, err
			}
			return r.planRouted(task, p, false)
		case *op.DispatchCalibrate:
			return r.planRouted(task, p.MatMul, true)
		}
	}
	return r.device.Plan(task)
}

// findGPU leaves r.gpu nil where there is none. A GPU that is there but failing is an error, not a route.
func (r *router) findGPU() error {
	for _, candidate := range r.candidates {
		if r.gpu != nil {
			break
		}
		opened, err := candidate.Open(r.config)
		if _, fault := backend.Outcome(err); fault == job.FaultNoDevice {
			continue
		}
		if err != nil {
			return fmt.Errorf("opening %s to route to: %w", candidate.Name, err)
		}
		if multiplier, ok := opened.(backend.Multiplier); ok {
			r.gpu = &device{multiplier, r.now}
		} else if err := opened.Close(); err != nil {
			return err
		}
	}
	return nil
}

// store returns where this pair's calibration belongs, or else why it is kept nowhere.
func (r *router) store() (s store, whyNot string) {
	cpu, gpu := r.MultiplyDetails(), r.gpu.Info()
	switch {
	case gpu.Emulated:
		return s, "the GPU is emulated"
	case r.config.CacheDir == "":
		return s, "there is no cache directory"
	}
	return store{
		dir:     filepath.Join(r.config.CacheDir, "dispatch"),
		pairing: pairing{storeVersion, r.Info().Chip, cpu.Path, cpu.Threads, gpu.Chip, gpu.Driver},
	}, ""
}

func (r *router) stored() (calibration, bool) {
	if s, whyNot := r.store(); whyNot == "" {
		return s.load()
	}
	return calibration{}, false
}

// calibrate also returns a note on what became of the result. Only a job that is there to store it fails when it cannot.
func (r *router) calibrate(mustStore bool) (c calibration, note string, err error) {
	c, err = calibrator{r.Multiplier, r.gpu.Multiplier, r.gpu.Info().Emulated, r.now}.calibrate()
	if err != nil {
		return c, "", err
	}
	s, whyNot := r.store()
	if whyNot == "" {
		if err = s.save(c); err == nil {
			return c, "measured and stored", nil
		}
		if mustStore {
			return c, "", backend.Transient("storing the calibration: %w", err)
		}
		whyNot = err.Error()
	}
	return c, "measured, not stored: " + whyNot, nil
}

func (r *router) planRouted(task backend.Task, p *op.MatMul, recalibrate bool) (backend.Plan, error) {
	// On the CPU the weights are already where they are needed.
	task.Problem, task.Variant = p, backend.Tuned
	onCPU, err := r.Multiplier.Plan(task)
	if err == nil {
		err = r.findGPU()
	}
	if err != nil {
		return backend.Plan{}, err
	}
	if r.gpu == nil {
		return backend.Plan{HostScratch: onCPU.HostScratch, Build: func() (backend.Kernel, error) {
			kernel, err := onCPU.Build()
			return &routedKernel{Kernel: kernel, notes: map[string]string{"route": routeCPU, "route_reason": "this machine has no GPU"}}, err
		}}, nil
	}

	c, known := r.stored()
	known = known && !recalibrate
	scratch := onCPU.HostScratch
	if !known || flopsOf(p) > c.crossover() {
		scratch += max(ladderScratch, cachedScratch(p)+int64(p.C.Size()))
	}
	return backend.Plan{HostScratch: scratch, Build: func() (backend.Kernel, error) {
		origin := "stored earlier"
		if !known {
			if c, origin, err = r.calibrate(recalibrate); err != nil {
				return nil, err
			}
		}
		return r.buildRouted(p, onCPU, c, origin)
	}}, nil
}

func flopsOf(p *op.MatMul) float64 { return p.Work(tensor.F32).FLOPs }

// The values of a result's "route" note.
const (
	routeCPU = "cpu"
	routeGPU = "gpu"
)

func (r *router) buildRouted(p *op.MatMul, onCPU backend.Plan, c calibration, origin string) (backend.Kernel, error) {
	route, reason := r.route(flopsOf(p), c)
	kernel, err := onCPU.Build()
	difference := 0.0
	if err == nil && route == routeGPU {
		kernel, difference, err = r.moveToGPU(p, kernel)
	}
	if err != nil {
		return nil, err
	}
	metrics := map[string]float64{"max_cpu_gpu_difference": max(difference, c.largestDifference())}
	if crossover := c.crossover(); !math.IsInf(crossover, 1) {
		metrics["crossover_flops"] = crossover
	}
	gpu := r.gpu.Info()
	notes := map[string]string{"route": route, "route_reason": reason, "gpu": gpu.Chip, "calibration": origin}
	return &routedKernel{kernel, notes, metrics, gpu.Emulated}, nil
}

func (r *router) route(flops float64, c calibration) (route, reason string) {
	largestProbe := c.Probes[len(c.Probes)-1].FLOPs
	switch crossover := c.crossover(); {
	case math.IsInf(crossover, 1):
		return routeCPU, fmt.Sprintf("the GPU was still slower at %.3g FLOPs", largestProbe)
	case r.gpu.Info().Emulated && flops > largestProbe:
		// An emulator can win a tiny probe by chance, and would take hours over a real product.
		return routeCPU, fmt.Sprintf("an emulated GPU gets at most %.3g FLOPs", largestProbe)
	case flops > crossover:
		return routeGPU, fmt.Sprintf("%.3g FLOPs is above the crossover of %.3g", flops, crossover)
	default:
		return routeCPU, fmt.Sprintf("%.3g FLOPs is not above the crossover of %.3g", flops, crossover)
	}
}

// moveToGPU closes onCPU, and returns the GPU's kernel and the largest difference between their results.
func (r *router) moveToGPU(p *op.MatMul, onCPU backend.Kernel) (onGPU backend.Kernel, difference float64, err error) {
	_, err = onCPU.Run(1)
	if err := errors.Join(err, onCPU.Close()); err != nil {
		return nil, 0, err
	}
	fromCPU := slices.Clone(p.C.F32())
	if onGPU, err = r.gpu.buildCached([]*op.MatMul{p}, op.CacheHot, false); err != nil {
		return nil, 0, err
	}
	if _, err = onGPU.Run(1); err == nil {
		difference, err = compare(fromCPU, p.C.F32())
	}
	if err != nil {
		return nil, 0, errors.Join(err, onGPU.Close())
	}
	return onGPU, difference, nil
}

// routedKernel is the kernel of the chosen device, with the record of that choice.
type routedKernel struct {
	backend.Kernel
	notes    map[string]string
	metrics  map[string]float64
	emulated bool
}

func (k *routedKernel) Details() backend.Details {
	details := k.Kernel.Details()
	details.Notes, details.Metrics = merged(details.Notes, k.notes), merged(details.Metrics, k.metrics)
	details.Emulated = details.Emulated || k.emulated
	return details
}
