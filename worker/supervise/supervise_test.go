package supervise

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/worker/hostlock"
)

// script makes a supervisor whose runner is a shell script.
func script(t *testing.T, body string) *Supervisor {
	dir := t.TempDir()
	s := &Supervisor{Runner: filepath.Join(dir, "runner"), LockFile: filepath.Join(dir, "lock"), Config: protocol.Config{CacheDir: dir}}
	require.NoError(t, os.WriteFile(s.Runner, []byte("#!/bin/sh\nread request\n"+body), 0o700))
	return s
}

func untimed(timeout job.Seconds) job.Spec {
	return job.Spec{ID: job.ID{Name: "x"}, Timer: job.TimerNone, Budget: job.Budget{Timeout: timeout, BuildTimeout: 60}}
}

const rightAnswer = `echo '{"protocol":1,"result":{"name":"forged","status":"ok","max_error":0,"later":"field"}}'` + "\n"

// requireUnlocked also shows that no process is left, since each one inherits the lock.
func requireUnlocked(t *testing.T, s *Supervisor) {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	lock, err := hostlock.Acquire(ctx, s.LockFile, nil)
	require.NoError(t, err)
	require.NoError(t, lock.Close())
}

func TestWhateverARunnerDoesIsAResult(t *testing.T) {
	testenv.Slow(t)
	for name, c := range map[string]struct {
		body    string
		timeout job.Seconds
		status  job.Status
		reason  string
	}{
		"answers":             {rightAnswer, 60, job.OK, ""},
		"leaves a child":      {"sleep 600 &\n" + rightAnswer, 60, job.OK, ""},
		"will not exit":       {rightAnswer + "sleep 600", 60, job.OK, ""},
		"builds for long":     {`echo '{"protocol":1,"phase":"build"}'; sleep 4; echo '{"protocol":1,"phase":"run"}'` + "\n" + rightAnswer, 1, job.OK, ""},
		"dies with a child":   {"sleep 600 &\necho out of luck >&2; exit 7", 60, job.Crashed, "(exit status 7): out of luck"},
		"exits in silence":    {"", 60, job.Crashed, "ended without a result"},
		"ignores SIGTERM":     {"trap '' TERM; sleep 600", 0.1, job.Timeout, "still running after 100ms"},
		"prints nonsense":     {"echo hello; sleep 600", 60, job.Crashed, "broke the protocol"},
		"skips the check":     {`echo '{"protocol":1,"result":{"status":"ok"}}'`, 60, job.Crashed, "without checking"},
		"invents a status":    {`echo '{"protocol":1,"result":{"status":"great"}}'`, 60, job.Crashed, "unknown status"},
		"is a later protocol": {`echo '{"protocol":2}'`, 60, job.Lost, "it speaks protocol 2"},
	} {
		t.Run(name, func(t *testing.T) {
			s := script(t, c.body)
			result, _, err := s.Run(t.Context(), untimed(c.timeout))
			require.NoError(t, err)
			require.Equal(t, c.status, result.Status, result.Reason)
			require.Contains(t, result.Reason, c.reason)
			require.Equal(t, "x", result.Name)
			requireUnlocked(t, s)
		})
	}
}

func TestTheLogKeepsItsStartAndEnd(t *testing.T) {
	_, log, err := script(t, "{ echo first; head -c 3000000 /dev/zero | tr '\\0' x; printf 'last\\0'; } >&2\n"+rightAnswer).Run(t.Context(), untimed(60))
	require.NoError(t, err)
	require.True(t, strings.HasPrefix(log, "first\n") && strings.HasSuffix(log, "last\uFFFD"))
	require.Contains(t, log, "bytes left out")
	require.Less(t, len(log), MaxLogBytes+100)
}

func TestAJobWaitsForTheHost(t *testing.T) {
	s := script(t, rightAnswer)
	held, err := hostlock.Acquire(t.Context(), s.LockFile, nil)
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	s.Waiting = cancel
	_, _, err = s.Run(ctx, untimed(60))
	require.ErrorIs(t, err, context.Canceled)

	s.Waiting = func() { require.NoError(t, held.Close()) }
	result, _, err := s.Run(t.Context(), untimed(60))
	require.NoError(t, err)
	require.Equal(t, job.OK, result.Status)
}
