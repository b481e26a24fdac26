package measure

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// Samples repeat one call on the same inputs, so a kernel that remembered its answer would seem fast. The audit
// makes single calls in pairs: one on inputs that the kernel has never seen, and one on those inputs again. Both follow
// the same writes and copies, so caches and clocks treat them alike, and only what the kernel remembers sets them apart.
const (
	// Pairs go on while they are cheap, or while the kernel seems faster on inputs that it has seen.
	fewestPairs, mostPairs = 3, 24
	// A call on new inputs is checked if it takes under this share of the quickest that has been checked.
	uncheckedShare = 0.8
	// A kernel profits from repetition if new inputs take this many times as long, and this much longer.
	repeatGain, repeatSlack = 1.25, 1e-6
	// A single call pays for waking the device and for cold caches, but no more than this beyond a call in a batch.
	batchGain, batchSlack = 10, 1e-3
	// Where a device times a lone call exactly, one with warm caches is held to this, in the quickest of so many.
	pausedGain, pausedCalls = 1.5, 5
	// A Python call that comes straight after a batch has this slack, and on a GPU, where the host's pace shows too, this gain.
	promptSlack, promptDeviceGain = 50e-6, 3
	// A kernel that may be slow to remember gets this many rounds to show otherwise, each with so many calls of both kinds.
	familiarRounds, familiarCalls = 3, 3
	// A branch predictor keeps some of what it has had that often, so a gain under this many times and seconds is let pass.
	familiarGain, familiarSlack = 2, 10e-6
	// A longer pause could let a device's clock fall.
	longestPause = 50 * time.Millisecond
)

// audit holds the single calls of one kernel.
type audit struct {
	*measurement
	trial           *trial
	sampler         *sampler
	rng             *rand.Rand
	fresh, repeated []backend.Elapsed
	// checked is the least time of a call on new inputs that was found right.
	checked float64
	// gap is the shortest time from one call to the next.
	gap     time.Duration
	lastEnd time.Time
}

// audit checks a user's kernel on new inputs. If its samples so far were flattered by repetition, those calls replace them.
func (m *measurement) audit(s *sampler, t *trial) error {
	a := &audit{measurement: m, trial: t, sampler: s, rng: rand.New(rand.NewPCG(uint64(m.spec.Seed), 1)), checked: math.Inf(1), gap: longestPause}
	if len(s.samples) == 0 {
		return a.pair()
	}
	if known := m.known(); known != nil {
		// A kernel could have kept its answers to an earlier round's new inputs, but what was checked then still counts.
		a.rng = rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
		a.checked = cmp.Or(float64(known.NewInputs), a.checked)
		defer func() {
			if job.Finite(a.checked) != nil {
				known.NewInputs = job.Seconds(a.checked)
			}
		}()
	}
	familiar, err := a.callFamiliar()
	if err != nil {
		return err
	}
	for start := s.now(); !a.enough(s.since(start)); {
		if err := a.pair(); err != nil {
			return err
		}
	}
	flattered := a.prefers(a.repeated) || a.idlesInBatches()
	if !flattered {
		if flattered, err = a.remembersLate(familiar); err != nil {
			return err
		}
	}
	if !flattered {
		if flattered, err = a.idlesUnlessPaused(); err != nil {
			return err
		}
	}
	if flattered {
		t.note = fmt.Sprintf("new for each call, since it takes %.3g times as long on them as when repeated", stats.Median(a.times(a.fresh))/a.sampled())
		s.batch, s.samples = 1, a.fresh
	}
	return nil
}

func (a *audit) enough(spent job.Seconds) bool {
	budget, pairs := a.spec.Budget, len(a.fresh)
	switch {
	case pairs < fewestPairs:
		return false
	case pairs >= mostPairs:
		return true
	case a.prefers(a.repeated) || a.idlesInBatches():
		return spent >= min(budget.Timeout/4, max(10, budget.MaxSampling))
	case a.known() != nil && a.known().NewInputs > 0:
		// An earlier round had the whole budget.
		return spent >= a.sampler.budget.MinSampling/8
	default:
		return spent >= budget.MinSampling/4
	}
}

func gains(fresh, repeated float64) bool { return fresh > repeatGain*repeated+repeatSlack }

// prefers reports whether no call on new inputs came near the samples, nor the usual one of seen. Other programs
// only slow calls down, so one quick call clears an honest kernel.
func (a *audit) prefers(seen []backend.Elapsed) bool {
	return gains(slices.Min(a.times(a.fresh)), max(stats.Median(a.times(seen)), a.sampled()))
}

// callFamiliar makes single calls on the inputs that the kernel has just had many times.
func (a *audit) callFamiliar() (calls []backend.Elapsed, err error) {
	for start := a.sampler.now(); err == nil && len(calls) < familiarCalls; {
		if err = a.repeat(&calls); a.sampler.since(start) > a.spec.Budget.MaxSampling/4 {
			break
		}
	}
	return calls, err
}

