package bisect

import (
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
)

// Outcome is how a search ended.
type Outcome string

// Only Found names a culprit.
const (
	// Found means that one commit makes most of the difference, in a direct comparison with its parent.
	Found Outcome = "found"
	// OneOfSeveral is the same for a stretch, within which no commit could be tested.
	OneOfSeveral Outcome = "one-of-several"
	// Gradual means that the difference is spread over several commits.
	Gradual Outcome = "gradual"
	// Unverified means that the halving pointed at a change which a direct comparison did not show.
	Unverified Outcome = "unverified"
	// BadMergeBase means that the difference comes from the good commit's own branch, which has mended or changed it.
	BadMergeBase Outcome = "bad-merge-base"
	// NoDifference means that the last commit is right, and as fast as the first.
	NoDifference Outcome = "no-difference"
	// Unconfirmed means that noise hides whether it is.
	Unconfirmed Outcome = "unconfirmed"
	// Failed means that a comparison that the search needs could not be made.
	Failed Outcome = "failed"
	// Cancelled comes only from Interrupt.
	Cancelled Outcome = "cancelled"
)

// Conclusion is the end of a search.
type Conclusion struct {
	Outcome Outcome `json:"outcome"`
	// LastGood and FirstBad are as far as the search has narrowed the line.
	LastGood int `json:"last_good"`
	FirstBad int `json:"first_bad"`
	// Total compares the ends of the line, and Last is the reading that decided the outcome.
	Total Reading `json:"total,omitzero"`
	Last  Reading `json:"last,omitzero"`
	// Skipped are the commits that were tried and stepped over.
	Skipped []int `json:"skipped,omitempty"`
}

// Verdict says what the conclusion means for the last commit, as a run's verdict does.
func (c Conclusion) Verdict() job.Verdict {
	switch {
	case c.Outcome == Failed, c.Outcome == Cancelled:
		return job.VerdictIncomplete
	case c.Outcome == NoDifference, c.Total.Finding == Faster:
		return job.VerdictPass
	case c.Total.Finding == Wrong:
		return job.VerdictIncorrect
	case c.Outcome == Unconfirmed:
		return job.VerdictInconclusive
	default:
		return job.VerdictRegressed
	}
}

func (s *search) end(outcome Outcome, last Reading) *Conclusion {
	return &Conclusion{Outcome: outcome, LastGood: s.good, FirstBad: s.bad, Total: s.total, Last: last, Skipped: slices.Sorted(slices.Values(s.skipped))}
}

// withoutDifference ends a search that has nothing to look for.
func (s *search) withoutDifference() *Conclusion {
	switch s.total.Finding {
	case Slower, Faster, Wrong:
		return nil
	case Same, Right:
		return s.end(NoDifference, s.total)
	case Inconclusive:
		return s.end(Unconfirmed, s.total)
	default:
		return s.end(Failed, s.total)
	}
}

// culpritShare is how much of the difference a change must be able to explain to be called its cause.
const culpritShare = 2.0 / 3

// explains reports whether a change is large enough to account for the whole difference. It takes the favourable end of both
// intervals, so that noise alone does not make a change look gradual.
func (s *search) explains(jump Reading) bool {
	_, _, most := s.share(jump)
	_, least, _ := s.share(s.total)
	return most >= culpritShare*least
}

// conclude judges the direct comparison of good and bad.
func (s *search) conclude(jump Reading) *Conclusion {
	located := Found
	switch {
	case s.forked && s.bad == mergeBase:
		located = BadMergeBase
	case s.bad-s.good > 1:
		located = OneOfSeveral
	}
	switch {
	case jump.Finding == Void:
		return s.end(Failed, jump)
	case s.total.Finding == Wrong && jump.Finding == Wrong:
		return s.end(located, jump)
	case s.total.Finding == Wrong, !jump.Measured():
		return s.end(Unverified, jump)
	case jump.Finding == s.total.Finding && (located == BadMergeBase || s.explains(jump)):
		return s.end(located, jump)
	case s.levels[s.bad]-s.levels[s.good] < culpritShare:
		// The halving met the steps in between, too.
		return s.end(Gradual, jump)
	default:
		return s.end(Unverified, jump)
	}
}
