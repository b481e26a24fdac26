// Package supervise runs jobs in runner processes, and turns whatever happens to them into results.
package supervise

import (
	"context"
	"errors"
	"fmt"
	"os"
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
	// Waiting, if set, is called when another measurement holds the host.
	Waiting func()
	// Prepare, if set, is called once the host is held. It returns notes for the result's conditions.
	Prepare func(ctx context.Context) map[string]string
}

// Discover asks a runner which devices this machine has.
func (s *Supervisor) Discover(ctx context.Context) ([]protocol.Device, error) {
	end, err := s.converse(ctx, protocol.Request{Protocol: protocol.Version, Config: s.Config}, nil)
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

// Run measures spec while it holds the host lock, and returns the runner's log
// too. A crash or a hang is a result. An error means that the job was cancelled,
// or could not be started, through no fault of the code under test.
func (s *Supervisor) Run(ctx context.Context, spec job.Spec) (job.Result, string, error) {
	lockCtx, cancel := context.WithTimeout(ctx, MaxLockWait)
	defer cancel()
	lock, err := hostlock.Acquire(lockCtx, s.LockFile, s.Waiting)
	if err != nil {
		return job.Result{}, "", err
	}
	defer lock.Close()

	var notes map[string]string
	if s.Prepare != nil {
		notes = s.Prepare(ctx)
	}
	end, err := s.converse(ctx, protocol.Request{Protocol: protocol.Version, Config: s.Config, Job: &spec}, lock)
	if err != nil {
		return job.Result{}, end.log, err
	}
	result := end.result(spec)
	for key, value := range notes {
		result.Conditions.Note(key, value)
	}
	return result.Vetted(spec), end.log, nil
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

func (s *Supervisor) command() (path string, args []string, err error) {
	if s.Runner != "" {
		return s.Runner, []string{s.Runner}, nil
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
