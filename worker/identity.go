package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
)

// identity is a machine's membership of one farm. It is kept in a private file, which its worker holds locked.
type identity struct {
	api.Identity
	FarmID string `json:"farm_id"`
	// Name and LockFile are those of the last start. They tell apart workers that share a data directory.
	Name     string `json:"name"`
	LockFile string `json:"lock_file"`

	path string
	lock *flock.Flock
}

// claimIdentity picks the identity that this worker had before: the one with its
// name, or else, after a rename, an idle one with its host lock. Failing both, it is blank.
func claimIdentity(dataDir, farmID, name, lockFile string) (*identity, error) {
	dir := filepath.Join(dataDir, "workers")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	known, err := readIdentities(dir, farmID)
	if err != nil {
		return nil, err
	}
	candidates := slices.DeleteFunc(slices.Clone(known), func(id *identity) bool { return id.Name != name })
	named := len(candidates) > 0
	if !named {
		candidates = slices.DeleteFunc(known, func(id *identity) bool { return id.LockFile != lockFile })
		candidates = append(candidates, &identity{FarmID: farmID, path: filepath.Join(dir, strings.ToLower(rand.Text()[:8])+".json")})
	}
	for _, id := range candidates {
		id.lock = flock.New(strings.TrimSuffix(id.path, ".json") + ".lock")
		locked, err := id.lock.TryLock()
		if err != nil {
			return nil, err
		}
		if locked {
			id.Name, id.LockFile = name, lockFile
			return id, nil
		}
	}
	return nil, fmt.Errorf("a worker named %s %w from %s", name, ErrRunning, dataDir)
}

// ErrRunning means that the machine is enrolled, and another process is its worker.
var ErrRunning = errors.New("is already running")

func readIdentities(dir, farmID string) ([]*identity, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var identities []*identity
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		id := &identity{path: filepath.Join(dir, entry.Name())}
		if err := atomicfile.ReadJSON(id.path, id); errors.Is(err, fs.ErrPermission) {
			// It is of a worker that root runs beside the service.
			continue
		} else if err != nil {
			return nil, err
		}
		if id.FarmID == farmID {
			identities = append(identities, id)
		}
	}
	return identities, nil
}

// enrol trades the farm client's token for the machine's own, and saves it.
func (id *identity) enrol(ctx context.Context, farm *client.Client) (err error) {
	if !farm.HasToken() {
		return setupError{errors.New(`this machine is not enrolled, or its token was revoked: set KFARM_TOKEN to a token from "kfarm token create --role enroll"`)}
	}
	if id.Identity, err = farm.Enrol(ctx, api.Enrolment{Name: id.Name, Protocol: api.WorkerProtocol}); err != nil {
		return fmt.Errorf("enrolling: %w", err)
	}
	return id.save()
}

// save writes only a change, so that a worker can start on a full disk.
func (id *identity) save() error {
	saved := identity{path: id.path, lock: id.lock}
	if atomicfile.ReadJSON(id.path, &saved) == nil && saved == *id {
		return nil
	}
	return atomicfile.WriteJSON(id.path, id)
}

func (id *identity) release() { _ = id.lock.Unlock() }

// setupError is for the machine's owner to fix. Waiting will not help.
type setupError struct{ error }

func (e setupError) Unwrap() error { return e.error }

// BadInput gives the error the exit code of bad usage.
func (setupError) BadInput() bool { return true }
