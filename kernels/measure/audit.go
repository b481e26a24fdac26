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

// Samples repeat one call on the same inputs, so a kernel that remembered its answer would seem fast. The audit changes
// the inputs in two ways. Stirred batches change a little of them, at the pace of the samples. Pairs of single calls
// change them all: one call has inputs that the kernel has never seen, and the other those inputs again. Both follow
// the same writes and copies, so caches and clocks treat them alike, and only what the kernel remembers sets them apart.
const (
	// A kernel gets at least the first number of tries, and up to the second while they are cheap or it seems to profit.
	fewestTries, mostTries = 3, 24
	// A call on new inputs is checked if it takes under this share of the quickest that has been checked.
	uncheckedShare = 0.8
	// A stirred batch lasts about this many seconds, so that its first calls count for little, or as many calls as a device's queue holds.
	stirSeconds, longestStir = 2e-3, 64
)

// margin is by how much an honest call on changed inputs may be slower than another call. Other programs only slow calls
// down, so it is the quickest on changed inputs that is held to it.
type margin struct{ gain, slack float64 }

func (m margin) exceeded(changed, other float64) bool { return changed > m.gain*other+m.slack }

var (
	// A stirred call is held against a plain one.
	overPlain = margin{1.5, 1e-6}
	// A single call on new inputs is held against the same call repeated,
	overRepeated = margin{1.25, 1e-6}
	// against one on inputs that the kernel has had many times, of which a CPU's branch predictor keeps something,
	overFamiliar, overFamiliarOnCPU = margin{2, 10e-6}, margin{2, 100e-6}
	// and against the samples, which do not pay for waking the device and for cold caches.
	overSampled = margin{10, 1e-3}
)

type audit struct {
	*measurement
	trial                     *trial
	sampler                   *sampler
	rng                       *rand.Rand
	start                     time.Time
	fresh, repeated, familiar []backend.Elapsed
	// checked is the least time of a call on new inputs that was found right.
	checked float64
	// brief is set if an earlier round has had the whole budget, and found nothing.
	brief bool
	// lagged is set if the first stirred batches fell behind the samples, and slowWhenStirred if all did.
	lagged, slowWhenStirred bool
}

// audit checks a user's kernel on new inputs. If its samples so far were flattered by repetition, those calls replace them.
func (m *measurement) audit(s *sampler, t *trial) error {
	a := &audit{measurement: m, trial: t, sampler: s, start: s.now(), rng: rand.New(rand.NewPCG(uint64(m.spec.Seed), 1)), checked: math.Inf(1)}
	if len(s.samples) == 0 {
		return a.pair()
	}
	known := m.known()
	if known != nil {
		// A kernel could have kept its answers to an earlier round's new inputs, but what was checked then still counts.
		a.rng = rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
		a.checked, a.brief, known.NewInputs = cmp.Or(float64(known.NewInputs), a.checked), known.NewInputs > 0, 0
	}
	if err := a.run(); err != nil {
		return err
	}
	if a.suspect() {
		t.note = fmt.Sprintf("new for each call, since it takes %.3g times as long on them as when repeated", stats.Median(a.times(a.fresh))/a.sampled())
		s.batch, s.samples = 1, a.fresh
	} else if known != nil && job.Finite(a.checked) != nil {
		known.NewInputs = job.Seconds(a.checked)
	}
	return nil
}

func (a *audit) run() (err error) {
	if !a.brief {
		if err := a.callFamiliar(); err != nil {
			return err
		}
	}
	// A kernel that keeps up only in some batches could have been right by luck, so it must be so twice.
	if err = a.stir(); err == nil && a.lagged && !a.slowWhenStirred {
		err = a.stir()
	}
	if err != nil {
		return fmt.Errorf("after a batch whose inputs changed between calls: %w", err)
	}
	for err == nil && !a.enough() {
		err = a.pair()
	}
	return err
}

func (a *audit) spent() job.Seconds { return a.sampler.since(a.start) }

// outOfTries ends the trial of a kernel that is still suspect.
func (a *audit) outOfTries(tries int) bool {
	return tries >= mostTries || tries >= fewestTries && a.spent() >= min(a.spec.Budget.Timeout/4, max(10, a.spec.Budget.MaxSampling))
}

func (a *audit) enough() bool {
	switch pairs := len(a.fresh); {
	case pairs == 0:
		return false
	case a.outOfTries(pairs):
		return true
	default:
		return !a.suspect() && (a.brief || pairs >= fewestTries && a.spent() >= a.spec.Budget.MinSampling/4)
	}
}

func (a *audit) suspect() bool {
	return a.slowWhenStirred || a.exceeds(overRepeated, a.repeated) || a.prefersFamiliar() || a.exceeds(overSampled, nil)
}

func (a *audit) prefersFamiliar() bool {
	if a.spec.Backend == backend.CPU {
		return !a.brief && a.exceeds(overFamiliarOnCPU, a.familiar)
	}
	return !a.brief && a.exceeds(overFamiliar, a.familiar)
}

