package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// ownFileSystems are made afresh for each job, in place of the host's.
var ownFileSystems = map[string]struct{ kind, options string }{
	"/proc":    {"proc", ""},
	"/dev/shm": {"tmpfs", "mode=1777"},
	"/dev/pts": {"devpts", "newinstance,ptmxmode=0666,mode=0620"},
}

// enterRoot moves the keeper into a file system that holds the grants and nothing else.
// The folders that lead to them are new, so a toolchain under a closed home can be reached.
func enterRoot(p *Plan) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making mounts private: %w", err)
	}
	if err := unix.Mount("tmpfs", p.Root, "tmpfs", unix.MS_NOSUID, "mode=755"); err != nil {
		return fmt.Errorf("mounting the root: %w", err)
	}
	for _, grant := range p.Grants {
		if err := mount(grant, path.Join(p.Root, grant.Path)); err != nil {
			return fmt.Errorf("mounting %s: %w", grant.Path, err)
		}
	}
	for name, target := range p.Links {
		link := path.Join(p.Root, name)
		if _, err := os.Lstat(link); err != nil {
			if err := cmp.Or(os.MkdirAll(path.Dir(link), 0o755), os.Symlink(target, link)); err != nil {
				return err
			}
		}
	}
	if err := unix.Chdir(p.Root); err != nil {
		return fmt.Errorf("entering the root: %w", err)
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("changing the root: %w", err)
	}
	if err := cmp.Or(unix.Unmount(".", unix.MNT_DETACH), unix.Chdir("/"), remountReadOnly("/")); err != nil {
		return fmt.Errorf("leaving the host's root: %w", err)
	}
	return nil
}

func mount(grant Grant, target string) error {
	if own, ok := ownFileSystems[grant.Path]; ok {
		return cmp.Or(os.MkdirAll(target, 0o755), unix.Mount(own.kind, target, own.kind, unix.MS_NOSUID, own.options))
	}
	source := cmp.Or(grant.Source, grant.Path)
	if err := makeMountPoint(source, target); err != nil {
		return err
	}
	if grant.Overlay != "" {
		return mountOverlay(grant.Overlay, target)
	}
	if err := unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil || grant.Write {
		return err
	}
	if unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}) == nil {
		return nil
	}
	// Before Linux 5.12 each mount of the tree is changed by itself.
	mounts, err := Mounts()
	for _, m := range mounts {
		if Within(m.Point, target) {
			// What the keeper cannot reach, the job cannot either.
			if err := remountReadOnly(m.Point); err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return cmp.Or(err, remountReadOnly(target))
}

func makeMountPoint(source, target string) error {
	if _, err := os.Lstat(target); err == nil {
		return nil
	}
	switch info, err := os.Stat(source); {
	case err != nil:
		return err
	case info.IsDir():
		return os.MkdirAll(target, 0o755)
	}
	return cmp.Or(os.MkdirAll(path.Dir(target), 0o755), os.WriteFile(target, nil, 0o644))
}

func mountOverlay(layers, target string) (err error) {
	// Unless it is volatile, unmounting an overlay flushes the whole disk. Older kernels know fewer options.
	choices := []string{",volatile,redirect_dir=on", ",volatile", ""}
	if os.Geteuid() != 0 {
		choices = []string{",volatile,userxattr"}
	}
	for _, options := range choices {
		if err = unix.Mount("overlay", target, "overlay", unix.MS_NOSUID|unix.MS_NODEV, layers+options); err == nil {
			break
		}
	}
	return err
}

func remountReadOnly(target string) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(target, &stat); err != nil {
		return err
	}
	// A user namespace may not clear these flags, which have the same values in both calls.
	kept := uintptr(stat.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	return unix.Mount("", target, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY|kept, "")
}

// Mount is one line of the kernel's table of mounts.
type Mount struct {
	// Root is the folder of the file system that shows at Point.
	Root, Point, Type string
	Options           []string
}

// Mounts lists this process's mounts.
func Mounts() ([]Mount, error) {
	table, err := os.ReadFile("/proc/self/mountinfo")
	var mounts []Mount
	for line := range strings.Lines(string(table)) {
		before, after, _ := strings.Cut(line, " - ")
		if place, system := strings.Fields(before), strings.Fields(after); len(place) > 4 && len(system) > 1 {
			mounts = append(mounts, Mount{unescape(place[3]), unescape(place[4]), system[0], strings.Split(system[len(system)-1], ",")})
		}
	}
	return mounts, err
}

// unescape reads the octal escapes of a path in the table.
func unescape(field string) string {
	name, _ := strconv.Unquote(`"` + strings.ReplaceAll(field, `"`, `\"`) + `"`)
	return cmp.Or(name, field)
}
