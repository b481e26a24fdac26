package measure

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// scripted is a kernel on a clock of its own.
type scripted struct {
	backend.Kernel
	now   time.Time
	calls int
	// each is the time of one iteration in the given call.
	each   func(call int) time.Duration
	report func(total job.Seconds) backend.Elapsed
}

func (k *scripted) Run(iterations int) (backend.Elapsed, error) {
	took := time.Duration(iterations) * k.each(k.calls)
	k.now, k.calls = k.now.Add(took), k.calls+1
	if k.report == nil {
		return backend.Elapsed{}, nil
	}
	return k.report(job.Seconds(took.Seconds())), nil
}

func steady(d time.Duration) *scripted { return &scripted{each: func(int) time.Duration { return d }} }

func (k *scripted) time(wanted job.Timer, budget job.Budget) (job.Timing, error) {
	s := &sampler{kernel: k, wanted: wanted, budget: budget, now: func() time.Time { return k.now }}
	_, first, _ := s.run(1)
	stop, _ := s.collect(first)
	_ = s.sample()
	return s.timing(stop)
}

func mustTime(t *testing.T, k *scripted, wanted job.Timer, budget job.Budget) job.Timing {
	timing, err := k.time(wanted, budget)
	require.NoError(t, err)
	return timing
}

func TestShortKernelsAreBatchedAndStopWhenStable(t *testing.T) {
	k := steady(50 * time.Nanosecond)
	timing := mustTime(t, k, job.TimerDevice, job.DefaultBudget())
	require.GreaterOrEqual(t, float64(timing.Batch)*50e-9, float64(shortestSample))
	require.InEpsilon(t, 50e-9, *timing.Seconds, 1e-9)
	require.Equal(t, job.StopStable, timing.Stop)
	require.Equal(t, job.TimerWall, timing.Timer, "a device without a clock is timed by the wall")
	require.Less(t, k.now.Sub(time.Time{}), 500*time.Millisecond)
}

func TestWarmUpIsLeftOut(t *testing.T) {
	k := &scripted{each: func(call int) time.Duration { return time.Duration(max(2, 20-4*call)) * time.Millisecond }}
	for _, sample := range mustTime(t, k, job.TimerWall, job.DefaultBudget()).Samples {
		require.InEpsilon(t, 0.002, sample, 1e-9)
	}
}

// ramping is a kernel whose time depends on how long the device has been busy.
func ramping(microseconds func(busy float64) float64) *scripted {
	k := new(scripted)
	k.each = func(int) time.Duration { return time.Duration(1000 * microseconds(k.busy())) }
	return k
}

func (k *scripted) busy() float64 { return k.now.Sub(time.Time{}).Seconds() }

func TestWarmUpGoesOnWhileTheClockRises(t *testing.T) {
	for name, microseconds := range map[string]func(float64) float64{
		"smoothly": func(busy float64) float64 { return max(100, 300-250*busy) },
		"in steps": func(busy float64) float64 { return max(100, 160-20*math.Floor(busy/0.25)) },
	} {
		timing := mustTime(t, ramping(microseconds), job.TimerWall, job.DefaultBudget())
		require.InEpsilon(t, 100e-6, *timing.Seconds, 1e-9, name)
	}
}

func TestWarmUpIsBounded(t *testing.T) {
	k, budget := ramping(func(busy float64) float64 { return 1000 * math.Exp(-busy) }), job.DefaultBudget()
	mustTime(t, k, job.TimerWall, budget)
	require.Less(t, k.busy(), float64(budget.WarmUp+longestRamp+budget.MaxSampling)+0.01)
}

func TestNoiseDoesNotLengthenTheWarmUp(t *testing.T) {
	rng, budget := rand.New(rand.NewPCG(1, 2)), job.DefaultBudget()
	for range 200 {
		k := ramping(func(float64) float64 { return 100 * (1 + 0.1*rng.ExpFloat64()) })
		timing := mustTime(t, k, job.TimerWall, budget)
		for _, sample := range timing.Samples {
			k.now = k.now.Add(-job.Seconds(sample * float64(timing.Batch)).Duration())
		}
		require.InDelta(t, float64(budget.WarmUp), k.busy(), 0.01)
	}
}

func TestANoisyKernelUsesUpTheBudget(t *testing.T) {
	k := &scripted{each: func(call int) time.Duration { return time.Duration(10+call*7%20) * time.Millisecond }}
	timing := mustTime(t, k, job.TimerWall, job.DefaultBudget())
	require.Equal(t, job.StopBudget, timing.Stop)
	require.Greater(t, *timing.Spread, 0.3)
}

func TestAVerySlowKernelTakesThreeSamples(t *testing.T) {
	for each, calls := range map[time.Duration]int{20 * time.Second: 1 + 3, time.Second: 2 + 3} {
		k := steady(each)
		timing := mustTime(t, k, job.TimerWall, job.DefaultBudget())
		require.Len(t, timing.Samples, 3)
		require.Equal(t, job.StopSlow, timing.Stop)
		require.Equal(t, calls, k.calls)
	}
}

func TestThoroughWarmsUpForThreeSecondsAndSamplesForTen(t *testing.T) {
	k := steady(time.Microsecond)
	timing := mustTime(t, k, job.TimerWall, job.DefaultBudget().Thorough())
	require.InDelta(t, 10, float64(len(timing.Samples)*timing.Batch)*1e-6, 0.1)
	require.InDelta(t, 13, k.now.Sub(time.Time{}).Seconds(), 0.1)
	require.LessOrEqual(t, len(timing.Samples), mostSamples+1)
}

func TestTheRightClockCounts(t *testing.T) {
	withClock := func(cyclesPerSecond float64) *scripted {
		k := steady(4 * time.Millisecond)
		k.report = func(total job.Seconds) backend.Elapsed {
			return backend.Elapsed{Device: total / 4, Cycles: uint64(float64(total) / 4 * cyclesPerSecond)}
		}
		return k
	}
	device := mustTime(t, withClock(0), job.TimerDevice, job.DefaultBudget())
	require.Equal(t, []any{job.TimerDevice, 0.001, 0.004}, []any{device.Timer, *device.Seconds, *device.WallSeconds})
	wall := mustTime(t, withClock(0), job.TimerWall, job.DefaultBudget())
	require.Equal(t, []any{job.TimerWall, 0.004, 0.001}, []any{wall.Timer, *wall.Seconds, *wall.DeviceSeconds})
	cycles := mustTime(t, withClock(2e9), job.TimerDevice, job.DefaultBudget())
	require.Equal(t, []any{job.TimerCycles, 2e6}, []any{cycles.Timer, *cycles.Cycles})

	broken := steady(time.Millisecond)
	broken.report = func(job.Seconds) backend.Elapsed { return backend.Elapsed{Device: -1} }
	_, err := broken.time(job.TimerDevice, job.DefaultBudget())
	require.ErrorContains(t, err, "not a positive number")
}

func TestBatchesAreSizedByTheirTimedPart(t *testing.T) {
	for share, want := range map[job.Seconds]float64{0.25: 1e-3, 0.001: 1e-5} {
		k := steady(100 * time.Microsecond)
		k.report = func(total job.Seconds) backend.Elapsed {
			return backend.Elapsed{Device: share * total, Untimed: (1 - share) * total}
		}
		timing := mustTime(t, k, job.TimerDevice, job.Budget{WarmUp: 0.01, MinSampling: 0.1, MaxSampling: 1})
		require.InEpsilon(t, 1.15*want, float64(timing.Batch)**timing.Seconds, 0.15)
	}
}
