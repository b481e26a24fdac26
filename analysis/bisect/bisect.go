// Package bisect searches a line of commits for the one that made a benchmark slow, fast or wrong. Given the comparisons
// made so far, Line.Next says which to make next, or how the search has ended. The package only computes: the caller runs
// the comparisons and stores them.
//
// Commits are positions: 0 is the good one, and each is the parent of the next, except in a forked Line.
package bisect

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/api/bisection"
)

// The limits on a search.
const (
	// MaxSteps bounds the comparisons of the confirming and the halving.
	MaxSteps = 60
	// maxTries bounds the comparisons of one pair of commits.
	maxTries = 3
)

// Probe is a comparison to make.
type Probe struct {
	Phase bisection.Phase `json:"phase"`
	Base  int             `json:"base"`
	Head  int             `json:"head"`
}

// Step is a comparison that has been made.
type Step struct {
	Probe
	bisection.Reading
}

// Line is the commits to search.
type Line struct {
	// Commits is at least two.
	Commits int
	// Forked means that the good commit is on another branch, and that the next is its merge base with the bad one.
	Forked bool
}

// mergeBase is that commit's position in a forked line.
const mergeBase = 1

// Next returns the comparison that follows steps, or else how the search has ended.
func (l Line) Next(steps []Step) (Probe, *Conclusion) { return l.search(steps).next() }

// Interrupt concludes a search from outside, with what its steps have shown so far.
func (l Line) Interrupt(steps []Step, outcome bisection.Outcome, reason string) Conclusion {
	s := l.search(steps)
	s.next()
	return *s.end(outcome, bisection.Reading{Finding: bisection.Void, Reason: reason})
}

func (l Line) search(steps []Step) *search {
	return &search{steps: steps, forked: l.Forked, bad: l.Commits - 1, levels: map[int]float64{}}
}

// ChecksOnly reports whether steps have made it a search for a wrong answer. Each later step then only checks its head.
func ChecksOnly(steps []Step) bool {
	first := slices.IndexFunc(steps, func(step Step) bool { return step.Finding != bisection.Void })
	return first >= 0 && steps[first].Finding == bisection.Wrong
}

func (s *search) next() (Probe, *Conclusion) {
	confirm := Probe{bisection.Confirm, 0, s.bad}
	var answered bool
	s.total, answered = s.reading(confirm)
	if !answered {
		return confirm, nil
	}
	if end := s.withoutDifference(); end != nil {
		return Probe{}, end
	}
	s.levels[s.bad] = 1
	if s.total.Finding == bisection.Wrong {
		// A head that fails ends a comparison, so nothing is known of the base yet.
		alone := Probe{bisection.Confirm, 0, 0}
		switch first, answered := s.reading(alone); {
		case !answered:
			return alone, nil
		case !first.Measured() && first.Finding != bisection.Right:
			return Probe{}, s.end(bisection.Failed, first)
		}
	}
	if probe, more, end := s.halve(); more || end != nil {
		return probe, end
	}
	verify := Probe{bisection.Verify, s.good, s.bad}
	jump, answered := s.reading(verify)
	if !answered {
		return verify, nil
	}
	return Probe{}, s.conclude(jump)
}

type search struct {
	steps  []Step
	forked bool
	// total is the reading of the whole line.
	total bisection.Reading
	// good and bad enclose the change.
	good, bad int
	// levels holds the share of the difference that each measured commit has.
	levels  map[int]float64
	skipped []int
}

// readings returns what a probe's comparisons gave, apart from the void ones, and the last of those.
func (s *search) readings(probe Probe) (useful []bisection.Reading, void bisection.Reading, tries int) {
	for _, step := range s.steps {
		switch {
		case step.Probe != probe:
			continue
		case step.Finding == bisection.Void:
			void = step.Reading
		default:
			useful = append(useful, step.Reading)
		}
		tries++
	}
	return useful, void, tries
}

// reading returns a probe's first answer, and whether there is one. Repeating a probe until it gives a clear answer would
// spoil its error rate.
func (s *search) reading(probe Probe) (_ bisection.Reading, answered bool) {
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
		if step.Phase != bisection.Verify {
			spent++
		}
	}
	for {
		head, found := s.candidate()
		if !found {
			return Probe{}, false, nil
		}
		probe = Probe{bisection.Halve, 0, head}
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
			return Probe{}, false, s.end(bisection.Failed, void)
		}
	}
}

// share is the fraction of the whole difference that a reading makes up, with the ends of its interval. It is the same for
// slowdowns and speed-ups. It uses logarithms, unless a value of zero leaves no ratio.
func (s *search) share(r bisection.Reading) (estimate, least, most float64) {
	if r.Ratio == 0 || s.total.Ratio == 0 {
		estimate = (*r.HeadValue - *r.BaseValue) / (*s.total.HeadValue - *s.total.BaseValue)
		return estimate, estimate, estimate
	}
	of := func(ratio float64) float64 { return math.Log(ratio) / math.Log(s.total.Ratio) }
	low, high := of(r.Low), of(cmp.Or(r.High, math.Inf(1)))
	return of(r.Ratio), min(low, high), max(low, high)
}

// halfway is the share that parts good commits from bad ones. A finding of Slower would not do: it also holds
// after a small, unrelated slowdown.
const halfway = 0.5

// doubtful reports whether every interval so far has room for either side.
func (s *search) doubtful(readings []bisection.Reading) bool {
	return s.total.Measured() && !slices.ContainsFunc(readings, func(r bisection.Reading) bool {
		if !r.Measured() {
			return true
		}
		_, least, most := s.share(r)
		return least > halfway || most < halfway
	})
}

// place marks a commit as good, bad or untestable.
func (s *search) place(head int, readings []bisection.Reading) {
	last := readings[len(readings)-1]
	var isBad bool
	switch {
	case last.Finding == bisection.Untestable, s.total.Measured() && !last.Measured():
		s.skipped = append(s.skipped, head)
		return
	case s.total.Measured():
		for _, r := range readings {
			share, _, _ := s.share(r)
			s.levels[head] += share / float64(len(readings))
		}
		isBad = s.levels[head] > halfway
	default:
		isBad = last.Finding == bisection.Wrong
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
	// As in git, nothing after the merge base can be blamed until that is known to be good.
	if s.forked && s.good < mergeBase && mergeBase < s.bad && !slices.Contains(s.skipped, mergeBase) {
		return mergeBase, true
	}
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
