package service

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/pause"
)

// State is what the service manager knows of the worker.
type State struct {
	// Active means that the manager runs the worker or may start it again.
	Active bool `json:"-"`
	// PID is zero unless the worker is running.
	PID int `json:"pid,omitempty"`
	// LastExit is the exit code or signal of the latest failure, in the manager's words.
	LastExit string `json:"last_exit,omitempty"`
}

// Status describes the service.
type Status struct {
	Installed bool `json:"installed"`
	Running   bool `json:"running"`
	State
	File    string `json:"file"`
	Program string `json:"program"`
	// Logs is a command that shows the worker's log.
	Logs string `json:"logs"`
}

func (s Status) String() string {
	var summary string
	switch {
	case s.Running:
		summary = fmt.Sprint("running as process ", s.PID)
	case !s.Installed:
		return fmt.Sprintf("not installed: there is no %s\n", s.File)
	case s.LastExit != "":
		summary = "not running: it ended with " + s.LastExit
	default:
		summary = "not running"
	}
	return fmt.Sprintf("%s\nfile:    %s\nprogram: %s\nlogs:    %s\n", summary, s.File, s.Program, s.Logs)
}

// Status asks the service manager.
func (s *Service) Status(ctx context.Context) (Status, error) {
	status := Status{Installed: s.installed(), File: s.File(), Program: s.program, Logs: s.manager.logs()}
	if !status.Installed {
		return status, nil
	}
	var err error
	status.State, err = s.manager.state(ctx)
	status.Running = status.PID != 0
	return status, err
}

// confirmRunning catches a worker that ends at once. Both managers report success as soon as they have forked.
func (s *Service) confirmRunning(ctx context.Context) error {
	const longestStart, probation = 30 * time.Second, 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, longestStart)
	defer cancel()
	var since time.Time
	last, err := await(ctx, s.manager, func(state State) bool {
		if state.PID == 0 {
			return state.LastExit != "" || !since.IsZero()
		}
		if since.IsZero() {
			since = time.Now()
		}
		return time.Since(since) > probation
	})
	switch {
	case err != nil:
		return fmt.Errorf("waiting for the worker to start: %w", err)
	case last.PID == 0:
		return fmt.Errorf("the service is installed, but its worker ended at once; for the cause, run: %s", s.manager.logs())
	}
	return nil
}

// await returns the first state that is done.
func await(ctx context.Context, m manager, done func(State) bool) (State, error) {
	for {
		state, err := m.state(ctx)
		if err != nil || done(state) {
			return state, err
		}
		if pause.For(ctx, 250*time.Millisecond) != nil {
			return state, ctx.Err()
		}
	}
}

// property finds the rest of the line that starts with prefix.
func property(output, prefix string) string {
	for line := range strings.Lines(output) {
		if value, found := strings.CutPrefix(line, prefix); found {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
