package backend

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Compiled is the one compile cache. It returns the folder of what key describes, under cacheDir/kind, and if
// there is none has build fill a new one first. The key must hold all that the output depends on: the compiler's
// version, the target, the flags, and the source or Files.Content. Several processes may build at once.
func Compiled(cacheDir, kind string, key []string, build func(dir string) error) (string, error) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", key))
	dir := filepath.Join(cacheDir, kind, fmt.Sprintf("%x", sum[:16]))
	// The time tells the eviction what is in use.
	if now := time.Now(); os.Chtimes(dir, now, now) == nil {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return "", Transient("the compile cache: %w", err)
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "draft-")
	if err != nil {
		return "", Transient("the compile cache: %w", err)
	}
	defer os.RemoveAll(draft)
	if err := build(draft); err != nil {
		return "", err
	}
	if err := os.Rename(draft, dir); err != nil && !errors.Is(err, os.ErrExist) {
		return "", Transient("the compile cache: %w", err)
	}
	return dir, nil
}
