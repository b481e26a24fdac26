// Package readiness decides whether an orchestrator can take work and store its results.
package readiness

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
)

const (
	// freshFor bounds what callers, who need no token, can make the farm do.
	freshFor  = time.Second
	timeLimit = 3 * time.Second
)

// Check tries one thing that the farm depends on.
type Check struct {
	// Failure is what anyone may be told if Try fails. The error itself can name hosts and paths, so it is only logged.
	Failure string
	Try     func(context.Context) error
}

// Monitor runs checks when it is asked, and remembers the answer for a moment.
type Monitor struct {
	Checks []Check
	Log    *slog.Logger

	// tries keeps a check that hangs, as on a dead disk, from being started again and again.
	tries singleflight.Group

	mutex     sync.Mutex
	checkedAt time.Time
	failures  string
}

// Failures names what is wrong, and is empty if nothing is.
func (m *Monitor) Failures() string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if time.Since(m.checkedAt) < freshFor {
		return m.failures
	}
	errs := make([]error, len(m.Checks))
	var trying sync.WaitGroup
	for i := range m.Checks {
		trying.Go(func() { errs[i] = m.try(i) })
	}
	trying.Wait()
	var failed []string
	for i, err := range errs {
		if err != nil {
			failed = append(failed, m.Checks[i].Failure)
		}
	}
	failures := strings.Join(failed, "; ")
	switch failures {
	case m.failures:
	case "":
		m.Log.Info("the orchestrator is healthy again")
	default:
		m.Log.Error("the orchestrator is not healthy: "+failures, "error", errors.Join(errs...))
	}
	m.checkedAt, m.failures = time.Now(), failures
	return failures
}

func (m *Monitor) try(i int) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	select {
	case result := <-m.tries.DoChan(fmt.Sprint(i), func() (any, error) { return nil, m.Checks[i].Try(ctx) }):
		return result.Err
	case <-ctx.Done():
		return fmt.Errorf("no answer within %s", timeLimit)
	}
}

// minFreeBytes is two of Postgres's write-ahead log segments. It stops for good when it cannot make one.
const minFreeBytes = 32 << 20

// Folders checks that each folder has room and takes a write.
func Folders(folders ...string) Check {
	return Check{"the data directory is full or read-only", func(context.Context) (err error) {
		for _, folder := range folders {
			err = errors.Join(err, tryFolder(folder))
		}
		return err
	}}
}

func tryFolder(folder string) error {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(folder, &disk); err != nil {
		return fmt.Errorf("%s: %w", folder, err)
	}
	// Some file systems report no size at all.
	if free := disk.Bavail * uint64(disk.Bsize); disk.Blocks > 0 && free < minFreeBytes {
		return fmt.Errorf("%s has only %d KiB free", folder, free>>10)
	}
	file, err := atomicfile.Scratch(folder)
	if err != nil {
		return err
	}
	_, err = file.WriteString("probe")
	return errors.Join(err, file.Close())
}
