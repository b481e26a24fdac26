package sandbox

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/internal/parallel"
	"github.com/kernelfarm/kernelfarm/worker/sandbox/keeper"
)

// Without an overlay, a job works on the build's own files, and what it has changed is then put
// back from a pristine copy. A change shows in a file's inode number or its ctime, which no program can set.

// entry is a file as it was when it last equalled its pristine copy.
type entry struct {
	Name    string
	Inode   uint64
	Changed int64
	Folder  bool
	Entries []entry
}

func (t tree) pristine(names ...string) string {
	return t.path(append([]string{"pristine"}, names...)...)
}

// index exists once the copy is whole, and dirty from the start of a job until its changes are undone.
func (t tree) index() string { return t.pristine("index") }
func (t tree) dirty() string { return t.pristine("dirty") }

// keepCopy makes the pristine copy, unless there is one.
func (t tree) keepCopy(files string) error {
	if _, err := os.Stat(t.index()); err == nil {
		return nil
	}
	if err := errors.Join(RemoveTree(t.pristine()), os.MkdirAll(t.pristine(), 0o700)); err != nil {
		return err
	}
	var tops []entry
	for _, top := range []string{files, t.home()} {
		if err := copyTree(top, t.pristine(filepath.Base(top)), nil); err != nil {
			return errors.Join(err, RemoveTree(t.pristine()))
		}
		e, err := describe(top)
		if err != nil {
			return err
		}
		tops = append(tops, e)
	}
	return t.saveIndex(tops)
}

// restore undoes a job's changes, if there was a job. It can be interrupted and called again.
func (t tree) restore(files string, user *keeper.User) error {
	if _, err := os.Stat(t.dirty()); err != nil {
		return nil
	}
	var tops []entry
	content, err := os.ReadFile(t.index())
	if err := cmp.Or(err, gob.NewDecoder(bytes.NewReader(content)).Decode(&tops)); err != nil {
		return err
	}
	var level []visit
	var changed bool
	for i, top := range []string{files, t.home()} {
		v := visit{&tops[i], top, t.pristine(filepath.Base(top))}
		if stat, err := lstat(top); err == nil && v.isSameFolder(stat) {
			level = append(level, v)
		} else if err := v.replace(user); err != nil {
			return err
		} else {
			changed = true
		}
	}
	// Level by level, so that all cores have folders to read.
	for len(level) > 0 {
		below, mended, errs := make([][]visit, len(level)), make([]bool, len(level)), make([]error, len(level))
		parallel.For(len(level), func(i int) { below[i], mended[i], errs[i] = level[i].mend(user) })
		if err := errors.Join(errs...); err != nil {
			return err
		}
		level, changed = slices.Concat(below...), changed || slices.Contains(mended, true)
	}
	if changed {
		if err := t.saveIndex(tops); err != nil {
			return err
		}
	}
	return os.Remove(t.dirty())
}

// visit is an entry, with the paths of its file and of that file's copy.
type visit struct {
	*entry
	path, pristine string
}

func (e *entry) isSameFolder(stat unix.Stat_t) bool {
	return e.Folder && stat.Mode&unix.S_IFMT == unix.S_IFDIR && stat.Ino == e.Inode
}

func (e *entry) isUnchanged(stat unix.Stat_t) bool {
	return stat.Ino == e.Inode && stat.Ctim.Nano() == e.Changed
}

