package fleet

import (
	"time"

	"github.com/kernelfarm/kernelfarm/api"
)

const (
	silenceLimit = api.MissedHeartbeats * api.HeartbeatInterval
	// longestLapse between two answers of the database is too short to make a sound machine seem silent.
	longestLapse = silenceLimit / 2
)

// silenceClock counts a machine as silent only for the time in which its heartbeats could have been stored.
// While the database or the orchestrator is down or frozen, none can be.
type silenceClock struct{ since, last time.Time }

// deadline takes the time of an answer of the database. A machine last heard before the result is offline.
func (c *silenceClock) deadline(now time.Time) time.Time {
	if now.Sub(c.last) > longestLapse {
		c.since = now
	}
	if c.last = now; now.Sub(c.since) < silenceLimit {
		return time.Time{}
	}
	return now.Add(-silenceLimit)
}
