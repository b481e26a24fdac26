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
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/artifact"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Options adjust a measurement.
type Options struct {
	// Config and Files are for users' source.
	Config    protocol.Config
	Files     backend.Files
	Placement tensor.Placement
	// Building is told when building a kernel starts and ends, since that has its own time-out.
	Building func(started bool)
	// Round is set in a comparison.
	Round *Round
	// Keeper takes the files that leave the job. It may be nil.
	Keeper *artifact.Keeper
}

// Run measures spec on device. Whatever goes wrong is in the result.
func Run(spec job.Spec, device backend.Device, options Options) job.Result {
	m := &measurement{spec: spec, device: device, options: options, result: job.NewResult(spec, job.OK)}
	info := device.Info()
	m.result.Conditions = job.Conditions{Device: info.Chip, Driver: info.Driver, Emulated: info.Emulated}
	err := m.run()
	m.fail(err)
	m.keepEvidence()
	m.fail(errors.Join(err, m.close()))
	m.result.Sanitize(spec)
	return m.result
}

// fail does nothing for nil.
func (m *measurement) fail(err error) {
	if err != nil {
		m.result.Status, m.result.Fault = backend.Outcome(err)
		m.result.Reason, m.result.Cause = err.Error(), backend.CauseOf(err)
	}
}

type measurement struct {
	spec    job.Spec
	device  backend.Device
	options Options

	tensors tensor.Set
	task    backend.Task
	oracle  op.Oracle
	// seed is that of the inputs, and expected their right answers, or nil if nobody has needed those yet.
	seed     int64
	expected []op.Expectation
	// rewrites is set if the oracle changes the inputs to suit its answers, which then cannot wait until after a call.
	rewrites bool
	result   job.Result
}

func (m *measurement) close() (err error) {
	if m.oracle != nil {
		err = m.oracle.Close()
	}
	return errors.Join(err, m.tensors.Free())
}

func (m *measurement) run() error {
	if err := m.declare(); err != nil {
		return err
	}
	plan, twinPlan, err := m.plan()
	if err != nil {
		return err
	}
	if plan.Child || twinPlan.Child {
		m.options.Placement = tensor.Shared
	}
	if err := m.tensors.Allocate(m.spec.Seed, m.options.Placement); err != nil {
		return backend.Transient("too little memory is free: %w", err)
	}
	m.seed = m.spec.Seed
	if m.spec.Operation != nil {
		err = m.fill(m.seed)
	} else {
		m.tensors.Seal()
		if !m.knowsAnswers() {
			err = m.expect()
			m.rewrites = m.tensors.Seal()
		}
	}
	if err != nil {
		return err
	}

	t, err := m.try(plan, m.task.Program != nil)
	m.record(t)
	if err != nil || m.spec.Twin == nil {
		return err
	}
	return m.compareWithTwin(twinPlan)
}

// fill gives the tensors the inputs of a seed.
func (m *measurement) fill(seed int64) error {
	if seed != m.seed {
		m.seed, m.expected = seed, nil
	}
	if err := m.oracle.Fill(seed); err != nil {
		return err
	}
	if m.rewrites {
		if err := m.expect(); err != nil {
			return err
		}
	}
	// A generator may not keep to its seed.
	if m.tensors.Seal() && !m.rewrites {
		m.expected = nil
	}
	return nil
}

// expect computes the right answers, unless they are known.
func (m *measurement) expect() (err error) {
	if m.expected == nil {
		m.expected, err = m.oracle.Expect(rand.New(rand.NewPCG(uint64(m.seed), 0)))
	}
	if err == nil && len(m.expected) == 0 {
		return fmt.Errorf("%s has no reference to check against", m.spec.Op)
	}
	return err
}

