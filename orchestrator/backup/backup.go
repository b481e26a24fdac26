// Package backup saves a farm's database to a file, and makes a farm from one, wherever its Postgres is.
package backup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/kernelfarm/kernelfarm/internal/localfarm"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres"
	"github.com/kernelfarm/kernelfarm/orchestrator/store"
)

// Farm says where a farm's database is: at DatabaseURL, or else embedded in Dir.
type Farm struct {
	DatabaseURL string
	Dir         localfarm.Dir
	Postgres    postgres.Config
}

// refusal is the user's to fix.
type refusal struct{ error }

func (refusal) BadInput() bool { return true }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

func blame(err error) error {
	for _, kind := range []error{store.ErrInvalid, store.ErrConflict, store.ErrNotFound, localfarm.ErrRunning} {
		if errors.Is(err, kind) {
			return refusal{err}
		}
	}
	return err
}

// Save writes a new file that only its owner can read. The file appears only once it is whole.
func (f Farm) Save(ctx context.Context, path string) (manifest store.Manifest, err error) {
	if _, err := os.Lstat(path); err == nil {
		return manifest, refuse("%s exists already, and a backup never overwrites a file", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".backup-*")
	if err != nil {
		return manifest, refuse("writing %s: %w", path, err)
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	buffered := bufio.NewWriterSize(draft, 1<<20)
	err = f.withExistingDatabase(ctx, func(url string) (err error) {
		manifest, err = store.Backup(ctx, url, buffered)
		return err
	})
	if closeErr := errors.Join(buffered.Flush(), draft.Sync(), draft.Close()); err != nil || closeErr != nil {
		return manifest, blame(errors.Join(err, closeErr))
	}
	return manifest, os.Rename(draft.Name(), path)
}

// Restore makes the farm from a backup. It refuses a place that holds a farm already.
func (f Farm) Restore(ctx context.Context, path string) (manifest store.Manifest, err error) {
	file, err := os.Open(path)
	if err != nil {
		return manifest, refusal{err}
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return manifest, err
	}
	backup, err := store.OpenBackup(file, info.Size())
	if err != nil {
		return manifest, refuse("%s: %w", path, err)
	}
	// Workflows are named by run numbers, which the restored farm would hand out again.
	if _, err := os.Stat(f.Dir.Path("temporal")); err == nil {
		return manifest, refuse("%s already holds a farm, which a restore never overwrites: move it away, or choose a new --data-dir", f.Dir)
	}
	restore := func(url string) error { return backup.Restore(ctx, url) }
	if f.DatabaseURL != "" {
		return backup.Manifest, blame(restore(f.DatabaseURL))
	}
	return backup.Manifest, blame(f.withPostgresAlone(ctx, restore))
}

var errNotRunning = errors.New("no farm is running")

// withExistingDatabase starts no farm, since that would migrate what is to be saved.
func (f Farm) withExistingDatabase(ctx context.Context, use func(url string) error) error {
	if f.DatabaseURL != "" {
		return use(f.DatabaseURL)
	}
	if _, err := postgres.ExistingURL(f.postgresDir()); errors.Is(err, fs.ErrNotExist) {
		return refuse("%s holds no embedded database: name the farm's with --data-dir or --database-url", f.Dir)
	}
	lease, err := f.Dir.Attach(ctx, func() (*exec.Cmd, error) { return nil, errNotRunning })
	if errors.Is(err, errNotRunning) {
		return f.withPostgresAlone(ctx, use)
	} else if err != nil {
		return err
	}
	defer lease.Close(false)
	url, err := postgres.ExistingURL(f.postgresDir())
	if err != nil {
		return err
	}
	return use(url)
}

// withPostgresAlone owns the directory meanwhile, so that other commands wait.
func (f Farm) withPostgresAlone(ctx context.Context, use func(url string) error) (err error) {
	ownership, err := f.Dir.Own(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ownership.Release()) }()
	f.Postgres.Dir = f.postgresDir()
	server, err := postgres.Start(ctx, f.Postgres)
	if err != nil {
		return err
	}
	defer server.Stop()
	return use(server.URL(postgres.Database))
}

func (f Farm) postgresDir() string { return f.Dir.Path("postgres") }
