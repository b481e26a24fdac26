// Package measure turns a job into a result: it makes the inputs, checks the
// kernel's answer, and only then times it.
package measure

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Options adjust a measurement. The zero value is what a worker uses.
type Options struct {
	Placement tensor.Placement
	// Building is told when building a kernel starts and ends, since that has its own time-out.
	Building func(started bool)
}

// Run measures spec on device. Whatever goes wrong is in the result.
func Run(spec job.Spec, device backend.Device, options Options) job.Result {
	m := &measurement{spec: spec, device: device, options: options, result: job.NewResult(spec, job.OK)}
	info := device.Info()
	m.result.Conditions = job.Conditions{Device: info.Chip, Driver: info.Driver, Emulated: info.Emulated}
	if err := errors.Join(m.run(), m.tensors.Free()); err != nil {
		m.result.Status, m.result.Fault = backend.Outcome(err)
		m.result.Reason = err.Error()
	}
	m.result.Sanitize(spec)
	return m.result
}

type measurement struct {
	spec    job.Spec
	device  backend.Device
	options Options

	tensors  tensor.Set
	problem  op.Problem
	expected []op.Expectation
	result   job.Result
}

func (m *measurement) run() error {
	op, err := op.Parse(m.spec)
	if err != nil {
		return err
	}
	m.problem = op.Declare(&m.tensors, tensor.DType(m.spec.DType))
	plan, twinPlan, err := m.plan()
	if err != nil {
		return err
	}
	if err := m.tensors.Allocate(m.spec.Seed, m.options.Placement); err != nil {
		return backend.Transient("too little memory is free: %w", err)
	}
	m.expected = m.problem.Expect(rand.New(rand.NewPCG(uint64(m.spec.Seed), 0)))
	if len(m.expected) == 0 {
		return fmt.Errorf("%s has no reference to check against", m.spec.Op)
	}

	t, err := m.try(plan)
	m.record(t)
	if err != nil || m.spec.Twin == nil {
		return err
	}
	return m.compareWithTwin(twinPlan)
}

// plan refuses what cannot run before any memory is touched.
func (m *measurement) plan() (plan, twinPlan backend.Plan, err error) {
	if m.spec.Cold && !m.device.Info().FlushesCache {
		return plan, twinPlan, backend.Unsupported("the %s back end cannot flush its cache for a cold measurement", m.spec.Backend)
	}
	task := backend.Task{Problem: m.problem, Tensors: &m.tensors, Variant: m.spec.Variant, Timer: m.spec.Timer, Cold: m.spec.Cold}
	if plan, err = m.device.Plan(task); err != nil {
		return plan, twinPlan, err
	}
	needed := m.tensors.Size() + plan.HostScratch
	if m.spec.Twin != nil {
		task.Variant = m.spec.Twin.Variant
		if twinPlan, err = m.device.Plan(task); err != nil {
			return plan, twinPlan, fmt.Errorf("%s: %w", task.Variant, err)
		}
		// The first variant's outputs are kept while the twin runs.
		needed = max(needed, 2*m.tensors.Size()+twinPlan.HostScratch)
	}
	memory, err := host.ReadMemory()
	if err != nil {
		return plan, twinPlan, backend.Transient("reading the free memory: %w", err)
	}
	return plan, twinPlan, requireMemory(needed, memory)
}

// requireMemory tells a case that never fits this machine from one that has to wait for other programs, whose result is missed.
func requireMemory(needed int64, memory host.Memory) error {
	const referenceAndRuntime, gigabyte = 100 << 20, 1e9
	needed += referenceAndRuntime
	switch {
	case needed <= memory.Available:
		return nil
	case needed > memory.Limit:
		return backend.Unsupported("needs %.1f GB of memory, and the machine has %.1f GB in all", float64(needed)/gigabyte, float64(memory.Limit)/gigabyte)
	default:
		return backend.Transient("needs %.1f GB of memory, and other programs leave %.1f GB", float64(needed)/gigabyte, float64(memory.Available)/gigabyte)
	}
}

