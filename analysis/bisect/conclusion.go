package bisect

import (
	"slices"

	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/job"
)

// Conclusion is the end of a search.
type Conclusion struct {
	Outcome bisection.Outcome `json:"outcome"`
	// LastGood and FirstBad are as far as the search has narrowed the line.
	LastGood int `json:"last_good"`
	FirstBad int `json:"first_bad"`
	// Total compares the ends of the line, and Last is the reading that decided the outcome.
	Total bisection.Reading `json:"total,omitzero"`
	Last  bisection.Reading `json:"last,omitzero"`
	// Skipped are the commits that were tried and stepped over.
	Skipped []int `json:"skipped,omitempty"`
}

// Verdict says what the conclusion means for the last commit, as a run's verdict does.
func (c Conclusion) Verdict() job.Verdict {
	switch {
	case c.Outcome == bisection.Failed, c.Outcome == bisection.Cancelled:
		return job.VerdictIncomplete
	case c.Outcome == bisection.NoDifference, c.Total.Finding == bisection.Faster:
		return job.VerdictPass
	case c.Total.Finding == bisection.Wrong:
		return job.VerdictIncorrect
	case c.Outcome == bisection.Unconfirmed:
		return job.VerdictInconclusive
	default:
		return job.VerdictRegressed
	}
}

func (s *search) end(outcome bisection.Outcome, last bisection.Reading) *Conclusion {
	return &Conclusion{Outcome: outcome, LastGood: s.good, FirstBad: s.bad, Total: s.total, Last: last, Skipped: slices.Sorted(slices.Values(s.skipped))}
}

// withoutDifference ends a search that has nothing to look for.
func (s *search) withoutDifference() *Conclusion {
	switch s.total.Finding {
	case bisection.Slower, bisection.Faster, bisection.Wrong:
		return nil
	case bisection.Same, bisection.Right:
		return s.end(bisection.NoDifference, s.total)
	case bisection.Inconclusive:
		return s.end(bisection.Unconfirmed, s.total)
	default:
		return s.end(bisection.Failed, s.total)
	}
}

// culpritShare is how much of the difference a change must be able to explain to be called its cause.
const culpritShare = 2.0 / 3

// explains reports whether a change is large enough to account for the whole difference. It takes the favourable end of both
// intervals, so that noise alone does not make a change look gradual.
func (s *search) explains(jump bisection.Reading) bool {
	_, _, most := s.share(jump)
	_, least, _ := s.share(s.total)
	return most >= culpritShare*least
}

// conclude judges the direct comparison of good and bad.
func (s *search) conclude(jump bisection.Reading) *Conclusion {
	located := bisection.Found
	switch {
	case s.forked && s.bad == mergeBase:
		located = bisection.BadMergeBase
	case s.bad-s.good > 1:
		located = bisection.OneOfSeveral
	}
	switch {
	case jump.Finding == bisection.Void:
		return s.end(bisection.Failed, jump)
	case s.total.Finding == bisection.Wrong && jump.Finding == bisection.Wrong:
		return s.end(located, jump)
	case s.total.Finding == bisection.Wrong, !jump.Measured():
		return s.end(bisection.Unverified, jump)
	case jump.Finding == s.total.Finding && (located == bisection.BadMergeBase || s.explains(jump)):
		return s.end(located, jump)
	case s.levels[s.bad]-s.levels[s.good] < culpritShare:
		// The halving met the steps in between, too.
		return s.end(bisection.Gradual, jump)
	default:
		return s.end(bisection.Unverified, jump)
	}
}
