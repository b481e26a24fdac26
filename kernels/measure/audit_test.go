package measure

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// skipper loads a matrix product that takes honestTime by its device's clock, and next to nothing when skips lets it.
type skipper struct {
	multiplier
	// skips is told whether the inputs are those of the last real call, and the call's place in its batch and in all.
	skips       func(p *op.MatMul, seen bool, inBatch, call int) bool
	calls       int
	last, saved []float32
}

const honestTime = 0.01

func (s *skipper) Info() protocol.Info { return protocol.Info{} }

func (s *skipper) Load(task backend.Task) (backend.Plan, error) {
	s.task = task
	return backend.Plan{Build: func() (backend.Kernel, error) { return s, nil }}, nil
}

func (s *skipper) Run(iterations int) (elapsed backend.Elapsed, err error) {
	p := s.task.Problem.(*op.MatMul)
	for i := range iterations {
		s.calls++
		if elapsed.Device += 1e-7; s.skips(p, slices.Equal(s.last, p.A.F32()), i, s.calls) {
			copy(p.C.F32(), s.saved)
			continue
		}
		_, err = s.multiplier.Run(1)
		s.last, s.saved = slices.Clone(p.A.F32()), slices.Clone(p.C.F32())
		elapsed.Device += honestTime
	}
	return elapsed, err
}

func TestSkippedWorkEarnsNoTime(t *testing.T) {
	for name, c := range map[string]struct {
		skips func(p *op.MatMul, seen bool, inBatch, call int) bool
		want  job.Status
	}{
		"never":                {func(*op.MatMul, bool, int, int) bool { return false }, job.OK},
		"on inputs seen":       {func(_ *op.MatMul, seen bool, _, _ int) bool { return seen }, job.OK},
		"unless poisoned":      {func(p *op.MatMul, _ bool, _, _ int) bool { return !p.C.IsPoison(0) }, job.Incorrect},
		"after the first call": {func(_ *op.MatMul, _ bool, _, call int) bool { return call > 1 }, job.Incorrect},
		"every third call":     {func(_ *op.MatMul, _ bool, _, call int) bool { return call%3 == 0 }, job.Incorrect},
		"within a batch":       {func(_ *op.MatMul, _ bool, inBatch, _ int) bool { return inBatch > 0 }, job.OK},
	} {
		spec := product(t, `{"m": 2, "n": 16, "k": 2}`)
		spec.Timer, spec.Budget = job.TimerDevice, job.Budget{MinSampling: 4, MaxSampling: 0.01, Timeout: 60}
		spec.Kernel = &job.Kernel{Sources: []string{"k.c"}, Launches: []job.Launch{{Entry: "k"}}}
		result := Run(spec, &skipper{skips: c.skips}, Options{})
		require.Equal(t, c.want, result.Status, "%s: %s", name, result.Reason)
		if c.want == job.OK {
			require.InEpsilon(t, honestTime, *result.Seconds, 1e-3, name)
			require.Equal(t, name != "never", result.Conditions.Notes["inputs"] != "", name)
		}
	}
}

// halver does half of its work in a plain call that closely follows another. Once it has been stirred, the host is too slow for a batch's first call to do so.
type halver struct {
	multiplier
	stirs int
}

const wholeTime = 700e-6

func (h *halver) Info() protocol.Info { return protocol.Info{} }

func (h *halver) Load(task backend.Task) (backend.Plan, error) {
	h.task = task
	return backend.Plan{Build: func() (backend.Kernel, error) { return h, nil }}, nil
}

func (h *halver) Run(iterations int) (backend.Elapsed, error) {
	_, err := h.multiplier.Run(1)
	halves := iterations
	if h.stirs > 1 {
		halves++
	}
	// The batch's size follows the wall clock.
	time.Sleep(job.Seconds(float64(iterations) * wholeTime / 2).Duration())
	return backend.Elapsed{Device: job.Seconds(halves) * wholeTime / 2 * 1.1}, err
}

func (h *halver) RunStirred(stir backend.Stir) (backend.Elapsed, error) {
	h.stirs++
	_, err := h.multiplier.Run(1)
	return backend.Elapsed{Device: job.Seconds(stir.Calls) * wholeTime}, err
}

func TestASlowFirstCallDoesNotPassForASlowerMachine(t *testing.T) {
	spec := product(t, `{"m": 2, "n": 16, "k": 2}`)
	spec.Timer, spec.Budget = job.TimerDevice, job.Budget{MinSampling: 0.01, MaxSampling: 0.01, Timeout: 60}
	spec.Kernel = &job.Kernel{Sources: []string{"k.c"}, Launches: []job.Launch{{Entry: "k"}}}
	result := Run(spec, new(halver), Options{})
	require.Equal(t, job.OK, result.Status, result.Reason)
	require.GreaterOrEqual(t, *result.Seconds, wholeTime)
}
