package native

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// A comparison starts its reference in every round, and compiling it would take longer than the rest of the round. So its
// build is kept in the compile cache, as one file. Kernels can write there, hence that file counts only by its digest.
const (
	keptFolder    = "kept"
	mostKeptBytes = 64 << 20
)

func digestOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// keepBuild packs some folders that lie under root, and returns their digest. It is empty if they could not be kept.
func keepBuild(cacheDir, root string, folders ...string) string {
	root, _ = filepath.Abs(root) // The build has just done the same.
	files := map[string][]byte{}
	for _, folder := range folders {
		entries, err := os.ReadDir(folder)
		relative, relErr := filepath.Rel(root, folder)
		if err != nil || relErr != nil {
			return ""
		}
		for _, entry := range entries {
			if files[filepath.Join(relative, entry.Name())], err = os.ReadFile(filepath.Join(folder, entry.Name())); err != nil {
				return ""
			}
		}
	}
	packed, _ := json.Marshal(files) // Bytes and strings cannot fail.
	digest := digestOf(packed)
	if readKept(cacheDir, digest) != nil {
		return digest
	}
	path := filepath.Join(cacheDir, keptFolder, digest)
	if len(packed) > mostKeptBytes || os.RemoveAll(path) != nil || os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, packed, 0o600) != nil {
		return ""
	}
	return digest
}

// readKept is nil unless the file is what it was.
func readKept(cacheDir, digest string) []byte {
	// A named pipe would block the opening.
	file, err := os.OpenFile(filepath.Join(cacheDir, keptFolder, digest), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if packed, _ := io.ReadAll(io.LimitReader(file, mostKeptBytes)); digestOf(packed) == digest {
		return packed
	}
	return nil
}

// restoreBuild unpacks a kept build under root, or else leaves that empty for the compiler.
func restoreBuild(cacheDir, digest, root string) {
	var files map[string][]byte
	if digest == "" || json.Unmarshal(readKept(cacheDir, digest), &files) != nil {
		return
	}
	// A process that starts meanwhile would hold the program open for writing, and so keep it from running.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for name, data := range files {
		path := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, data, 0o700) != nil {
			_ = os.RemoveAll(root)
			return
		}
	}
}