// plan refuses what cannot run before any memory is touched.
func (m *measurement) plan() (plan, twinPlan backend.Plan, err error) {
	if m.spec.Cold && !m.device.Info().FlushesCache {
		return plan, twinPlan, backend.Unsupported("the %s back end cannot flush its cache for a cold measurement", m.spec.Backend)
	}
	if plan, err = m.planTask(m.task); err != nil {
		return plan, twinPlan, err
	}
	needed := m.tensors.Size() + plan.HostScratch + m.oracle.HostBytes()
	if m.spec.Twin != nil {
		task := m.task
		task.Variant, task.Program, task.Defines = m.spec.Twin.Variant, nil, nil
		var twinNeeds int64
		if twinPlan, twinNeeds, err = m.planTwin(task); err != nil {
			return plan, twinPlan, fmt.Errorf("%s: %w", task.Variant, err)
		}
		needed = max(needed, twinNeeds)
	}
	if round := m.options.Round; round != nil && round.Turns {
		// The other side may not have needed its reference yet.
		needed += m.oracle.HostBytes()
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
	// note says why the samples are not of repeated calls.
	note    string
	details backend.Details
	// watts is the CPU's power while it sampled, or 0.
	watts  float64
	before host.State
	after  host.State
}

// try builds, checks and times one variant. On success the tensors hold its outputs.
func (m *measurement) try(plan backend.Plan, audited bool) (t trial, err error) {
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
	if err != nil {
		return t, err
	}
	timed := m.spec.Timer != job.TimerNone && !m.device.Info().Untimed
	var stop job.Stop
	if timed && audited && firstRun < m.spec.Budget.MaxSampling {
		if err := m.stirFirst(s); err != nil {
			return t, err
		}
	}
	if timed {
		// The reference's garbage must not be collected in the middle of a sample.
		runtime.GC()
		// In turns, the counters would mix the two sides.
		alone, start := m.options.Round == nil || !m.options.Round.Turns, readEnergy(powercap)
		if stop, err = m.collect(s, firstRun); err != nil {
			return t, err
		}
		if alone && m.spec.Backend == backend.CPU {
			t.watts = readEnergy(powercap).wattsSince(start)
		}
		// A kernel can be right once and wrong, or idle, when repeated.
		if err := m.checked(kernel, &t, s.sample); err != nil {
			return t, fmt.Errorf("in the last timed sample: %w", err)
		}
	}
	if timed && plan.Child {
		if err := s.requireHonestClock(); err != nil {
			return t, err
		}
	}
	if audited {
		err = m.audit(s, &t)
	}
	if err != nil || !timed {
		return t, err
	}
	if t.timing, err = s.timing(stop); err != nil {
		return t, err
	}
	return t, m.requirePlausible(t)
}

func (m *measurement) build(plan backend.Plan) (kernel backend.Kernel, err error) {
	err = m.building(func() error {
		kernel, err = plan.Build()
		return err
	})
	return kernel, err
}

// building runs work under the build's time-out.
func (m *measurement) building(work func() error) error {
	if m.options.Building != nil {
		m.options.Building(true)
		defer m.options.Building(false)
	}
	return work()
}

// checked poisons the outputs, calls run, and judges what it wrote.
func (m *measurement) checked(kernel backend.Kernel, t *trial, run func() error) error {
	m.tensors.Poison()
	err := m.exchange(kernel, func() error {
		if err := run(); err != nil {
			return err
		}
		t.details, t.after = kernel.Details(), host.ReadState()
		return nil
	})
	if err != nil {
		return err
	}
	return m.judge(t)
}

// exchange calls run between giving the device the host's tensors and taking them back.
func (m *measurement) exchange(kernel backend.Kernel, run func() error) error {
	m.tensors.Restore()
	if err := kernel.Push(); err != nil {
		return err
	}
	if err := run(); err != nil {
		return err
	}
	if err := kernel.Pull(); err != nil {
		return err
	}
	if err := m.tensors.CheckInputs(); err != nil {
		return backend.Incorrect("%w", err)
	}
	return nil
}

// judge holds the outputs against the reference.
func (m *measurement) judge(t *trial) error {
	if err := m.tensors.CheckWrites(); err != nil {
		t.accuracy = nil
		return backend.Incorrect("%w", err)
	}
	return m.verify(t)
}

func (m *measurement) compareAll(t *trial) error {
	if err := m.expect(); err != nil {
		return err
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
	// A user's formula may count work that a good kernel rightly avoids.
	if m.spec.Operation != nil {
		return nil
	}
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
	c.Toolchain, c.Facts, c.Code = d.Toolchain, withEnergy(d.Facts, t.watts, t.timing.Seconds), d.Code
	if t.note != "" {
		c.Note(job.NoteInputs, t.note)
	}
	c.Emulated = c.Emulated || d.Emulated
	c.DescribeHost(t.before, t.after)
	c.ClockMHz, c.Celsius, c.Throttled = cmp.Or(d.ClockMHz, c.ClockMHz), cmp.Or(d.Celsius, c.Celsius), d.Throttled || c.Throttled
}