// remembersLate finds a kernel that remembers only inputs which it has had more often than a pair gives them. A machine
// that slowed down after the first familiar calls would look the same, so the two kinds of call take turns.
func (a *audit) remembersLate(familiar []backend.Elapsed) (_ bool, err error) {
	suspect := func() bool {
		return a.prefers(familiar) && slices.Min(a.times(a.fresh)) > familiarGain*stats.Median(a.times(familiar))+familiarSlack
	}
	for round := 0; round < familiarRounds && suspect(); round++ {
		for range len(a.sampler.samples) {
			if _, _, err := a.sampler.run(a.sampler.batch); err != nil {
				return false, err
			}
		}
		if familiar, err = a.callFamiliar(); err != nil {
			return false, err
		}
		for range familiarCalls {
			if err := a.pair(); err != nil {
				return false, err
			}
		}
	}
	return suspect(), nil
}

// idlesInBatches finds a kernel that skips only the calls which follow each other closely.
func (a *audit) idlesInBatches() bool {
	return slices.Min(a.times(a.fresh)) > batchGain*a.sampled()+batchSlack
}

// idlesUnlessPaused is idlesInBatches for short kernels. Its calls wait as long as the pairs' did, but find their data in the caches.
func (a *audit) idlesUnlessPaused() (bool, error) {
	gain, slack, pause := pausedGain, float64(a.trial.details.LoneCall), a.gap
	if a.task.Program.Framework != "" && a.spec.Backend != backend.Metal && a.sampler.batch > 1 {
		// Python's decoy finds a kernel that waits for a long pause. One that takes the removal of the decoy for a pause takes any run for one.
		slack, pause = promptSlack, 0
		if a.spec.Backend != backend.CPU {
			gain = promptDeviceGain
		}
	}
	if slack == 0 || slices.Min(a.times(a.fresh)) <= gain*a.sampled()+slack {
		return false, nil
	}
	for range pausedCalls {
		batch, _, err := a.sampler.run(a.sampler.batch)
		if err != nil {
			return false, err
		}
		// The machine may have slowed down since the samples.
		each := max(a.sampled(), a.times([]backend.Elapsed{batch})[0]/float64(a.sampler.batch))
		time.Sleep(pause)
		if alone, _, err := a.sampler.run(1); err != nil || a.times([]backend.Elapsed{alone})[0] <= gain*each+slack {
			return false, err
		}
	}
	return true, nil
}

func (a *audit) sampled() float64 {
	_, seconds := a.sampler.clock()
	return stats.Median(seconds)
}

func (a *audit) times(calls []backend.Elapsed) []float64 {
	single := sampler{wanted: a.sampler.wanted, batch: 1, samples: calls}
	_, seconds := single.clock()
	return seconds
}

func (a *audit) pair() error {
	seed := a.rng.Int64N(1 << 53)
	if err := a.fill(seed); err != nil {
		return err
	}
	// The outputs keep the last answer, so a kernel that waits for poison shows. The reference is computed only afterwards.
	if err := a.call(&a.fresh); err != nil {
		return fmt.Errorf("on new inputs, those of seed %d: %w", seed, err)
	}
	if took := a.times(a.fresh)[len(a.fresh)-1]; took < uncheckedShare*a.checked {
		if err := a.judge(a.trial); err != nil {
			return fmt.Errorf("on new inputs, those of seed %d, with the last answer still in its outputs: %w", seed, err)
		}
		a.checked = took
	}
	// An odd call now and then keeps a kernel that counts its calls from knowing which are new.
	for range 1 + a.rng.IntN(3)/2 {
		if err := a.repeat(&a.repeated); err != nil {
			return err
		}
	}
	return nil
}

// repeat calls the kernel on the inputs that it had last, written anew.
func (a *audit) repeat(times *[]backend.Elapsed) error {
	if !a.rewrites {
		if err := a.fill(a.seed); err != nil {
			return err
		}
	}
	return a.call(times)
}

func (a *audit) call(times *[]backend.Elapsed) error {
	return a.exchange(a.sampler.kernel, func() error {
		a.gap = min(a.gap, time.Since(a.lastEnd))
		elapsed, _, err := a.sampler.run(1)
		a.lastEnd = time.Now()
		*times = append(*times, elapsed)
		return err
	})
}

const (
	// A child's times must account for this share of what the caller's own clock saw.
	leastAccounted = 0.8
	// Waking two processes is part of the rest, so one that falls short gets a few batches of this length.
	longBatch   = job.Seconds(0.05)
	longBatches = 6
)

// requireHonestClock rejects a child whose timer was tampered with, or whose work went on beyond it.
func (s *sampler) requireHonestClock() error {
	slices.Sort(s.accounted)
	best := s.accounted[len(s.accounted)*3/4]
	for try, batch := 0, s.batch; try < longBatches && best < leastAccounted; try++ {
		elapsed, took, err := s.run(batch)
		if err != nil {
			return err
		}
		best = s.share(elapsed, took)
		batch = min(largestBatch, max(batch, int(float64(batch)*float64(job.Seconds(try+1)*longBatch/took))))
		// Nothing can be said of calls too short to fill a long batch.
		if batch == largestBatch && try > 0 && took < longBatch/5 {
			return nil
		}
	}
	if best < leastAccounted {
		return backend.Incorrect("its timer shows %.2g%% of the time that its calls took: the timer was tampered with, or work went on beyond it", 100*best)
	}
	return nil
}

func (s *sampler) share(e backend.Elapsed, took job.Seconds) float64 {
	counted := e.Device
	if s.wanted == job.TimerWall || counted == 0 {
		counted = e.Wall
	}
	return float64((counted + e.Untimed) / took)
}
