package worker

import (
	"context"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/job"
)

// DefaultCooling is how long a hot machine is given to cool.
const DefaultCooling = time.Minute

// Cooler gives a job that heat has throttled a second measurement.
type Cooler struct{ settler *settler }

// NewCooler waits at most limit between the two measurements.
func NewCooler(limit time.Duration) Cooler {
	return Cooler{&settler{limits: SettleLimits{Hot: limit}, skipUntil: map[string]time.Time{}, disturbance: func() string {
		if host.ReadState().Hot() {
			return hot
		}
		return ""
	}}}
}

// Measure calls measure, and once more after cooling if the job or its base was throttled. The second
// outcome stands, whatever it is. A failure on either side is never measured again.
func (c Cooler) Measure(ctx context.Context, spec job.Spec, measure func() (job.Result, string, error)) (job.Result, string, error) {
	result, log, err := measure()
	if err != nil || spec.Timer == job.TimerNone || !throttled(result) || !allRight(&result) || !allRight(result.Base) {
		return result, log, err
	}
	waited := c.cool(ctx)
	result, again, err := measure()
	if throttled(result) && waited {
		c.settler.skipWaits(hot, c.settler.limits.Hot)
	}
	result.Conditions.Note("remeasured", "the first measurement was throttled")
	return result, log + again, err
}

// cool does nothing for a while after a wait that did not cool the machine.
func (c Cooler) cool(ctx context.Context) (waited bool) {
	if time.Now().Before(c.settler.skipUntil[hot]) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, c.settler.limits.Hot)
	defer cancel()
	// The host's thermal state does not show an accelerator's heat, so every machine rests for a while.
	if pause.For(ctx, c.settler.limits.Hot/4) == nil {
		c.settler.wait(ctx)
	}
	return true
}

func throttled(r job.Result) bool {
	return r.Conditions.Throttled || r.Base != nil && r.Base.Conditions.Throttled
}
