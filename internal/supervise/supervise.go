// Package supervise runs jobs in runner processes, and turns whatever happens to them into results.
package supervise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/hostlock"
	"github.com/kernelfarm/kernelfarm/internal/job"
	"github.com/kernelfarm/kernelfarm/internal/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// Supervisor starts runners on this machine.
type Supervisor struct {
	// Runner is the path of a runner program. If empty, this program's own "runner" command is used.
	Runner   string
	Config   backend.Config
	LockFile string
	// LockWait shortens MaxLockWait.
	LockWait time.Duration
	// Fetch opens the bundle of the job in hand, if its workspace is not in the cache.
	Fetch func(ctx context.Context) (io.ReadCloser, error)
	// Waiting, if set, is called when another measurement holds the host.
	Waiting func()
	// Prepare, if set, is called once the host is held. It returns notes for the result's conditions.
	Prepare func(ctx context.Context) map[string]string
}

// Discover asks a runner which devices this machine has.
func (s *Supervisor) Discover(ctx context.Context) ([]protocol.Device, error) {
	end, err := s.converse(ctx, s.Runner, protocol.Request{Protocol: protocol.Version, Config: s.Config}, nil)
	switch {
	case err != nil:
		return nil, err
	case len(end.reply.Devices) == 0:
		return nil, fmt.Errorf("looking for devices: %s", end.explain())
	}
	return end.reply.Devices, nil
}

// MaxLockWait bounds the wait for another program's measurement.
const MaxLockWait = time.Hour

// ErrLocked means that a job gave up waiting for the host lock.
var ErrLocked = errors.New("another program still holds it")

// Run measures spec while it holds the host lock, and returns the runner's log
// too. A crash or a hang is a result. An error means that the job was cancelled,
// or could not be started, through no fault of the code under test.
func (s *Supervisor) Run(ctx context.Context, spec job.Spec) (job.Result, string, error) {
	if spec.Unplaceable != "" {
		missing := job.Failure(spec, job.Unsupported, "%s", spec.Unplaceable)
		missing.Fault = job.FaultNoDevice
		return missing, "", nil
	}
	wait := min(cmp.Or(s.LockWait, MaxLockWait), MaxLockWait)
	lockCtx, cancel := context.WithTimeoutCause(ctx, wait, fmt.Errorf("%w after %s", ErrLocked, wait))
	defer cancel()
	lock, err := hostlock.Acquire(lockCtx, s.LockFile, s.Waiting)
	if err != nil {
		return job.Result{}, "", err
	}
	defer lock.Close()

	request, runner, buildLog := protocol.Request{Protocol: protocol.Version, Config: s.Config, Job: &spec}, s.Runner, ""
	if spec.Workspace != nil {
		var failure *job.Result
		if request.Dir, failure, buildLog, err = s.provide(ctx, spec, lock); err != nil {
			return job.Result{}, buildLog, err
		}
		if failure != nil {
			return failure.Vetted(spec), buildLog, nil
		}
		// A command needs no kernels, so this program's own runner always serves it.
		if runner = ""; spec.Command == nil {
			runner = filepath.Join(request.Dir, spec.Workspace.Runner)
			if _, err := exec.LookPath(runner); err != nil {
				return job.Failure(spec, job.Crashed, "the suite's runner %s cannot be run: %v", spec.Workspace.Runner, errors.Unwrap(err)), buildLog, nil
			}
		}
	}

	var notes map[string]string
	if s.Prepare != nil {
		notes = s.Prepare(ctx)
	}
	end, err := s.converse(ctx, runner, request, lock)
	if err != nil {
		return job.Result{}, buildLog + end.log, err
	}
	result := end.result(spec)
	for key, value := range notes {
		result.Conditions.Note(key, value)
	}
	return result.Vetted(spec), buildLog + end.log, nil
}

func (end ending) result(spec job.Spec) job.Result {
	switch {
	case end.reply.Result != nil:
		return *end.reply.Result
	case end.expired != "":
		return job.Failure(spec, job.Timeout, "%s", end.expired)
	case end.reply.Refusal != "":
		return job.Failure(spec, job.Lost, "%s", end.explain())
	default:
		return job.Failure(spec, job.Crashed, "%s", end.explain())
	}
}

// commandOf starts a runner program, or with none this program's own runner.
func commandOf(runner string) (path string, args []string, err error) {
	if runner != "" {
		return runner, []string{runner}, nil
	}
	path, err = Self()
	return path, []string{"kfarm", "runner"}, err
}

// Self is a path that starts this very program, even after its file was replaced or removed.
func Self() (string, error) {
	const link = "/proc/self/exe"
	path, err := os.Executable()
	running, linkErr := os.Stat(link)
	if linkErr != nil {
		return path, err
	}
	if onDisk, statErr := os.Stat(path); errors.Join(err, statErr) == nil && os.SameFile(running, onDisk) {
		return path, nil
	}
	return link, nil
}
