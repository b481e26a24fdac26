package gate

import (
	"fmt"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// withoutBase is the comparison for a figure that the base has failed to give. measured says whether the base gave it in any
// round.
func (c *Comparator) withoutBase(failure *job.Result, measured bool) api.Comparison {
	cause := "it left this result out of some rounds"
	if failure != nil {
		cause = fmt.Sprintf("%s: %s", failure.Status, failure.Reason)
	}
	// A base that fails the same way each time has a bug, which the head has fixed. A base that was killed, lost or never built
	// is only missing.
	mended := failure != nil && !failure.Killed() && (failure.Status == job.Incorrect ||
		!measured && !failure.Unbuilt() && (outcomeOf(failure).Wrong > 0 || failure != c.base.failure))
	switch {
	case c.Compare != nil && c.Compare.AddsSuite && !measured:
		return api.Comparison{Change: api.New, Reason: "the head adds the suite file, which the base cannot run"}
	case mended && !c.betweenVariants():
		return api.Comparison{Change: api.New, Reason: job.CleanReason("the head mends a wrong base (" + cause + ")")}
	default:
		return api.Comparison{
			Change: api.Incomplete, Reason: job.CleanReason("there is no base to compare with (" + cause + ")"),
			BaseUnbuilt: failure != nil && failure.Unbuilt(),
		}
	}
}

// unpaired is the comparison for a figure that the base has never given. It is not done while another try may give it.
func (c *Comparator) unpaired(id job.ID) (_ api.Comparison, done bool) {
	var failure *job.Result
	if base := c.base.byID[id]; base != nil && len(base.figures) == 0 {
		failure = base.failure
	} else if c.base.ran == 0 {
		failure = c.base.failure
	} else if base == nil && c.base.whole == 0 {
		failure = c.base.cutShort
	}
	switch {
	case c.Compare == nil:
		return api.Comparison{Change: api.Incomplete, Reason: "stored results do not clear it, and the fork point's files were not sent to settle it"}, true
	case failure == nil && c.betweenVariants():
		return c.withoutBase(nil, false), true
	case failure == nil, outcomeOf(failure).Unsupported > 0 && !c.betweenVariants():
		return api.Comparison{Change: api.New}, true
	default:
		return c.withoutBase(failure, false), failure.Unbuilt() || c.base.rounds >= job.MaxAttempts
	}
}

// exhausted reports whether the base has lacked a figure too often for its rounds to be repeated again.
func (c *Comparator) exhausted(base *series, pairs int) bool {
	inARow, inAll := c.base.rounds-len(base.values), c.base.rounds-1-pairs
	return inARow >= job.MaxAttempts || inAll > c.MaxRounds
}
