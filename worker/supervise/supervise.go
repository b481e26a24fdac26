// Package supervise runs each job in a runner process of its own, and turns whatever happens to that process into a result.
// Around the job it holds the host lock, fetches and builds the user's files, provides their assets, keeps the caches
// within the disk, and puts users' code in the sandbox. It knows nothing of a farm, so bench uses it as the agent does.
package supervise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/worker/hostlock"
	"github.com/kernelfarm/kernelfarm/worker/sandbox"
)

// Supervisor starts runners on this machine.
type Supervisor struct {
	// Runner is the path of a runner program. If empty, this program's own "runner" command is used.
	Runner   string
	Config   protocol.Config
	LockFile string
	// LockWait shortens MaxLockWait.
	LockWait time.Duration
	// Machine is the name that jobs are told.
	Machine string
	// Sandbox holds users' code. If Confine is not called, it has the defaults.
	Sandbox *sandbox.Sandbox
	Sources
	Secrets Secrets
	// Artifacts, if set, collects the files that jobs keep, for TakeArtifacts.
	Artifacts *Artifacts
	// Waiting, if set, is called when another measurement holds the host.
	Waiting func()
	// Prepare, if set, is called once the host is held. It returns notes for the result's conditions.
	Prepare func(ctx context.Context) map[string]string

	transcript *Transcript
}

// Discover asks a runner which devices this machine has.
func (s *Supervisor) Discover(ctx context.Context) ([]protocol.Device, error) {
	end, err := s.callRunner(ctx, s.Runner, protocol.Request{Protocol: protocol.Version, Config: s.Config}, nil)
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
	t := &trial{spec: spec}
	if err := s.runTrials(ctx, t); err != nil {
		return job.Result{}, t.log, err
	}
	return *t.result, t.log, nil
}

// trial is one job on its way through a runner process.
type trial struct {
	spec        job.Spec
	workspace   workspace
	dir, runner string
	toolchain   string
	// inTurns is set for both sides of a round of kernels, which then have a memory.
	inTurns bool
	memory  *memory
	// seen is what the sandbox saw meanwhile.
	seen sandbox.Ending
	// result is nil until it has ended.
	result *job.Result
	log    string
}

// runTrials builds all, then measures each in turn, under one hold of the host lock.
func (s *Supervisor) runTrials(ctx context.Context, trials ...*trial) error {
	defer s.recordSettings(trials)
	wait := min(cmp.Or(s.LockWait, MaxLockWait), MaxLockWait)
	lockCtx, cancel := context.WithTimeoutCause(ctx, wait, fmt.Errorf("%w after %s", ErrLocked, wait))
	defer cancel()
	lock, err := hostlock.Acquire(lockCtx, s.LockFile, s.Waiting)
	if err != nil {
		return err
	}
	defer lock.Close()

	for _, t := range trials {
		if t.spec.Workspace == nil {
			continue
		}
		if t.result, err = s.refusal(t.spec); err != nil {
			return err
		}
	}
	if err := s.prepareDisk(ctx, trials); err != nil {
		return err
	}
	for _, t := range trials {
		if err := s.ready(ctx, t, lock); err != nil {
			return err
		}
	}
	trials = slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.result != nil })
	var notes map[string]string
	if s.Prepare != nil && len(trials) > 0 {
		notes = s.Prepare(ctx)
	}
	if len(trials) == 2 && trials[0].inTurns {
		if err := s.measureInTurns(ctx, lock, trials[0], trials[1]); err != nil {
			return err
		}
	}
	for _, t := range trials {
		if t.result == nil {
			if err := s.measure(ctx, t, lock, nil); err != nil {
				return err
			}
		}
		for key, value := range notes {
			t.result.Conditions.Note(key, value)
		}
		t.result = new(t.result.Vetted(t.spec))
	}
	return nil
}

// measure gives t its result. With a seat, its runner takes turns.
func (s *Supervisor) measure(ctx context.Context, t *trial, lock *os.File, st *seat) error {
	request := protocol.Request{Protocol: protocol.Version, Config: s.Config, Job: &t.spec, Dir: t.dir}
	if t.memory != nil && st == nil {
		request.Round = &protocol.Round{Known: t.memory.recall()}
	}
	end, err := s.callSeated(ctx, t.runner, request, lock, st)
	if t.log += end.log; err != nil {
		return err
	}
	t.result, t.seen = new(end.result(t.spec).Vetted(t.spec)), end.seen
	if t.memory != nil && t.result.Status == job.OK {
		t.memory.learn(end.reply.Known)
	}
	return nil
}

// ready gives t its files and its runner, or else its result.
func (s *Supervisor) ready(ctx context.Context, t *trial, lock *os.File) (err error) {
	if t.spec.Workspace == nil {
		t.runner = s.Runner
		return nil
	}
	if t.result != nil {
		return nil
	}
	var failure *job.Result
	switch t.dir, failure, t.log, err = s.provide(ctx, t.spec, t.workspace, lock); {
	case err != nil:
	case failure != nil:
		t.result = new(failure.Vetted(t.spec))
	// This program's own runner serves all that is not built in, so that a commit cannot bring its own judge.
	case t.spec.Kind() == job.KindBuiltin:
		t.runner = filepath.Join(t.dir, t.spec.Workspace.Runner)
		if _, err := exec.LookPath(t.runner); err != nil {
			t.result = new(job.Failure(t.spec, job.Crashed, "the suite's runner %s cannot be run: %v", t.spec.Workspace.Runner, errors.Unwrap(err)).Because(job.CauseBuild))
		}
	}
	if err != nil || t.result != nil {
		return err
	}
	return s.Sandbox.Ready(t.dir, s.projectCache(t.spec))
}

func (end runnerExit) result(spec job.Spec) job.Result {
	return blame(end.answer(spec), spec, end.seen)
}

func (end runnerExit) answer(spec job.Spec) job.Result {
	switch {
	case end.reply.Result != nil:
		return *end.reply.Result
	case end.expired != "":
		return job.Failure(spec, job.Timeout, "%s", end.expired).Because(end.expiredCause)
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
