package command

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// tap is a pipe to the log, and until it is detached to a second writer. Unlike the pipes
// of os/exec it stays open, so that a server which a command has started can go on logging.
type tap struct {
	// File is the end that the command writes to.
	*os.File
	log   io.Writer
	mutex sync.Mutex
	keep  io.Writer
	ended chan struct{}
}

// newTaps makes a tap for each of keeps. Where the system allows, the log has what is written to them in the order of writing.
func newTaps(log io.Writer, keeps ...io.Writer) ([]*tap, error) {
	taps := make([]*tap, len(keeps))
	for i, keep := range keeps {
		taps[i] = &tap{log: log, keep: keep, ended: make(chan struct{})}
	}
	if len(taps) > 1 && connectInOrder(taps) {
		return taps, nil
	}
	for i, t := range taps {
		r, w, err := os.Pipe()
		if err != nil {
			for _, made := range taps[:i] {
				_ = made.Close()
			}
			return nil, fmt.Errorf("%w: %w", errNotKept, err)
		}
		t.File = w
		go func() {
			defer close(t.ended)
			defer r.Close()
			_, _ = io.Copy(tapWriter{t}, r)
		}()
	}
	return taps, nil
}

type tapWriter struct{ to *tap }

// Write fails if the second writer does. The pipe is then closed, which ends the command.
func (w tapWriter) Write(p []byte) (int, error) {
	_, _ = w.to.log.Write(p)
	w.to.mutex.Lock()
	defer w.to.mutex.Unlock()
	return w.to.keep.Write(p)
}

// detach waits for the rest of what the command printed, and lets go of the second writer. It reports whether more may come.
func (t *tap) detach() (stillOpen bool) {
	_ = t.Close()
	select {
	case <-t.ended:
	case <-time.After(backgroundGrace):
		stillOpen = true
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.keep = io.Discard
	return stillOpen
}

// runQuoting runs a command whose output is only for the log. quote is its last lines, for a reason.
func runQuoting(log io.Writer, run func(stdout, stderr io.Writer) error) (quote string, err error) {
	var last lastLines
	taps, err := newTaps(log, &last)
	if err != nil {
		return "", err
	}
	err = run(taps[0].File, taps[0].File)
	taps[0].detach()
	return last.quoted(), err
}