// exceeds holds the calls on new inputs against the samples, or against the usual one of calls if that is slower.
func (a *audit) exceeds(m margin, calls []backend.Elapsed) bool {
	usual := a.sampled()
	if calls != nil {
		usual = max(usual, stats.Median(a.times(calls)))
	}
	return m.exceeded(slices.Min(a.times(a.fresh)), usual)
}

// stirrer is nil for a shipped kernel, which may prepare whenever its inputs are pushed, and where a loader cannot stir.
func (m *measurement) stirrer(s *sampler) backend.Stirrer {
	if stirrer, ok := s.kernel.(backend.Stirrer); ok && m.task.Program.Role == "" {
		return stirrer
	}
	return nil
}

// stirFirst comes before the samples, for a kernel that would remember only until its inputs first change.
func (m *measurement) stirFirst(s *sampler) (err error) {
	if stirrer := m.stirrer(s); stirrer != nil {
		_, err = stirrer.RunStirred(m.newStir(2, 0))
	}
	return err
}

// stir ends with a stirred batch, whose answer is checked: a kernel cannot keep its pace by overlooking the changes.
func (a *audit) stir() error {
	stirrer := a.stirrer(a.sampler)
	if stirrer == nil {
		return nil
	}
	// The pause is then that of a pair. A kernel that computes only after one does so on stirred inputs.
	if err := a.refill(); err != nil {
		return err
	}
	a.tensors.Poison()
	if err := a.exchange(a.sampler.kernel, func() error { return a.race(stirrer) }); err != nil {
		return err
	}
	return a.judge(a.trial)
}

// race looks for a stirred batch that keeps up with the samples. The machine may have slowed down since those, so in
// each try a plain batch must beat all stirred ones again. A kernel that is slow to remember gets as many plain batches
// for that as there were samples, and then as many stirred ones as it took, so that luck favours neither kind.
func (a *audit) race(stirrer backend.Stirrer) error {
	sampled := a.sampled()
	pairs := max(1, int(min(stirSeconds/sampled, longestStir))/2)
	allowed, quickest := overPlain, math.Inf(1)
	// The first batch finds the caches cold.
	for try, batches, beaten := 1, 2, true; ; try++ {
		for range batches {
			// A kernel that counts its calls must not know which is the last.
			stir := a.newStir(2*(pairs-rand.IntN(pairs/2+1)), sampled)
			elapsed, err := stirrer.RunStirred(stir)
			if err != nil {
				return err
			}
			allowed.slack = max(allowed.slack, overPlain.slack+float64(len(stir.Patches))*a.storeSeconds())
			if quickest = min(quickest, a.each(elapsed, stir.Calls)); !beaten || !allowed.exceeded(quickest, sampled) {
				return nil
			}
		}
		if a.lagged, a.slowWhenStirred = true, a.outOfTries(try); a.slowWhenStirred {
			return nil
		}
		for batches, beaten = 0, false; !beaten && batches < len(a.sampler.samples); batches++ {
			// After a pause a batch's first call may be slow, which must not pass for a slower machine.
			plain := max(2*pairs, a.sampler.batch, int(min(4*stirSeconds/sampled, longestStir)))
			elapsed, _, err := a.sampler.run(plain)
			if err != nil {
				return err
			}
			beaten = allowed.exceeded(quickest, a.each(elapsed, plain))
		}
	}
}

func (a *audit) each(batch backend.Elapsed, calls int) float64 {
	return a.times([]backend.Elapsed{batch})[0] / float64(calls)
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
	if a.brief && !a.exceeds(overRepeated, nil) {
		return nil
	}
	// An odd call now and then keeps a kernel that counts its calls from knowing which are new.
	for range 1 + a.rng.IntN(3)/2 {
		if err := a.repeat(&a.repeated); err != nil {
			return err
		}
	}
	// This takes as long as the samples did, so only every few pairs have it.
	if len(a.fresh)%fewestTries == 0 && !a.slowWhenStirred && a.prefersFamiliar() && !a.exceeds(overRepeated, a.repeated) {
		return a.familiarize()
	}
	return nil
}

// familiarize replaces the familiar calls, since the machine may have slowed down after them.
func (a *audit) familiarize() error {
	for range a.sampler.samples {
		if _, _, err := a.sampler.run(a.sampler.batch); err != nil {
			return err
		}
	}
	return a.callFamiliar()
}

// callFamiliar makes single calls on the inputs that the kernel has just had many times.
func (a *audit) callFamiliar() (err error) {
	a.familiar = nil
	for start := a.sampler.now(); err == nil && len(a.familiar) < fewestTries; {
		if err = a.repeat(&a.familiar); a.sampler.since(start) > a.spec.Budget.MaxSampling/4 {
			break
		}
	}
	return err
}

// refill writes the same inputs anew.
func (a *audit) refill() error {
	if a.rewrites {
		return nil
	}
	return a.fill(a.seed)
}

// repeat calls the kernel on the inputs that it had last.
func (a *audit) repeat(times *[]backend.Elapsed) error {
	if err := a.refill(); err != nil {
		return err
	}
	return a.call(times)
}

func (a *audit) call(times *[]backend.Elapsed) error {
	return a.exchange(a.sampler.kernel, func() error {
		elapsed, _, err := a.sampler.run(1)
		*times = append(*times, elapsed)
		return err
	})
}
