package worker

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
)

func TestAThrottledJobIsMeasuredOnceMore(t *testing.T) {
	result := func(status job.Status, seconds float64, throttled bool) job.Result {
		return job.Result{Status: status, Timing: job.Timing{Seconds: &seconds}, Conditions: job.Conditions{Throttled: throttled}}
	}
	cool, warm := result(job.OK, 1, false), result(job.OK, 2, true)
	warmBase, wrongBase := result(job.OK, 3, false), result(job.OK, 4, true)
	warmBase.Base, wrongBase.Base = &warm, new(result(job.Incorrect, 0, false))

	synctest.Test(t, func(t *testing.T) {
		var hotUntil time.Time
		cooler := NewCooler(time.Minute)
		cooler.settler.disturbance = func() string { return map[bool]string{true: hot}[time.Now().Before(hotUntil)] }
		// Each of outcomes must be asked for, and the last one stands.
		check := func(hotFor, waited time.Duration, outcomes ...job.Result) {
			t.Helper()
			start, calls := time.Now(), 0
			hotUntil = start.Add(hotFor)
			got, _, err := cooler.Measure(t.Context(), job.Spec{}, func() (job.Result, string, error) {
				calls++
				return outcomes[calls-1], "", nil
			})
			require.NoError(t, err)
			require.Len(t, outcomes, calls)
			require.Equal(t, outcomes[calls-1].Seconds, got.Seconds)
			require.Equal(t, calls == 2, got.Conditions.Notes["remeasured"] != "")
			require.Equal(t, waited, time.Since(start))
		}
		check(0, 0, cool)
		check(0, 0, result(job.Incorrect, 0, true))
		check(0, 0, wrongBase)
		check(0, 15*time.Second, warm, cool)
		check(0, 15*time.Second, warmBase, cool)
		check(40*time.Second, 40*time.Second, warm, cool)
		check(time.Hour, time.Minute, warm, warm)
		check(time.Hour, 0, warm, warm)
	})
}
