package measure

import (
	"math/rand/v2"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

const (
	// A turn has this many samples, unless fewer have lasted for longTurn.
	turnSamples             = 3
	longTurn    job.Seconds = 4e-3
	// A shared CPU changes its speed within milliseconds, so shorter turns match better.
	shortestCPUSample job.Seconds = 0.3e-3
	// A call this long gains next to nothing from caches that are already warm.
	longCall job.Seconds = 20e-3
)

// Round is a measurement's part in a round of a comparison. Run adds to Known.
type Round struct {
	protocol.Round
	// Wait returns when the kernel's next turn has come. It is called only if Turns is set.
	Wait func(protocol.Report) protocol.Turn
}

// collect is sampler.collect, in turns with another runner if this is a round. A twin follows the turns, and is timed alone.
func (m *measurement) collect(s *sampler, firstRun job.Seconds) (job.Stop, error) {
	round := m.options.Round
	if round == nil || !round.Turns {
		return s.collect(firstRun)
	}
	round.Turns = false
	s.batch, s.budget = 1, protocol.InTurns(m.spec.Budget)

	if m.spec.Backend == backend.CPU {
		s.shortest = shortestCPUSample
	}
	thread := watchThread(s.kernel, m.spec.Backend == backend.CPU)
	defer thread.release()
	each := firstRun
	if firstRun < m.spec.Budget.MaxSampling {
		var err error
		if each, err = s.warmUp(); err != nil {
			return "", err
		}
	}
	turn := round.Wait(protocol.Report{Batch: s.batch, Core: thread.soleCore(), Known: &round.Known})
	if turn.Core != nil {
		thread.pin(*turn.Core)
	} else {
		thread.release()
	}
	if turn.Batch > 0 {
		s.batch = min(turn.Batch, largestBatch)
	}
	for taker := (&turnTaker{s, each}); !turn.Last; {
		report, err := taker.turn(m.spec.Cold)
		if err != nil {
			return "", err
		}
		turn = round.Wait(report)
	}
	if !turn.Alone {
		return job.StopBudget, nil
	}
	thread.release()
	s.budget, s.samples, s.accounted = m.spec.Budget, nil, nil
	return s.collect(firstRun)
}

// turnTaker is a sampler that knows the least time of a batch. A turn's length follows that, and not what a busy machine makes of it.
type turnTaker struct {
	*sampler
	quickest job.Seconds
}

// turn takes a few samples. An untimed batch first brings back what the other side has evicted.
func (s *turnTaker) turn(cold bool) (report protocol.Report, _ error) {
	if !cold && s.quickest < longCall {
		// With an odd call now and then, a kernel that is slow in every other call cannot stay in step with the untimed ones.
		if _, _, err := s.run(s.batch + rand.IntN(4)/3); err != nil {
			return report, err
		}
	}
	taken := 0
	for ; taken == 0 || taken < turnSamples && job.Seconds(taken)*s.quickest < longTurn; taken++ {
		start := s.now()
		if err := s.sample(); err != nil {
			return report, err
		}
		s.quickest = min(s.quickest, s.since(start))
	}
	_, seconds := s.clock()
	seconds = seconds[len(seconds)-taken:]
	for _, sample := range seconds {
		report.Mean += sample / float64(taken)
	}
	if job.Finite(report.Mean) == nil {
		// The result will say that the timer is at fault.
		return protocol.Report{}, nil
	}
	report.Seconds = slices.Min(seconds)
	return report, nil
}
