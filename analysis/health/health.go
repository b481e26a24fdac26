// Package health decides whether a machine's results can be trusted. Each machine regularly runs a canary: a fixed kernel
// whose speed should never change. The package grades each reading against the machine's past and its siblings, and says
// when an incident begins and ends. It only computes, and errs towards leaving a machine in service.
package health

import (
	"fmt"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/stats"
)

// Grade is the judgement on one canary.
type Grade string

const (
	// Good is as fast as usual.
	Good Grade = "good"
	// Unsure is neither slow enough to count against a machine nor fast enough to readmit it.
	Unsure Grade = "unsure"
	// Slow is beyond the machine's own noise.
	Slow Grade = "slow"
	// Failed is a crash or a hang, which can be chance.
	Failed Grade = "failed"
	// Wrong is a wrong answer, which is never put down to chance.
	Wrong Grade = "wrong"
)

// Reading is one canary on one back end of one machine.
type Reading struct {
	At time.Time
	// Seconds is the fastest sample: a busy neighbour rarely slows that one, but a slow machine does.
	Seconds float64
	Grade   Grade
	// InIncident readings are kept out of the baseline.
	InIncident bool
}

// Evidence is what a new time is judged against.
type Evidence struct {
	// Past is the machine's earlier readings, newest first.
	Past []Reading
	// Siblings is the present speed of each other machine with the same chip.
	Siblings []float64
	// Accepted means that a person has vouched for this machine, however it compares with its siblings.
	Accepted bool
}

const (
	fewestForBaseline = 5
	fewestForNoise    = 10
	fewestSiblings    = 2
	// The least slowdown that counts, and the least where the noise is not known yet.
	leastMargin  = 0.15
	unsureMargin = 0.30
	// noiseMargins is the margin in units of the distance from the median to the 90th percentile.
	noiseMargins = 3
	// An incident begins after this many bad readings in a row, and ends after this many good ones.
	badToBegin = 4
	goodToEnd  = 3
)

// Judge grades a right answer's time, and returns the usual time, or 0 if there is none yet.
func (e Evidence) Judge(seconds float64) (grade Grade, usual float64) {
	usual, margin := e.baseline()
	enoughSiblings := len(e.Siblings) >= fewestSiblings
	switch {
	case usual == 0 && enoughSiblings && !e.Accepted:
		usual, margin = stats.Median(e.Siblings), unsureMargin
	case usual == 0:
		return Good, 0
	case enoughSiblings && near(seconds, stats.Median(e.Siblings), margin/2):
		// The whole class moved, as after an OS update. That is not this machine's fault.
		return Good, usual
	}
	switch slowdown := seconds/usual - 1; {
	case slowdown > margin:
		return Slow, usual
	case slowdown > margin/2:
		return Unsure, usual
	default:
		return Good, usual
	}
}

func near(a, b, margin float64) bool { return a <= b*(1+margin) && b <= a*(1+margin) }

// baseline leaves out the readings now under suspicion, but keeps earlier slow ones: they are the machine's noise.
func (e Evidence) baseline() (usual, margin float64) {
	var times []float64
	for _, r := range e.Past[streak(e.Past, Grade.bad):] {
		if r.Seconds > 0 && !r.InIncident {
			times = append(times, r.Seconds)
		}
	}
	if len(times) < fewestForBaseline {
		return 0, 0
	}
	usual = stats.Median(times)
	margin = max(leastMargin, noiseMargins*(stats.Quantile(times, 0.9)/usual-1))
	if len(times) < fewestForNoise {
		margin = max(margin, unsureMargin)
	}
	return usual, margin
}

func (g Grade) bad() bool  { return g == Slow || g == Failed || g == Wrong }
func (g Grade) good() bool { return g == Good }

// streak counts the newest readings whose grades all pass test.
func streak(readings []Reading, test func(Grade) bool) int {
	if n := slices.IndexFunc(readings, func(r Reading) bool { return !test(r.Grade) }); n >= 0 {
		return n
	}
	return len(readings)
}

// Incident is a span in which a machine's results cannot be trusted.
type Incident struct {
	// Since is the last reading before the trouble, which may have begun at any time after it.
	Since  time.Time
	Reason string
	// NeverHealthy means that there is no such reading, and Since is the first bad one.
	NeverHealthy bool
}

// Begins reports whether readings, newest first, start an incident. Anything but a wrong answer must last for minDuration.
func Begins(readings []Reading, usual float64, minDuration time.Duration) (Incident, bool) {
	n := streak(readings, Grade.bad)
	if n == 0 {
		return Incident{}, false
	}
	newest := readings[0]
	incident := Incident{Since: readings[min(n, len(readings)-1)].At, NeverHealthy: n == len(readings)}
	switch newest.Grade {
	case Wrong:
		incident.Reason = "gave a wrong answer"
		return incident, true
	case Slow:
		incident.Reason = fmt.Sprintf("takes %.2f times its usual time", newest.Seconds/usual)
	default:
		incident.Reason = "keeps crashing or hanging"
	}
	return incident, n >= badToBegin && newest.At.Sub(readings[n-1].At) >= minDuration
}

// Ends reports whether readings, newest first, end an incident. The good ones must last for minDuration.
func Ends(readings []Reading, minDuration time.Duration) bool {
	n := streak(readings, Grade.good)
	return n >= goodToEnd && readings[0].At.Sub(readings[n-1].At) >= minDuration
}
