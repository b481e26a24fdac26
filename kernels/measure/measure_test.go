package measure

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// multiplier is a device that computes a matrix product rightly, and then lets a test spoil it.
type multiplier struct {
	backend.Device
	backend.SharedMemory
	spoil   func(variant string, p *op.MatMul)
	details backend.Details
	task    backend.Task
	built   bool
}

func (m *multiplier) Info() protocol.Info      { return protocol.Info{Chip: "test", Driver: "1.2"} }
func (m *multiplier) Details() backend.Details { return m.details }
func (m *multiplier) Close() error             { return nil }

func (m *multiplier) Plan(task backend.Task) (backend.Plan, error) {
	return backend.Plan{Build: func() (backend.Kernel, error) {
		m.task, m.built = task, true
		return m, nil
	}}, nil
}

func (m *multiplier) Run(iterations int) (backend.Elapsed, error) {
	p := m.task.Problem.(*op.MatMul)
	for range iterations {
		for i := range p.C.F32() {
			sum := 0.0
			for k := range p.K {
				sum += float64(p.A.F32()[i/p.N*p.K+k]) * float64(p.B.F32()[i%p.N*p.K+k])
			}
			p.C.F32()[i] = float32(sum)
		}
	}
	if m.spoil != nil {
		m.spoil(m.task.Variant, p)
	}
	return backend.Elapsed{}, nil
}

func product(t *testing.T, params string) job.Spec {
	spec := job.Spec{
		ID: job.ID{Name: "x", Variant: backend.Tuned, DType: "f32"}, Op: "matmul", Params: json.RawMessage(params), Seed: 5,
		Timer: job.TimerWall, Budget: job.Budget{MaxSampling: 0.01},
	}
	require.NoError(t, op.Define(&spec))
	return spec
}

const small = `{"m": 40, "n": 64, "k": 8}`

func TestARightAnswerIsTimedWithItsConditions(t *testing.T) {
	result := Run(product(t, small), &multiplier{details: backend.Details{Path: "plain", Threads: 1, Throttled: true}}, Options{})
	require.Equal(t, job.OK, result.Status, result.Reason)
	require.InEpsilon(t, 2*40*64*8/1e12 / *result.Seconds, *result.TFLOPs, 1e-12)
	require.Less(t, *result.MaxError, 1e-7)
	c := result.Conditions
	require.Equal(t, []any{"test", "1.2", "plain", 1, true}, []any{c.Device, c.Driver, c.Path, c.Threads, c.Throttled})
	require.NotNil(t, c.Load)
}

func TestWrongAnswersGetNoTime(t *testing.T) {
	scale := func(values []float32, factor float32) {
		for i := range values {
			values[i] *= factor
		}
	}
	drift := float32(1)
	for reason, spoil := range map[string]func(*op.MatMul){
		"c has a relative error of 1,":    func(p *op.MatMul) { clear(p.C.F32()) },
		"c has a relative error of 3e-05": func(p *op.MatMul) { scale(p.C.F32(), 1.00003) },
		"the part from c[2 16]":           func(p *op.MatMul) { p.C.F32()[2*64+20] += 8e-4 },
		"c[39 63] is NaN or infinite":     func(p *op.MatMul) { p.C.F32()[40*64-1] = float32(math.Inf(1)) },
		"changed its input a":             func(p *op.MatMul) { p.A.F32()[7] = 0 },
		"in the last timed sample: c has a": func(p *op.MatMul) {
			scale(p.C.F32(), drift)
			drift = 1.001
		},
		"wrote 1 bytes before the start of b": func(p *op.MatMul) {
			region, offset := p.B.Fenced()
			region[offset-1] = 0
		},
	} {
		result := Run(product(t, small), &multiplier{spoil: func(_ string, p *op.MatMul) { spoil(p) }}, Options{})
		require.Equal(t, job.Incorrect, result.Status, reason)
		require.Contains(t, result.Reason, reason)
		require.Equal(t, job.Timing{}, result.Timing)
		_, err := json.Marshal(result)
		require.NoError(t, err)
	}
}

func TestARateAboveTheCeilingIsRejected(t *testing.T) {
	for _, details := range []backend.Details{{MaxFLOPS: 1}, {MaxBytesPerSecond: 1}} {
		result := Run(product(t, small), &multiplier{details: details}, Options{})
		require.Equal(t, job.Incorrect, result.Status)
		require.Contains(t, result.Reason, "above the device's ceiling")
	}
}

func TestTwinsMustAgree(t *testing.T) {
	device := &multiplier{spoil: func(variant string, p *op.MatMul) {
		if variant == backend.Vanilla {
			p.C.F32()[7] += 2e-5
		}
	}}
	spec := product(t, small)
	spec.Twin = &job.Twin{Variant: backend.Vanilla, MaxAbs: 1e-4}
	result := Run(spec, device, Options{})
	require.Equal(t, job.OK, result.Status, result.Reason)
	require.InEpsilon(t, 2e-5, *result.Twin.MaxAbsDiff, 0.05)
	require.NotNil(t, result.Twin.Seconds)

	spec.Twin.MaxAbs = 1e-5
	result = Run(spec, device, Options{})
	require.Equal(t, job.Incorrect, result.Status)
	require.Nil(t, result.Twin.Seconds)
}

func TestWhatCannotRunIsRefusedBeforeAnyWork(t *testing.T) {
	cold := product(t, small)
	cold.Cold = true
	for reason, spec := range map[string]job.Spec{"GB of memory": product(t, `{"m": 1, "n": 4000000, "k": 4000000}`), "cannot flush": cold} {
		device := new(multiplier)
		result := Run(spec, device, Options{})
		require.Equal(t, job.Unsupported, result.Status)
		require.Contains(t, result.Reason, reason)
		require.False(t, device.built)
	}
}
