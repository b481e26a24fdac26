package health

import (
	"strings"
	"time"
)

// Pace is how often canaries run.
type Pace struct {
	// Interval is the time between a healthy machine's canaries, and Recheck that for one in doubt.
	Interval, Recheck time.Duration
	// Debounce is how long a change must last before it begins or ends an incident.
	Debounce time.Duration
}

// PaceOf is the pace of a farm whose healthy machines run a canary so often.
func PaceOf(interval time.Duration) Pace {
	return Pace{Interval: interval, Recheck: interval / 10, Debounce: interval / 5}
}

// Situation is what a machine's standing is decided from.
type Situation struct {
	// Incidents are the reasons of those that are open, on any of its back ends.
	Incidents []string
	// Doubtful means that the last canary of some back end was not Good.
	Doubtful bool
	// OthersOnline means that the farm has another machine in service.
	OthersOnline bool
}

// Standing is what the farm does with a machine until its next canary.
type Standing struct {
	// Warning is empty for a healthy machine.
	Warning     string
	Quarantined bool
	NextCanary  time.Duration
}

// Standing quarantines a machine with an open incident. The last machine in service only gets the warning, or no run could end.
func (s Situation) Standing(pace Pace) Standing {
	inIncident := len(s.Incidents) > 0
	standing := Standing{Warning: strings.Join(s.Incidents, "; "), Quarantined: inIncident && s.OthersOnline, NextCanary: pace.Interval}
	if inIncident || s.Doubtful {
		standing.NextCanary = pace.Recheck
	}
	return standing
}
