// Package artifactdir writes jobs' files into a folder of the user's, whether they come from a farm or from bench.
// Their names are a job's own, so nothing that they say can lead out of that folder.
package artifactdir

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/job"
)

// Dir has the files as MACHINE/JOB/FILE, or in a comparison MACHINE/JOB/SIDE/FILE.
type Dir struct {
	root *os.Root
	// owners has the job that each folder is for, by its name in lower case, as on a Mac.
	owners map[string]string
}

// Open makes the folder if need be.
func Open(dir string) (*Dir, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, badinput.Errorf("the folder for artifacts: %w", err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, badinput.Errorf("the folder for artifacts: %w", err)
	}
	return &Dir{root, map[string]string{}}, nil
}

// Close lets go of the folder.
func (d *Dir) Close() error { return d.root.Close() }

var notPlain = regexp.MustCompile(`^[.-]|[^\pL\pN._=+-]+`)

func plain(name string) string {
	return fmt.Sprintf("%.60s", notPlain.ReplaceAllString(name, "_"))
}

func (d *Dir) folderOf(a api.Artifact) string {
	owner := fmt.Sprintf("%q %q %d", a.Machine, a.ID, a.JobID)
	wanted := path.Join(plain(a.Machine), strings.Join([]string{plain(a.Name), plain(a.Variant), plain(a.DType), plain(a.Backend)}, "_"))
	folder := wanted
	for n := 2; d.owners[strings.ToLower(folder)] != "" && d.owners[strings.ToLower(folder)] != owner; n++ {
		folder = fmt.Sprintf("%s_%d", wanted, n)
	}
	d.owners[strings.ToLower(folder)] = owner
	if a.Paired {
		return path.Join(folder, plain(a.Side))
	}
	return folder
}

// Save writes a file, and returns its path. One that does not match its digest is not left behind.
func (d *Dir) Save(a api.Artifact, content io.Reader) (string, error) {
	if !job.IsArtifactName(a.File) {
		return "", fmt.Errorf("%q is not a plain path", a.File)
	}
	name := path.Join(d.folderOf(a), a.File)
	if err := d.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return "", err
	}
	file, err := d.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|syscall.O_NONBLOCK, 0o644)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(file, hash), io.LimitReader(content, job.MaxArtifactBytes))
	if err = errors.Join(err, file.Close()); err == nil && fmt.Sprintf("%x", hash.Sum(nil)) != a.SHA256 {
		err = errors.New("its content does not match its SHA-256")
	}
	if err != nil {
		return "", errors.Join(err, d.root.Remove(name))
	}
	return filepath.Join(d.root.Name(), name), nil
}