// mend restores what a folder itself holds, and returns the folders in it that are still to be looked at.
func (v visit) mend(user *keeper.User) (below []visit, mended bool, err error) {
	stat, err := lstat(v.path)
	if err != nil {
		return nil, false, err
	}
	if mended = !v.isUnchanged(stat); mended {
		if err := cmp.Or(os.Chmod(v.path, 0o700), v.removeStrangers()); err != nil {
			return nil, true, err
		}
	}
	folder, err := unix.Open(v.path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, mended, &fs.PathError{Op: "open", Path: v.path, Err: err}
	}
	defer unix.Close(folder)
	for i := range v.Entries {
		e := &v.Entries[i]
		found := unix.Fstatat(folder, e.Name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil
		if found && !e.Folder && e.isUnchanged(stat) {
			continue
		}
		inner := visit{e, filepath.Join(v.path, e.Name), filepath.Join(v.pristine, e.Name)}
		if found && e.isSameFolder(stat) {
			below = append(below, inner)
			continue
		}
		mended = true
		if err := cmp.Or(os.Chmod(v.path, 0o700), inner.replace(user)); err != nil {
			return nil, true, err
		}
	}
	if !mended {
		return below, false, nil
	}
	original, err := os.Lstat(v.pristine)
	if err == nil {
		err = copyAttributes(original, v.path, user)
	}
	if err == nil {
		stat, err = lstat(v.path)
		v.Changed = stat.Ctim.Nano()
	}
	return below, true, err
}

func (v visit) removeStrangers() error {
	present, err := os.ReadDir(v.path)
	for _, file := range present {
		if _, known := slices.BinarySearchFunc(v.Entries, file.Name(), func(e entry, name string) int { return strings.Compare(e.Name, name) }); !known {
			err = errors.Join(err, RemoveTree(filepath.Join(v.path, file.Name())))
		}
	}
	return err
}

func (v visit) replace(user *keeper.User) error {
	if err := RemoveTree(v.path); err != nil {
		return err
	}
	if err := copyTree(v.pristine, v.path, user); err != nil {
		return err
	}
	fresh, err := describe(v.path)
	*v.entry = fresh
	return err
}

func lstat(path string) (stat unix.Stat_t, err error) {
	if err := unix.Lstat(path, &stat); err != nil {
		return stat, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	return stat, nil
}

func describe(path string) (entry, error) {
	stat, err := lstat(path)
	e := entry{Name: filepath.Base(path), Inode: stat.Ino, Changed: stat.Ctim.Nano(), Folder: stat.Mode&unix.S_IFMT == unix.S_IFDIR}
	if err != nil || !e.Folder {
		return e, err
	}
	files, err := os.ReadDir(path)
	for _, file := range files {
		inner, innerErr := describe(filepath.Join(path, file.Name()))
		e.Entries, err = append(e.Entries, inner), cmp.Or(err, innerErr)
	}
	return e, err
}

// saveIndex returns once the file system's clock has moved on, so that any later change has a later ctime.
func (t tree) saveIndex(tops []entry) error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(tops); err != nil {
		return err
	}
	if err := atomicfile.Write(t.index(), content.Bytes()); err != nil {
		return err
	}
	saved, err := lstat(t.index())
	for now := saved; err == nil && now.Ctim == saved.Ctim; {
		time.Sleep(200 * time.Microsecond)
		if err = touch(t.index()); err == nil {
			now, err = lstat(t.index())
		}
	}
	return err
}

// copyTree keeps modes and times, which make and Python go by. It follows no link.
func copyTree(from, to string, user *keeper.User) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	switch info.Mode().Type() {
	case fs.ModeDir:
		var files []fs.DirEntry
		if err = os.Mkdir(to, 0o700); err == nil {
			files, err = os.ReadDir(from)
		}
		for i := 0; i < len(files) && err == nil; i++ {
			err = copyTree(filepath.Join(from, files[i].Name()), filepath.Join(to, files[i].Name()), user)
		}
	case fs.ModeSymlink:
		var target string
		if target, err = os.Readlink(from); err == nil {
			err = os.Symlink(target, to)
		}
	case 0:
		err = cloneFile(from, to)
	default:
		// A pipe or a socket has no content, and nothing that the build started is still behind it.
		err = unix.Mkfifo(to, 0o600)
	}
	if err != nil {
		return err
	}
	return copyAttributes(info, to, user)
}

func copyAttributes(info fs.FileInfo, to string, user *keeper.User) error {
	if user != nil {
		if err := os.Lchown(to, user.UID, user.GID); err != nil {
			return err
		}
	}
	if info.Mode().Type() == fs.ModeSymlink {
		return nil
	}
	return cmp.Or(os.Chmod(to, info.Mode().Perm()), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// copyFile lets the kernel share the blocks, where the file system can.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = target.ReadFrom(source)
	return errors.Join(err, target.Close())
}
