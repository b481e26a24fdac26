package supervise

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"sync"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels"
)

// A round has usualTurns pairs of turns even on a busy machine, unless they take far longer than its budget. If usualRounds have decided
// nothing, unsteady sides get more, since a turn costs far less than another round.
const (
	fewestTurns, usualTurns, unsteadyTurns, mostTurns = 4, 20, 60, 2000
	usualRounds                                       = 10
)

// seat is a runner that takes turns. One goroutine serves the runner, and hands its reports to the one that leads the round.
type seat struct {
	*trial
	// reports closes when the runner has ended, and err is then set.
	reports chan protocol.Report
	turns   chan protocol.Turn
	err     error

	// waiting is set while the runner is held back or stopped, and last is its latest report.
	waiting bool
	last    protocol.Report
}

// waiter keeps all of a runner's processes stopped until its next turn, so that nothing it has left running slows the other side.
func (st *seat) waiter(child process, requests io.Writer) func(protocol.Report) {
	if st == nil {
		return nil
	}
	return func(report protocol.Report) {
		child.Pause()
		st.reports <- report
		turn := <-st.turns
		child.Resume()
		// A runner that does not read is left to its deadline.
		go func() { _ = json.NewEncoder(requests).Encode(turn) }()
	}
}

// awaitAdmission holds back a runner's request, so that the other side can work while this one's program starts.
func (st *seat) awaitAdmission() *protocol.Round {
	st.reports <- protocol.Report{}
	admission := <-st.turns
	return &protocol.Round{Turns: !admission.Alone, Known: st.memory.recall()}
}

// seat starts t's runner, which does nothing until it is admitted.
func (s *Supervisor) seat(ctx context.Context, t *trial, lock *os.File) *seat {
	st := &seat{trial: t, reports: make(chan protocol.Report), turns: make(chan protocol.Turn)}
	go func() {
		defer close(st.reports)
		st.err = s.measure(ctx, t, lock, st)
	}()
	_, st.waiting = <-st.reports
	return st
}

// admit gives the runner its job, and returns once it waits for a turn or has ended.
func (st *seat) admit(alone bool) {
	if st.waiting && st.play(protocol.Turn{Alone: alone}) {
		st.memory.learn(st.last.Known)
	}
}

// play gives a turn, and reports whether the runner waits for another.
func (st *seat) play(turn protocol.Turn) bool {
	st.turns <- turn
	st.last, st.waiting = <-st.reports
	return st.waiting
}

func (st *seat) finish(alone bool) {
	for st.waiting {
		st.play(protocol.Turn{Last: true, Alone: alone})
	}
}

// crowdedOut reports whether t may have failed only because the other side held memory or the device.
func (t *trial) crowdedOut() bool {
	return t.seen.MemoryShort && t.result.Status != job.OK || t.result.Fault == job.FaultTransient || t.result.Status == job.Unsupported && t.result.Fault == ""
}

func (t *trial) stoppedBySandbox() bool { return t.seen.Excess != "" || t.seen.DiskFull }

// measureInTurns measures the two sides of a round. They may load at once, but from then on one works at a time.
func (s *Supervisor) measureInTurns(ctx context.Context, lock *os.File, first, second *trial) error {
	s.remember(first, second)
	apart := cmp.Or(first.memory.apart, second.memory.apart)
	if kernels.Describe(first.spec.Backend).Exclusive {
		apart = "the device holds one program at a time"
	}
	if apart != "" {
		return s.measureApart(ctx, lock, apart, first, second)
	}
	a, b := s.seat(ctx, first, lock), s.seat(ctx, second, lock)
	together := a.waiting && b.waiting && first.memory.loadsQuickly() && second.memory.loadsQuickly()
	if together {
		var loading sync.WaitGroup
		loading.Go(func() { a.admit(false) })
		b.admit(false)
		loading.Wait()
	} else {
		a.admit(!b.waiting)
		b.admit(!a.waiting)
	}
	// A side can be crowded out only while the other is loaded.
	met := a.waiting && b.waiting
	crowded := map[*trial]bool{first: met || together, second: a.waiting || together}
	var times [2][]protocol.Report
	var where string
	if met {
		times, where = takeTurns(a, b)
	}
	paired := a.waiting && b.waiting
	a.finish(!paired)
	b.finish(!paired)
	if err := cmp.Or(a.err, b.err); err != nil {
		return err
	}
	// A side that fills the disk has both stopped, and their sandboxes cannot tell which it was.
	if first.stoppedBySandbox() && second.stoppedBySandbox() {
		first.result, second.result = nil, nil
		return s.measureApart(ctx, lock, "both sides do not fit on the disk at once", first, second)
	}
	for _, t := range []*trial{second, first} {
		if crowded[t] && t.crowdedOut() {
			apart, t.result = "both sides do not fit in memory at once: "+t.result.Reason, nil
			first.memory.apart, second.memory.apart = apart, apart
		}
	}
	if apart != "" || !paired {
		return s.measureApart(ctx, lock, cmp.Or(apart, noTurns), first, second)
	}
	base, head := first, second
	if head.spec.IsBase {
		base, head, times[0], times[1] = head, base, times[1], times[0]
	}
	pairTimes(base.result, head.result, times, &head.memory.tail, where)
	for _, st := range []*seat{a, b} {
		st.memory.rounds++
		st.memory.seconds = st.result.Seconds
	}
	return nil
}

// noTurns is the only reason why a runner would give a time without asking for a turn.
const noTurns = "the suite's runner does not take turns"

// measureApart measures the sides that have no result yet, one after the other.
func (s *Supervisor) measureApart(ctx context.Context, lock *os.File, why string, first, second *trial) error {
	for _, t := range []*trial{first, second} {
		if t.result == nil {
			if err := s.measure(ctx, t, lock, nil); err != nil {
				return err
			}
		}
	}
	if first.result.Seconds != nil && second.result.Seconds != nil {
		first.result.Conditions.Note(job.NoteApart, job.CleanReason(why))
		second.result.Conditions.Note(job.NoteApart, job.CleanReason(why))
	}
	return nil
}

// takeTurns goes A B B A, A B B A, so that a drift favours neither. It gives each side's report of each of its turns.
func takeTurns(a, b *seat) (times [2][]protocol.Report, where string) {
	var turn protocol.Turn
	where = "on the same cores"
	if a.last.Core != nil && b.last.Core != nil {
		turn.Core, where = a.last.Core, "on one core"
	}
	// Like batches spread a batch's fixed cost alike.
	if longer := max(a.last.Batch, b.last.Batch); longer <= 2*min(a.last.Batch, b.last.Batch) {
		turn.Batch = longer
	}
	seats, budget := [2]*seat{a, b}, a.spec.Budget
	for start := time.Now(); ; {
		for _, side := range []int{0, 1, 1, 0} {
			if !seats[side].play(turn) {
				return times, where
			}
			times[side] = append(times[side], seats[side].last)
		}
		each, turns := job.Seconds(time.Since(start).Seconds()/2), len(times[0])
		short := protocol.InTurns(budget)
		enough := turns >= usualTurns && each >= short.MinSampling && (a.memory.rounds <= usualRounds || turns >= unsteadyTurns || steady(times[0]) && steady(times[1]))
		if enough || turns >= fewestTurns && each >= short.MaxSampling || each >= budget.MaxSampling || turns >= mostTurns {
			return times, where
		}
	}
}
