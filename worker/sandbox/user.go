package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// DeviceGroups lists the groups through which a user reaches this machine's accelerators. Root's is never one.
func DeviceGroups() (groups []uint32) {
	for _, device := range devices() {
		_ = filepath.WalkDir(device, func(_ string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Type()&fs.ModeDevice == 0 {
				return nil
			}
			if info, err := entry.Info(); err == nil && info.Mode()&0o066 == 0o060 {
				if group := info.Sys().(*syscall.Stat_t).Gid; group != 0 && !slices.Contains(groups, group) {
					groups = append(groups, group)
				}
			}
			return nil
		})
	}
	return groups
}

// LetThrough lets a user pass through the closed folders on the way to path, such as /root, by
// an entry in their access lists. The user still cannot list them, or read what is closed in them.
// It returns the folders that it has changed.
func LetThrough(uid int, path string) (opened []string, err error) {
	for dir := filepath.Dir(resolve(path, nil)); dir != "/"; dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err != nil {
			return opened, err
		}
		if info.Mode()&0o001 == 0 && int(info.Sys().(*syscall.Stat_t).Uid) != uid {
			changed, err := allowSearch(uid, dir, info.Mode())
			if err != nil {
				return opened, fmt.Errorf("letting user %d pass through %s: %w", uid, dir, err)
			}
			if changed {
				opened = append(opened, dir)
			}
		}
	}
	return opened, nil
}

// LetRead lets a user read a closed file, by an entry in its access list.
func LetRead(uid int, file string) error {
	info, err := os.Stat(file)
	if err == nil && info.Mode()&0o004 == 0 && int(info.Sys().(*syscall.Stat_t).Uid) != uid {
		_, err = allowRead(uid, file, info.Mode())
	}
	return err
}
