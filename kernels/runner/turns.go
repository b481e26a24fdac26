package runner

import (
	"bufio"
	"encoding/json"

	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
)

// readTurns reads what follows the request. abandoned closes with the input.
func readTurns(lines *bufio.Scanner) (_ <-chan protocol.Turn, _ <-chan struct{}) {
	turns, abandoned := make(chan protocol.Turn, 1), make(chan struct{})
	go func() {
		defer close(abandoned)
		for lines.Scan() {
			var turn protocol.Turn
			// A turn that nobody has asked for must not hide the end of the input.
			if json.Unmarshal(lines.Bytes(), &turn) == nil && len(turns) == 0 {
				turns <- turn
			}
		}
	}()
	return turns, abandoned
}

// roundOf is nil outside a comparison.
func roundOf(request protocol.Request, messages chan<- protocol.Message, resumed <-chan protocol.Turn) *measure.Round {
	if request.Round == nil {
		return nil
	}
	return &measure.Round{Round: *request.Round, Wait: func(report protocol.Report) protocol.Turn {
		messages <- protocol.Message{Phase: protocol.PhaseRun, Report: &report}
		return <-resumed
	}}
}

// awaitTurn passes the next turn on to the job, unless its report could not be sent.
func awaitTurn(sendErr error, turns <-chan protocol.Turn, abandoned <-chan struct{}, resumed chan<- protocol.Turn) error {
	if sendErr != nil {
		return sendErr
	}
	select {
	case turn := <-turns:
		resumed <- turn
		return nil
	case <-abandoned:
		return errAbandoned
	}
}