// trial is what one variant gave, as far as it got.
type trial struct {
	built    time.Duration
	accuracy *accuracy
	timing   job.Timing
	details  backend.Details
	before   host.State
	after    host.State
}

// try builds, checks and times one variant. On success the tensors hold its outputs.
func (m *measurement) try(plan backend.Plan) (t trial, err error) {
	start := time.Now()
	kernel, err := m.build(plan)
	t.built = time.Since(start)
	if err != nil {
		return t, err
	}
	defer func() { err = cmp.Or(err, kernel.Close()) }()

	s := &sampler{kernel: kernel, wanted: m.spec.Timer, budget: m.spec.Budget, now: time.Now}
	var firstRun job.Seconds
	t.before = host.ReadState()
	err = m.checked(kernel, &t, func() (err error) {
		_, firstRun, err = s.run(1)
		return err
	})
	if err != nil || m.spec.Timer == job.TimerNone || m.device.Info().Untimed {
		return t, err
	}

	// The reference's garbage must not be collected in the middle of a sample.
	runtime.GC()
	stop, err := s.collect(firstRun)
	if err != nil {
		return t, err
	}
	// A kernel can be right once and wrong, or idle, when repeated.
	if err := m.checked(kernel, &t, s.sample); err != nil {
		return t, fmt.Errorf("in the last timed sample: %w", err)
	}
	if t.timing, err = s.timing(stop); err != nil {
		return t, err
	}
	return t, m.requirePlausible(t)
}

func (m *measurement) build(plan backend.Plan) (backend.Kernel, error) {
	if m.options.Building != nil {
		m.options.Building(true)
		defer m.options.Building(false)
	}
	return plan.Build()
}

// checked poisons the outputs, calls run, and judges what it wrote.
func (m *measurement) checked(kernel backend.Kernel, t *trial, run func() error) error {
	m.tensors.Poison()
	if err := kernel.Push(); err != nil {
		return err
	}
	if err := run(); err != nil {
		return err
	}
	t.details, t.after = kernel.Details(), host.ReadState()
	if err := kernel.Pull(); err != nil {
		return err
	}
	if err := m.tensors.CheckWrites(); err != nil {
		t.accuracy = nil
		return backend.Incorrect("%w", err)
	}
	t.accuracy = cmp.Or(t.accuracy, new(accuracy))
	for _, expectation := range m.expected {
		a, err := compare(expectation)
		if expectation.Checksum == nil || err != nil {
			t.accuracy.include(a)
		}
		if err != nil {
			return backend.Incorrect("%w", err)
		}
	}
	return nil
}

// requirePlausible rejects a rate that the hardware cannot reach: the timer is wrong, or work was skipped.
func (m *measurement) requirePlausible(t trial) error {
	flops, bytes := m.spec.Work.FLOPs / *t.timing.Seconds, m.spec.Work.Bytes / *t.timing.Seconds
	if limit := t.details.MaxFLOPS; limit > 0 && flops > limit {
		return backend.Incorrect("%.3g TFLOPs is above the device's ceiling of %.3g", flops/1e12, limit/1e12)
	}
	if limit := t.details.MaxBytesPerSecond; limit > 0 && bytes > limit {
		return backend.Incorrect("%.4g GB/s is above the device's ceiling of %.4g", bytes/1e9, limit/1e9)
	}
	return nil
}

func (m *measurement) record(t trial) {
	r, c, d := &m.result, &m.result.Conditions, t.details
	r.Timing, r.BuildSeconds, r.Metrics = t.timing, t.built.Seconds(), d.Metrics
	if t.accuracy != nil {
		r.MaxError, r.WorstRowError = job.Finite(t.accuracy.relativeL2), job.Finite(t.accuracy.worstRow)
	}
	c.Path, c.Threads, c.Notes = d.Path, d.Threads, d.Notes
	c.Emulated = c.Emulated || d.Emulated
	host.Describe(c, t.before, t.after)
	c.ClockMHz, c.Celsius, c.Throttled = cmp.Or(d.ClockMHz, c.ClockMHz), cmp.Or(d.Celsius, c.Celsius), d.Throttled || c.Throttled
}
