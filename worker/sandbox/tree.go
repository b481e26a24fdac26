package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/kernelfarm/kernelfarm/worker/sandbox/keeper"
)

// tree is the folder that holds a build's files, and beside them what the sandbox keeps for it.
type tree string

func (t tree) path(names ...string) string {
	return filepath.Join(append([]string{string(t), "sandbox"}, names...)...)
}

func (t tree) home() string { return t.path("home") }

// scratch holds a folder for each job that is running.
func (t tree) scratch() string { return t.path("scratch") }

// scratch lasts for one job.
func (p *Process) scratch(names ...string) string {
	return filepath.Join(append([]string{p.tree.scratch(), strconv.Itoa(p.number)}, names...)...)
}

// tenants counts the jobs in each tree. The two sides of a round may have the same files.
type tenants struct {
	mutex  sync.Mutex
	counts map[tree]int
	number int
}

// enter gives a job a number of its own.
func (t *tenants) enter(in tree) (number int, alone bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.counts == nil {
		t.counts = map[tree]int{}
	}
	t.counts[in]++
	t.number++
	return t.number, t.counts[in] == 1
}

func (t *tenants) leave(in tree) (last bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.counts[in]--; t.counts[in] > 0 {
		return false
	}
	delete(t.counts, in)
	return true
}

// overlay makes an empty layer over dir, and returns the options that mount it.
// Their paths are relative to the tree, so that no comma or colon is in them.
func (p *Process) overlay(dir string) (string, error) {
	t, user := p.tree, p.user
	upper, work := p.scratch(filepath.Base(dir)+"-upper"), p.scratch(filepath.Base(dir)+"-work")
	info, err := os.Stat(dir)
	if err != nil {
		return "", err
	}
	// The top of an overlay has the upper folder's attributes.
	err = cmp.Or(os.Mkdir(upper, 0o700), os.Mkdir(work, 0o700), os.Chmod(upper, info.Mode()), giveTree(upper, user), os.Chtimes(upper, time.Time{}, info.ModTime()))
	relative := func(path string) string { return strings.TrimPrefix(path, string(t)+"/") }
	return fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", relative(dir), relative(upper), relative(work)), err
}

// giveTree makes user the owner of a tree, unless it owns the top. That comes last, so the work is never left half done.
func giveTree(root string, user *keeper.User) error {
	info, err := os.Lstat(root)
	if err != nil || user == nil || int(info.Sys().(*syscall.Stat_t).Uid) == user.UID {
		return err
	}
	err = filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		return os.Lchown(path, user.UID, user.GID)
	})
	if err != nil {
		return err
	}
	return os.Lchown(root, user.UID, user.GID)
}

// RemoveTree is os.RemoveAll for what users' code has left, which may hold folders closed even to their owner.
func RemoveTree(root string) error {
	if os.RemoveAll(root) == nil {
		return nil
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(root)
}

func touch(path string) error {
	now := time.Now()
	return os.Chtimes(path, now, now)
}

// leftoverPrefix starts the names of what this process makes outside a build's tree, and could leave if it were killed.
func leftoverPrefix() string { return fmt.Sprintf("kfarm-job-%d-", os.Getpid()) }

// leftovers lists what processes that have ended left in dir. One in another container may share it, so they must be old too.
func leftovers(dir string, age time.Duration) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(entry.Name(), "kfarm-job-")
		number, _, _ := strings.Cut(rest, "-")
		if pid, err := strconv.Atoi(number); ours && err == nil && pid > 0 && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) >= age {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return paths
}

// sweep tidies up after workers that were killed.
func sweep(dir string) {
	for _, path := range append(leftovers(dir, time.Hour), leftovers(os.TempDir(), time.Hour)...) {
		_ = RemoveTree(path)
	}
}
