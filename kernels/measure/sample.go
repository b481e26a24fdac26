package measure

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

const (
	// shortestSample is far above the resolution of every timer in use.
	shortestSample job.Seconds = 1e-3
	// Samples are lengthened so that a budget holds about this many, which keeps a result small.
	mostSamples = 1000
	// A sample's length is that of its timed part. Untimed work, such as a flush, may stretch it this many times.
	longestStretch = 10
	// slowCaseSamples is what a case gets when the budget holds no more.
	slowCaseSamples = 3
	// The median is stable when this many samples pin it to within stableUncertainty.
	fewestStableSamples = 10
	stableUncertainty   = 0.01
	largestBatch        = 1 << 22
	// Samples whose last third is this much quicker than their first were more warm-up.
	fallingGain = 0.03
	// Such samples are dropped for up to this many times the warm-up, and no longer than longestRamp.
	rampWarmUps             = 20
	longestRamp job.Seconds = 2
)

// sampler times one kernel.
type sampler struct {
	kernel backend.Kernel
	wanted job.Timer
	budget job.Budget
	now    func() time.Time
	// shortest, if set, replaces shortestSample.
	shortest job.Seconds

	batch   int
	samples []backend.Elapsed
	// accounted is, for each sample, the share of the call that the kernel's own times explain.
	accounted []float64
}

// run returns the kernel's times for one batch, and how long the call took in all.
func (s *sampler) run(iterations int) (backend.Elapsed, job.Seconds, error) {
	start := s.now()
	elapsed, err := s.kernel.Run(iterations)
	took := s.since(start)
	if elapsed.Wall == 0 {
		elapsed.Wall = took
	}
	return elapsed, took, err
}

func (s *sampler) since(start time.Time) job.Seconds {
	return job.Seconds(s.now().Sub(start).Seconds())
}

// collect warms the kernel up and takes all samples but the last, which the
// caller takes on freshly poisoned outputs. firstRun is how long one iteration took.
func (s *sampler) collect(firstRun job.Seconds) (job.Stop, error) {
	s.batch = 1
	slow := s.budget.MaxSampling / slowCaseSamples
	// A first run as long as the whole budget was warm-up enough.
	each := firstRun
	if firstRun < s.budget.MaxSampling {
		var err error
		if each, err = s.warmUp(); err != nil {
			return "", err
		}
	}
	nextLook, ramp := fewestStableSamples, min(longestRamp, rampWarmUps*s.budget.WarmUp)
	for start := s.now(); ; {
		if err := s.sample(); err != nil {
			return "", err
		}
		spent, taken := s.since(start), len(s.samples)
		due := spent >= s.budget.MinSampling && taken >= nextLook || spent >= s.budget.MaxSampling
		switch {
		case taken < slowCaseSamples-1:
		case due && spent <= ramp && s.falling():
			s.samples, s.accounted = nil, nil
			start, nextLook, ramp = s.now(), fewestStableSamples, ramp-spent
		case s.hopeless():
			return job.StopBudget, nil
		case taken == slowCaseSamples-1 && min(each, spent/job.Seconds(taken)) >= slow:
			return job.StopSlow, nil
		case spent >= s.budget.MaxSampling || taken >= 2*mostSamples:
			if s.stable() {
				return job.StopStable, nil
			}
			return job.StopBudget, nil
		case due:
			if s.stable() {
				return job.StopStable, nil
			}
			// Sorting between samples lets the device go idle, so look rarely.
			nextLook = taken + taken/4
		}
	}
}

// warmUp runs the kernel for the warm-up time while it finds the batch size. It returns the time of one batch.
func (s *sampler) warmUp() (job.Seconds, error) {
	target := max(cmp.Or(s.shortest, shortestSample), s.budget.MaxSampling/mostSamples)
	for start := s.now(); ; {
		elapsed, took, err := s.run(s.batch)
		if err != nil {
			return 0, err
		}
		if timed := max(took-elapsed.Untimed, took/longestStretch); timed < target && s.batch < largestBatch {
			growth := min(10, 1.2*float64(target/timed))
			s.batch = min(largestBatch, int(math.Ceil(float64(s.batch)*growth)))
		} else if s.since(start) >= s.budget.WarmUp {
			return took, nil
		}
	}
}

func (s *sampler) sample() error {
	elapsed, took, err := s.run(s.batch)
	s.samples, s.accounted = append(s.samples, elapsed), append(s.accounted, s.share(elapsed, took))
	return err
}

func (s *sampler) hopeless() bool {
	if s.budget.GiveUpAbove == 0 {
		return false
	}
	_, seconds := s.clock()
	return slices.Min(seconds) > float64(s.budget.GiveUpAbove)
}

// falling reports that the device's clock was still rising, as an Apple GPU's does for a while under load.
// Noise hardly ever puts most of the last third below all of the first.
func (s *sampler) falling() bool {
	_, seconds := s.clock()
	third := len(seconds) / 3
	if len(seconds) < fewestStableSamples {
		return false
	}
	last := slices.Sorted(slices.Values(seconds[len(seconds)-third:]))
	return last[third*3/4] < (1-fallingGain)*slices.Min(seconds[:third])
}

func (s *sampler) stable() bool {
	_, seconds := s.clock()
	return len(seconds) >= fewestStableSamples && stats.Summarize(seconds).Uncertainty <= stableUncertainty
}

// clock returns the timer that counts for this job, and one iteration's time by it in each sample.
func (s *sampler) clock() (job.Timer, []float64) {
	switch first := s.samples[0]; {
	case s.wanted == job.TimerWall || first.Device == 0:
		return job.TimerWall, s.perIteration(wallOf)
	case first.Cycles > 0:
		return job.TimerCycles, s.perIteration(deviceOf)
	default:
		return job.TimerDevice, s.perIteration(deviceOf)
	}
}

func wallOf(e backend.Elapsed) float64   { return float64(e.Wall) }
func deviceOf(e backend.Elapsed) float64 { return float64(e.Device) }
func cyclesOf(e backend.Elapsed) float64 { return float64(e.Cycles) }

func (s *sampler) perIteration(reading func(backend.Elapsed) float64) []float64 {
	values := make([]float64, len(s.samples))
	for i, elapsed := range s.samples {
		values[i] = reading(elapsed) / float64(s.batch)
	}
	return values
}

func (s *sampler) medianOf(reading func(backend.Elapsed) float64) *float64 {
	if median := stats.Median(s.perIteration(reading)); median > 0 {
		return job.Finite(median)
	}
	return nil
}

func (s *sampler) timing(stop job.Stop) (job.Timing, error) {
	timer, seconds := s.clock()
	for _, sample := range seconds {
		if sample <= 0 || job.Finite(sample) == nil {
			return job.Timing{}, errors.New("the device's timer gave a time that is not a positive number")
		}
	}
	summary := stats.Summarize(seconds)
	return job.Timing{
		Seconds: &summary.Median, Spread: &summary.Spread,
		Timer: timer, Stop: stop, Batch: s.batch, Samples: seconds,
		WallSeconds: s.medianOf(wallOf), DeviceSeconds: s.medianOf(deviceOf), Cycles: s.medianOf(cyclesOf),
	}, nil
}
