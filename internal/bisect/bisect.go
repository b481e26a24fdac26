// Package bisect searches a line of commits for the one that made a benchmark slow, fast or wrong. It only computes.
// Commits are positions: 0 is the good one, and each is the parent of the next.
package bisect

import (
	"cmp"
	"math"
	"slices"
)

// The limits on a search.
const (
	// MaxSteps bounds the comparisons of the confirming and the halving.
	MaxSteps = 60
	// maxTries bounds the comparisons of one pair of commits.
	maxTries = 3
)

// Phase is what a comparison is for.
type Phase string

// A search confirms the difference between its ends, halves, and verifies the culprit against its parent.
const (
	Confirm Phase = "confirm"
	Halve   Phase = "halve"
	Verify  Phase = "verify"
)

// Probe is a comparison to make.
type Probe struct {
	Phase Phase `json:"phase"`
	Base  int   `json:"base"`
	Head  int   `json:"head"`
}

// Finding is what a comparison says of its head.
type Finding string

// The first four come with a ratio.
const (
	Slower       Finding = "slower"
	Faster       Finding = "faster"
	Same         Finding = "same"
	Inconclusive Finding = "inconclusive"
	// Right is a right answer that has no time.
	Right Finding = "right"
	// Wrong is a wrong output, a crash or a time-out.
	Wrong Finding = "wrong"
	// Untestable means that the head does not build, or lacks the benchmark.
	Untestable Finding = "untestable"
	// Void says nothing of the head, because the base or the farm failed.
	Void Finding = "void"
)

// Reading is the outcome of a comparison.
type Reading struct {
	Finding Finding `json:"finding,omitempty"`
	// Ratio is the head's time over the base's, and Low and High are its confidence interval. Zero is no bound.
	Ratio  float64 `json:"ratio,omitempty"`
	Low    float64 `json:"ratio_low,omitempty"`
	High   float64 `json:"ratio_high,omitempty"`
	Reason string  `json:"reason,omitempty"`
}

func (r Reading) timed() bool { return r.Ratio > 0 }

// Step is a comparison that has been made.
type Step struct {
	Probe
	Reading
}

// Next returns the comparison that follows steps in a line of at least two commits, or else how the search has ended.
func Next(commits int, steps []Step) (Probe, *Conclusion) {
	return newSearch(commits, steps).next()
}

// Interrupt concludes a search from outside, with what its steps have shown so far.
func Interrupt(commits int, steps []Step, outcome Outcome, reason string) Conclusion {
	s := newSearch(commits, steps)
	s.next()
	return *s.end(outcome, Reading{Finding: Void, Reason: reason})
}

func newSearch(commits int, steps []Step) *search {
	return &search{steps: steps, bad: commits - 1, levels: map[int]float64{}}
}

func (s *search) next() (Probe, *Conclusion) {
	confirm := Probe{Confirm, 0, s.bad}
	var settled bool
	if s.total, settled = s.reading(confirm); !settled {
		return confirm, nil
	}
	if end := s.withoutDifference(); end != nil {
		return Probe{}, end
	}
	s.levels[s.bad] = 1
	if s.total.Finding == Wrong {
		// A head that fails ends a comparison, so nothing is known of the base yet.
		alone := Probe{Confirm, 0, 0}
		switch first, settled := s.reading(alone); {
		case !settled:
			return alone, nil
		case !first.timed() && first.Finding != Right:
			return Probe{}, s.end(Failed, first)
		}
	}
	if probe, more, end := s.halve(); more || end != nil {
		return probe, end
	}
	verify := Probe{Verify, s.good, s.bad}
	jump, settled := s.reading(verify)
	if !settled {
		return verify, nil
	}
	return Probe{}, s.conclude(jump)
}

type search struct {
	steps []Step
	// total is the reading of the whole line.
	total Reading
	// good and bad enclose the change.
	good, bad int
	// levels holds the share of the difference that each timed commit has.
	levels  map[int]float64
	skipped []int
}

