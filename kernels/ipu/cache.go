package ipu

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// cache keeps compiled runners and graphs, each in a directory named by a hash of all that it depends on.
type cache struct{ root string }

// unusedLifetime bounds the cache, in which one graph can take hundreds of megabytes.
const unusedLifetime = 30 * 24 * time.Hour

// with calls use while no other process is using the entry. The lock ends with this process, however that ends.
func (c cache) with(kind string, key []string, use func(dir string) error) error {
	hash := sha256.Sum256(fmt.Appendf(nil, "%q", key))
	dir, err := filepath.Abs(filepath.Join(c.root, kind, hex.EncodeToString(hash[:16])))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		err = os.Chtimes(dir, time.Time{}, time.Now())
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err == nil {
		err = lock.Lock()
	}
	if err != nil {
		return cacheFailure(err)
	}
	defer func() { _ = lock.Unlock() }()
	removeUnused(filepath.Dir(dir))
	return use(dir)
}

// cacheFailure blames the machine's disk, not the kernel.
func cacheFailure(err error) error { return backend.Transient("the IPU cache: %w", err) }

// removeUnused does what it can: an entry left behind costs only space.
func removeUnused(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > unusedLifetime {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}
