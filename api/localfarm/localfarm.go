// Package localfarm lets commands share the farm in a data directory.
//
// The farm's process holds farm.lock and publishes its address. Each command
// holds users.lock shared. If no farm is running, the first command starts one
// as a process of its own, which ends once it can take users.lock exclusively.
// So commands come and go in any order, and one that is killed leaves nothing behind.
package localfarm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/internal/pause"
)

// Dir is a data directory.
type Dir string

// Path is the path of a file in the directory.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// TokenFile holds the first admin token.
func (d Dir) TokenFile() string { return d.Path("admin.token") }

// Token reads the first admin token.
func (d Dir) Token() (string, error) {
	token, err := os.ReadFile(d.TokenFile())
	return strings.TrimSpace(string(token)), err
}

func (d Dir) addressFile() string     { return d.Path("farm.json") }
func (d Dir) farmLock() *flock.Flock  { return flock.New(d.Path("farm.lock")) }
func (d Dir) usersLock() *flock.Flock { return flock.New(d.Path("users.lock")) }

// Create makes the directory. Others may pass through it, because under root Postgres is another user.
func (d Dir) Create() error {
	if _, err := os.Stat(string(d)); err == nil {
		return nil
	}
	if err := errors.Join(os.MkdirAll(string(d), 0o711), os.Chmod(string(d), 0o711)); err != nil {
		return fmt.Errorf("creating the data directory (--data-dir chooses another): %w", err)
	}
	return nil
}

// Address is where the directory's farm listens.
type Address struct {
	URL string `json:"url"`
	// PublicURL is for browsers and other machines.
	PublicURL string `json:"public_url"`
	// OnDemand farms end when no command is using them.
	OnDemand bool `json:"on_demand"`
	PID      int  `json:"pid"`
}

// lockRetry is how often a lock or a file is looked at again.
const lockRetry = 10 * time.Millisecond

// Ownership is the right to run a directory's farm.
type Ownership struct {
	dir         Dir
	farm, users *flock.Flock
}

// ErrRunning means that the directory has a farm already.
var ErrRunning = errors.New("a farm is already running")

// Own takes the directory for this process's farm.
func (d Dir) Own(ctx context.Context) (*Ownership, error) {
	if err := d.Create(); err != nil {
		return nil, err
	}
	o := &Ownership{dir: d, farm: d.farmLock(), users: d.usersLock()}
	// A command takes the lock for an instant to see whether there is a farm, and one that is ending needs a moment.
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if _, err := o.farm.TryLockContext(ctx, lockRetry); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%w in %s", ErrRunning, d)
	} else if err != nil {
		return nil, err
	}
	return o, o.withdraw()
}

// Publish tells commands that the farm is ready.
func (o *Ownership) Publish(url, publicURL string, onDemand bool) error {
	return atomicfile.WriteJSON(o.dir.addressFile(), Address{URL: url, PublicURL: publicURL, OnDemand: onDemand, PID: os.Getpid()})
}

func (o *Ownership) withdraw() error {
	if err := os.Remove(o.dir.addressFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// AwaitIdle returns once no command is using the farm and mayEnd agrees. New commands then wait for this process to end.
func (o *Ownership) AwaitIdle(ctx context.Context, mayEnd func() bool) error {
	for {
		if _, err := o.users.TryLockContext(ctx, 5*lockRetry); err != nil {
			return err
		}
		if mayEnd() {
			return nil
		}
		if err := errors.Join(o.users.Unlock(), pause.For(ctx, 500*time.Millisecond)); err != nil {
			return err
		}
	}
}

// Release gives the directory up.
func (o *Ownership) Release() error {
	return errors.Join(o.withdraw(), o.farm.Unlock(), o.users.Unlock())
}