// readings returns what a probe's comparisons gave, apart from the void ones, and the last of those.
func (s *search) readings(probe Probe) (useful []Reading, void Reading, tries int) {
	for _, step := range s.steps {
		switch {
		case step.Probe != probe:
			continue
		case step.Finding == Void:
			void = step.Reading
		default:
			useful = append(useful, step.Reading)
		}
		tries++
	}
	return useful, void, tries
}

// reading is a probe's first answer. Asking again until the answer pleases would spoil its error rate.
func (s *search) reading(probe Probe) (_ Reading, settled bool) {
	useful, void, tries := s.readings(probe)
	if len(useful) > 0 {
		return useful[0], true
	}
	return void, tries >= maxTries
}

// halve narrows good and bad as far as the steps allow. Every base is the first commit, which is known to work.
func (s *search) halve() (probe Probe, more bool, end *Conclusion) {
	spent := 0
	for _, step := range s.steps {
		if step.Phase != Verify {
			spent++
		}
	}
	for {
		head, found := s.candidate()
		if !found {
			return Probe{}, false, nil
		}
		probe = Probe{Halve, 0, head}
		useful, void, tries := s.readings(probe)
		switch wanted := len(useful) == 0 || s.doubtful(useful); {
		case wanted && tries < maxTries && spent < MaxSteps:
			return probe, true, nil
		case len(useful) > 0:
			s.place(head, useful)
		case tries < maxTries:
			// Out of steps: what is left is verified as a whole.
			return Probe{}, false, nil
		default:
			return Probe{}, false, s.end(Failed, void)
		}
	}
}

// share is how much of the whole difference a ratio makes up, in logarithms. It hides the direction.
func (s *search) share(ratio float64) float64 { return math.Log(ratio) / math.Log(s.total.Ratio) }

// shares are the ends of a reading's interval.
func (s *search) shares(r Reading) (least, most float64) {
	low, high := s.share(r.Low), s.share(cmp.Or(r.High, math.Inf(1)))
	return min(low, high), max(low, high)
}

// halfway is the share that parts good commits from bad ones. A finding of Slower would not do: it also holds
// after a small, unrelated slowdown.
const halfway = 0.5

// doubtful reports whether every interval so far has room for either side.
func (s *search) doubtful(readings []Reading) bool {
	return s.total.timed() && !slices.ContainsFunc(readings, func(r Reading) bool {
		least, most := s.shares(r)
		return !r.timed() || least > halfway || most < halfway
	})
}

// place files a commit as good, bad or of no use.
func (s *search) place(head int, readings []Reading) {
	last := readings[len(readings)-1]
	var isBad bool
	switch {
	case last.Finding == Untestable, s.total.timed() && !last.timed():
		s.skipped = append(s.skipped, head)
		return
	case s.total.timed():
		for _, r := range readings {
			s.levels[head] += s.share(r.Ratio) / float64(len(readings))
		}
		isBad = s.levels[head] > halfway
	default:
		isBad = last.Finding == Wrong
	}
	if isBad {
		s.bad = head
	} else {
		s.good = head
	}
}

// candidate is the middle of the widest untried gap. Gaps that touch good or bad come first: commits that do not
// build come in stretches, and this finds a stretch's edges without trying all of it.
func (s *search) candidate() (position int, found bool) {
	marks := slices.DeleteFunc(slices.Clone(s.skipped), func(p int) bool { return p < s.good || p > s.bad })
	marks = append(marks, s.good, s.bad)
	slices.Sort(marks)
	for _, edgesOnly := range []bool{true, false} {
		widest := 1
		for i, left := range marks[:len(marks)-1] {
			right := marks[i+1]
			if right-left > widest && (!edgesOnly || left == s.good || right == s.bad) {
				widest, position, found = right-left, (left+right)/2, true
			}
		}
		if found {
			break
		}
	}
	return position, found
}
