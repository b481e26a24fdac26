// Package backup saves a farm's database and files to one file, and makes a farm from one, wherever its Postgres is.
package backup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"

	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres"
	"github.com/kernelfarm/kernelfarm/orchestrator/objects"
)

// Farm says where a farm's database is: at DatabaseURL, or else embedded in Dir.
type Farm struct {
	DatabaseURL string
	Dir         localfarm.Dir
	Postgres    postgres.Config
	// Objects is the store of the farm's files, or nil if it has none.
	Objects objects.Store
}

// refusal is the user's to fix.
type refusal struct{ error }

func (refusal) BadInput() bool { return true }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

func blame(err error) error {
	for _, kind := range []error{db.ErrInvalid, db.ErrConflict, db.ErrNotFound, localfarm.ErrRunning} {
		if errors.Is(err, kind) {
			return refusal{err}
		}
	}
	return err
}

// Save writes a new file that only its owner can read. The file appears only once it is whole.
func (f Farm) Save(ctx context.Context, path string) (manifest Manifest, err error) {
	if _, err := os.Lstat(path); err == nil {
		return manifest, refuse("%s exists already, and a backup never overwrites a file", path)
	}
	draft, err := atomicfile.NewDraft(path)
	if err != nil {
		return manifest, refuse("writing %s: %w", path, err)
	}
	defer draft.Close()
	buffered := bufio.NewWriterSize(draft, 1<<20)
	err = f.withExistingDatabase(ctx, func(url string) (err error) {
		manifest, err = Backup(ctx, url, f.Objects, buffered)
		return err
	})
	if err = errors.Join(err, buffered.Flush()); err != nil {
		return manifest, blame(err)
	}
	return manifest, draft.Publish()
}

// Restore makes the farm from a backup. It refuses a place that holds a farm already.
func (f Farm) Restore(ctx context.Context, path string) (manifest Manifest, err error) {
	file, err := os.Open(path)
	if err != nil {
		return manifest, refusal{err}
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return manifest, err
	}
	// Workflows are named by run numbers, which the restored farm would hand out again.
	if _, err := os.Stat(f.Dir.Path("temporal")); err == nil {
		return manifest, refuse("%s already holds a farm, which a restore never overwrites: move it away, or choose a new --data-dir", f.Dir)
	}
	// The mark comes before the file is checked, which can take minutes.
	marked, err := f.markRestoring()
	if err != nil {
		return manifest, err
	}
	backup, err := OpenBackup(file, info.Size())
	if err != nil {
		if marked {
			_ = os.Remove(restoringMark(f.Dir))
		}
		return manifest, refuse("%s: %w", path, err)
	}
	restore := func(url string) error { return backup.Restore(ctx, url, f.Objects) }
	if f.DatabaseURL != "" {
		err = restore(f.DatabaseURL)
	} else {
		err = f.withPostgresAlone(ctx, restore)
	}
	// With a conflict there is a whole farm, even if the restore that made it was killed at its very end.
	if err == nil || errors.Is(err, db.ErrConflict) {
		if removeErr := os.Remove(restoringMark(f.Dir)); !errors.Is(removeErr, fs.ErrNotExist) {
			err = errors.Join(err, removeErr)
		}
	}
	return backup.Manifest, blame(err)
}

func restoringMark(dir localfarm.Dir) string { return dir.Path("restore-unfinished") }

// markRestoring reports whether it made the mark. A database that exists is marked within itself instead, once it is found empty.
func (f Farm) markRestoring() (bool, error) {
	if _, err := os.Stat(f.postgresDir()); err == nil || f.DatabaseURL != "" || RefuseUnfinished(f.Dir) != nil {
		return false, nil
	}
	if err := f.Dir.Create(); err != nil {
		return false, err
	}
	return true, atomicfile.Write(restoringMark(f.Dir), nil)
}

// RefuseUnfinished keeps a directory whose restore was cut short from starting as an empty farm.
func RefuseUnfinished(dir localfarm.Dir) error {
	if _, err := os.Stat(restoringMark(dir)); err == nil {
		return refuse(`a restore into %s has not finished: if it was cut short, run "kfarm restore" again, or remove the directory to start an empty farm`, dir)
	}
	return nil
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
