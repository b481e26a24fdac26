package measure

import (
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

const (
	// A child's times must account for this share of what the caller's own clock saw.
	leastAccounted = 0.8
	// Waking two processes is part of the rest, so one that falls short gets a few batches of this length.
	longBatch   = job.Seconds(0.05)
	longBatches = 6
)

// requireHonestClock rejects a child whose timer was tampered with, or whose work went on beyond it.
func (s *sampler) requireHonestClock() error {
	slices.Sort(s.accounted)
	best := s.accounted[len(s.accounted)*3/4]
	for try, batch := 0, s.batch; try < longBatches && best < leastAccounted; try++ {
		elapsed, took, err := s.run(batch)
		if err != nil {
			return err
		}
		best = s.share(elapsed, took)
		batch = min(largestBatch, max(batch, int(float64(batch)*float64(job.Seconds(try+1)*longBatch/took))))
		// Nothing can be said of calls too short to fill a long batch.
		if batch == largestBatch && try > 0 && took < longBatch/5 {
			return nil
		}
	}
	if best < leastAccounted {
		return backend.Incorrect("its timer shows %.2g%% of the time that its calls took: the timer was tampered with, or work went on beyond it", 100*best)
	}
	return nil
}

func (s *sampler) share(e backend.Elapsed, took job.Seconds) float64 {
	counted := e.Device
	if s.wanted == job.TimerWall || counted == 0 {
		counted = e.Wall
	}
	return float64((counted + e.Untimed) / took)
}
