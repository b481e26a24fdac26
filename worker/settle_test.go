package worker

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestSettling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var trouble string
		var until time.Time
		s := settler{limits: SettleLimits{Hot: time.Minute, Busy: 3 * time.Second}, skipUntil: map[string]time.Time{}, disturbance: func() string {
			if time.Now().Before(until) {
				return trouble
			}
			return ""
		}}
		requireWait := func(reason string, lasts, waited time.Duration, remains string) {
			t.Helper()
			start := time.Now()
			trouble, until = reason, start.Add(lasts)
			require.Equal(t, remains, s.wait(t.Context()))
			require.Equal(t, waited, time.Since(start))
		}
		requireWait("", 0, 0, "")
		requireWait(hot, 20*time.Second, 20*time.Second, "")
		requireWait(busy, time.Hour, 3*time.Second, busy)
		requireWait(busy, time.Hour, 0, busy)
		requireWait(hot, time.Hour, time.Minute, hot)
		requireWait(busy, time.Second, time.Second, "")
	})
}
