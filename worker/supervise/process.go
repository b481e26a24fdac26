package supervise

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/worker/sandbox"
)

const (
	// deadlineTolerance lets a runner report its own time-out before it is killed.
	deadlineTolerance = 2 * time.Second
	// exitGrace is how long a runner may take to exit once it has answered or was told to stop.
	exitGrace = 2 * time.Second
)

// runnerExit is how a runner process ended, with its final message if it sent one.
type runnerExit struct {
	reply        protocol.Message
	expired      string
	expiredCause job.Cause
	protocolErr  error
	exit         error
	log          string
	seen         sandbox.Ending
}

func (end runnerExit) explain() string {
	switch {
	case end.expired != "":
		return end.expired
	case end.reply.Refusal != "":
		return "the runner refused the request: " + end.reply.Refusal
	case end.protocolErr != nil:
		return "the runner broke the protocol: " + end.protocolErr.Error()
	}
	text := "the runner ended without a result"
	if end.exit != nil {
		text += " (" + end.exit.Error() + ")"
	}
	if cause := crashLine(end.log); cause != "" {
		text += ": " + cause
	}
	return text
}

// callRunner starts a runner, sends it request and waits for its final message. None of its processes outlives the call.
func (s *Supervisor) callRunner(ctx context.Context, runner string, request protocol.Request, lock *os.File) (runnerExit, error) {
	return s.callSeated(ctx, runner, request, lock, nil)
}

// callSeated is callRunner for a runner that may take turns.
func (s *Supervisor) callSeated(ctx context.Context, runner string, request protocol.Request, lock *os.File, st *seat) (runnerExit, error) {
	requestsReader, requests, err := os.Pipe()
	if err != nil {
		return runnerExit{}, err
	}
	defer requests.Close()
	replies, repliesWriter, err := os.Pipe()
	if err != nil {
		return runnerExit{}, errors.Join(err, requestsReader.Close())
	}
	defer replies.Close()
	log := s.newLog(request)
	receive := s.receiver(&request)
	child, err := s.start(runner, &request, streams{requestsReader, repliesWriter, log, lock})
	_, _ = requestsReader.Close(), repliesWriter.Close()
	if err != nil {
		return runnerExit{}, fmt.Errorf("starting the runner: %w", err)
	}

	exited := make(chan error, 1)
	go func() { exited <- child.Wait() }()
	if st != nil {
		request.Round = st.awaitAdmission()
	}
	// A runner that dies before it reads is reported by its exit.
	go func() { _ = json.NewEncoder(requests).Encode(s.Secrets.grant(request)) }()

	end, err := awaitReply(ctx, replies, protocol.NewDeadline(request), receive, st.waiter(child, requests))
	if end.expired != "" || end.protocolErr != nil || err != nil {
		child.Terminate()
	}
	masker := s.Secrets.masker()
	masker.Fields(&end.reply)
	killer := time.AfterFunc(exitGrace, child.Kill)
	defer killer.Stop()
	select {
	case end.exit = <-exited:
		end.log, end.seen = log.masked(masker), child.Close()
	case <-time.After(2 * exitGrace):
		// Stuck in a driver, beyond even SIGKILL. It holds the host lock until it goes.
		end.exit = errors.New("it cannot be killed")
		child.Abandon()
	}
	return end, err
}

func awaitReply(ctx context.Context, replies io.Reader, deadline *protocol.Deadline, receive func(protocol.Piece), wait func(protocol.Report)) (runnerExit, error) {
	phases, last, done := make(chan protocol.Message), make(chan runnerExit, 1), make(chan struct{})
	defer close(done)
	go func() { last <- readReplies(replies, phases, done, receive) }()
	// The tolerance starts when the deadline is noticed, so that a worker that was frozen reads what has come meanwhile.
	var overdue <-chan time.Time
	for {
		select {
		case m := <-phases:
			if m.Report != nil && wait != nil {
				deadline.Excluding(func() { wait(*m.Report) })
			} else if deadline.Enter(m.Phase) {
				overdue = nil
			}
		case end := <-last:
			return end, nil
		case <-deadline.Expired():
			if overdue == nil {
				overdue = time.After(deadlineTolerance)
			}
		case <-overdue:
			return runnerExit{expired: deadline.Reason(), expiredCause: deadline.Cause()}, nil
		case <-ctx.Done():
			return runnerExit{}, context.Cause(ctx)
		}
	}
}

func readReplies(replies io.Reader, phases chan<- protocol.Message, done <-chan struct{}, receive func(protocol.Piece)) runnerExit {
	limited := &io.LimitedReader{R: replies, N: job.MaxPartsBytes + protocol.MaxMessageBytes}
	lines := bufio.NewReader(limited)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil && limited.N == 0 {
			return runnerExit{protocolErr: fmt.Errorf("its answer is past the limit of %d MiB", job.MaxPartsBytes>>20)}
		} else if len(line) == 0 {
			return runnerExit{}
		}
		var m protocol.Message
		switch err := json.Unmarshal(line, &m); {
		case err != nil:
			return runnerExit{protocolErr: err}
		case m.Protocol != protocol.Version:
			refusal := fmt.Sprintf("it speaks protocol %d, and this worker speaks %d", m.Protocol, protocol.Version)
			return runnerExit{reply: protocol.Message{Refusal: refusal}}
		case m.Phase == "":
			return runnerExit{reply: m}
		case m.Artifact != nil:
			receive(*m.Artifact)
			// Artifacts have limits of their own.
			limited.N += int64(len(line))
		}
		select {
		case phases <- m:
		case <-done:
			return runnerExit{}
		}
	}
}
