package farm

import (
	"context"
	"time"

	"github.com/kernelfarm/kernelfarm/cli/console"
)

// detectionTimeout is how long a command waits for a farm that is still examining results.
const detectionTimeout = 2 * time.Minute

// AwaitDetection returns once the farm has examined every result, or after detectionTimeout.
func (f *Conn) AwaitDetection(ctx context.Context) (behind bool, err error) {
	for start := time.Now(); ; {
		detection, err := f.DetectChanges(ctx)
		if err != nil || !detection.Behind || time.Since(start) >= detectionTimeout {
			return detection.Behind, err
		}
		console.Progressf("the farm is examining new results")
	}
}

// finishDetection lets an on-demand farm examine a command's results before it ends, so that the next finds the views filled.
func (f *Conn) finishDetection() {
	if f.OnDemand() {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		_, _ = f.DetectChanges(ctx) // What is left stays queued.
	}
}
