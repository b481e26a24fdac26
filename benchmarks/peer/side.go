package main

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// side is one of the things being compared. All are timed by the code in this file.
type side struct {
	name  string
	timer job.Timer
	// run does warmUps iterations, and then times the given number straight after them.
	run func(warmUps, iterations int) (backend.Elapsed, error)

	batch   int
	seconds []float64
}

// calibrate warms the side up and finds how many iterations fill a turn. It returns the time of one.
func (s *side) calibrate(turn time.Duration) (float64, error) {
	// The first call pays for page faults and lazy set-up.
	if _, err := s.run(0, 1); err != nil {
		return 0, err
	}
	for s.batch = 1; ; {
		elapsed, err := s.run(0, s.batch)
		if err != nil {
			return 0, err
		}
		shortfall := turn.Seconds() / float64(elapsed.Wall)
		if shortfall <= 1 {
			return s.perIteration(elapsed), nil
		}
		s.batch = int(math.Ceil(float64(s.batch) * min(100, 1.2*shortfall)))
	}
}

// takeTurn adds a sample. The warm-up wakes the side's threads and refills the caches after the others' turns.
func (s *side) takeTurn() error {
	elapsed, err := s.run((s.batch+2)/4, s.batch)
	s.seconds = append(s.seconds, s.perIteration(elapsed))
	return err
}

func (s *side) perIteration(e backend.Elapsed) float64 {
	if s.timer != job.TimerWall && e.Device > 0 {
		return float64(e.Device) / float64(s.batch)
	}
	return float64(e.Wall) / float64(s.batch)
}

// timesAsFast is the median, over the rounds, of how many times as fast s was as other.
func (s *side) timesAsFast(other *side) float64 {
	ratios := make([]float64, len(s.seconds))
	for round, seconds := range s.seconds {
		ratios[round] = other.seconds[round] / seconds
	}
	return stats.Median(ratios)
}

// ours is a job on the farm's own device.
type ours struct {
	side
	spec    job.Spec
	tensors tensor.Set
	kernel  backend.Kernel
}

// buildOurs refuses a job that does not give the right answer.
func buildOurs(spec job.Spec, device backend.Device) (*ours, error) {
	untimed := spec
	untimed.Timer, untimed.Twin = job.TimerNone, nil
	if result := measure.Run(untimed, device, measure.Options{}); result.Status != job.OK {
		return nil, fmt.Errorf("%s: %s", result.Status, result.Reason)
	}
	op, err := op.Parse(spec)
	if err != nil {
		return nil, err
	}
	o := &ours{spec: spec}
	o.side = side{name: spec.Name, timer: spec.Timer, run: o.runKernel}
	problem := op.Declare(&o.tensors, tensor.DType(spec.DType))
	plan, err := device.Plan(backend.Task{Problem: problem, Tensors: &o.tensors, Variant: spec.Variant, Defines: spec.Defines, Timer: spec.Timer, Cold: spec.Cold})
	if err != nil {
		return nil, err
	}
	if err := o.tensors.Allocate(spec.Seed, tensor.Guarded); err != nil {
		return nil, err
	}
	if o.kernel, err = plan.Build(); err != nil {
		return nil, errors.Join(err, o.tensors.Free())
	}
	return o, nil
}

func (o *ours) runKernel(warmUps, iterations int) (backend.Elapsed, error) {
	if warmUps > 0 {
		if _, err := o.kernel.Run(warmUps); err != nil {
			return backend.Elapsed{}, err
		}
	}
	start := time.Now()
	elapsed, err := o.kernel.Run(iterations)
	if elapsed.Wall == 0 {
		elapsed.Wall = job.Seconds(time.Since(start).Seconds())
	}
	return elapsed, err
}

func (o *ours) close() error { return errors.Join(o.kernel.Close(), o.tensors.Free()) }
