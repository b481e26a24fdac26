package fleet

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAFrozenFarmDoesNotBlameItsMachines(t *testing.T) {
	var c silenceClock
	now := time.Unix(1e9, 0)
	for _, span := range []string{"after the start", "after a freeze"} {
		for start := now; now.Sub(start) < silenceLimit; now = now.Add(monitorInterval) {
			require.Zero(t, c.deadline(now), span)
		}
		require.Equal(t, now.Add(-silenceLimit), c.deadline(now), span)
		now = now.Add(longestLapse)
		require.Equal(t, now.Add(-silenceLimit), c.deadline(now), "a slow round is no outage")
		now = now.Add(silenceLimit)
	}
}
