package supervise

import (
	"os"
	"path/filepath"
	"syscall"
)

// CacheDir is the cache in a data directory. It keeps root's own jobs out of the cache of a service that shares its data directory.
func CacheDir(dataDir string) string {
	dir := filepath.Join(dataDir, "cache")
	if info, err := os.Stat(dir); err == nil && os.Geteuid() == 0 && info.Sys().(*syscall.Stat_t).Uid != 0 {
		return dir + "-root"
	}
	return dir
}
