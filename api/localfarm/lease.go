package localfarm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/internal/pause"
)

// Lease keeps a directory's farm running.
type Lease struct {
	Address
	dir   Dir
	users *flock.Flock
	// child is the farm's process, if this command started it.
	child *child
}

type child struct {
	process *os.Process
	exited  chan struct{}
	err     error
}

// StartError is the failure of a farm that a command started.
type StartError struct {
	Message  string
	ExitCode int
}

func (e StartError) Error() string { return e.Message }

// BadInput passes on the farm's own judgement of its settings.
func (e StartError) BadInput() bool { return e.ExitCode == 2 }

// Attach leases the directory's farm. If there is none it runs the command
// that start returns, which must Own the directory, Publish and AwaitIdle.
func (d Dir) Attach(ctx context.Context, start func() (*exec.Cmd, error)) (*Lease, error) {
	if err := d.Create(); err != nil {
		return nil, err
	}
	l := &Lease{dir: d, users: d.usersLock()}
	if _, err := l.users.TryRLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("using the data directory (--data-dir chooses another): %w", err)
	}
	if err := l.findOrStart(ctx, start); err != nil {
		l.Close(true)
		return nil, err
	}
	return l, nil
}

func (l *Lease) findOrStart(ctx context.Context, start func() (*exec.Cmd, error)) error {
	// One command at a time, so that only one starts the farm.
	turn := flock.New(l.dir.Path("start.lock"))
	if _, err := turn.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	defer func() { _ = turn.Unlock() }()
	for {
		running, err := l.dir.running()
		switch {
		case err != nil:
			return err
		// A farm that was killed has left its address behind.
		case running && atomicfile.ReadJSON(l.dir.addressFile(), &l.Address) == nil && syscall.Kill(l.PID, 0) != syscall.ESRCH:
			return nil
		case running:
		case l.child == nil:
			_ = os.Remove(l.dir.addressFile())
			if l.child, err = l.dir.spawn(start); err != nil {
				return err
			}
		case l.child.hasExited():
			return l.dir.explainFailure(l.child.err)
		}
		if err := pause.For(ctx, lockRetry); err != nil {
			return err
		}
	}
}

func (d Dir) running() (bool, error) {
	lock := d.farmLock()
	free, err := lock.TryRLock()
	return !free, errors.Join(err, lock.Unlock())
}

// LogFile is the log of the farm that was last started on demand.
func (d Dir) LogFile() string { return d.Path("farm.log") }

func (d Dir) spawn(start func() (*exec.Cmd, error)) (*child, error) {
	cmd, err := start()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(d.LogFile(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	// Other commands may be using the farm when this one's terminal sends Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting the embedded farm: %w", err)
	}
	c := &child{process: cmd.Process, exited: make(chan struct{})}
	go func() {
		c.err = cmd.Wait()
		close(c.exited)
	}()
	return c, nil
}

func (c *child) hasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

func (d Dir) explainFailure(exit error) error {
	failure := StartError{Message: fmt.Sprintf("the embedded farm ended before it was ready (%v); its log is %s", exit, d.LogFile())}
	if exitErr, ok := errors.AsType[*exec.ExitError](exit); ok {
		failure.ExitCode = exitErr.ExitCode()
	}
	log, _ := os.ReadFile(d.LogFile())
	if _, lastWords, found := strings.Cut("\n"+string(log), "\nkfarm: "); found {
		failure.Message = strings.TrimSpace(lastWords)
	}
	return failure
}

// Close ends the lease. If asked, and if that was the last lease on an on-demand farm, it waits for the farm to end.
func (l *Lease) Close(wait bool) {
	_ = l.users.Unlock()
	if !wait || !l.OnDemand && l.child == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for l.farmRemains() && !l.othersAttached() {
		if pause.For(ctx, lockRetry) != nil {
			return
		}
	}
}

func (l *Lease) farmRemains() bool {
	if l.child != nil {
		return !l.child.hasExited()
	}
	running, _ := l.dir.running()
	return running
}

// othersAttached tells a lock that commands share from one that the ending farm holds alone.
func (l *Lease) othersAttached() bool {
	defer func() { _ = l.users.Unlock() }()
	if alone, _ := l.users.TryLock(); alone {
		return false
	}
	if shared, _ := l.users.TryRLock(); !shared {
		return false
	}
	// The exclusive holder may have let go between the two tries.
	_ = l.users.Unlock()
	alone, _ := l.users.TryLock()
	return !alone
}
