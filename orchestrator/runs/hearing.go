package runs

import (
	"time"

	"github.com/kernelfarm/kernelfarm/api"
)

const (
	silenceLimit = api.MissedHeartbeats * api.HeartbeatInterval
	// longestLapse between two answers of the database is too short to make a sound machine seem silent.
	longestLapse = silenceLimit / 2
)

// hearing knows since when heartbeats could be stored. While the database is away or
// frozen, or the orchestrator is, none can be, and that is not the machines' fault.
type hearing struct{ since, last time.Time }

// deadline takes the time of an answer of the database. A machine last heard before the result is offline.
func (h *hearing) deadline(now time.Time) time.Time {
	if now.Sub(h.last) > longestLapse {
		h.since = now
	}
	if h.last = now; now.Sub(h.since) < silenceLimit {
		return time.Time{}
	}
	return now.Add(-silenceLimit)
}
