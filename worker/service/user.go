package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/worker/sandbox"
)

// owner is the user of the system's service.
type owner struct{ uid, gid int }

// handOver makes the service's user if need be, and gives it what a worker with that command needs.
func (s *Service) handOver(ctx context.Context, command Command) error {
	if !s.account.isSystem() {
		return nil
	}
	name, makeUser := s.manager.user(), s.account.makeLinuxUser
	if runtime.GOOS == "darwin" {
		makeUser = makeMacUser
	}
	o, err := makeUser(ctx, name)
	if err != nil {
		return fmt.Errorf("making the user %s: %w", name, err)
	}
	if o.uid == 0 {
		return fmt.Errorf("the user %s is root under another name", name)
	}

	// The data directory itself stays root's, since a farm may share it.
	var own []string
	for _, dataDir := range command.values("data-dir") {
		own = append(own, filepath.Join(dataDir, "workers"), filepath.Join(dataDir, "cache"))
	}
	for _, dir := range own {
		err = cmp.Or(err, os.MkdirAll(dir, 0o700), o.take(dir))
	}
	// The user could not make these where they lie.
	for _, path := range slices.Concat(command.values("lock-file"), s.manager.ownFiles()) {
		if _, missing := os.Lstat(path); missing != nil {
			err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644), os.Chmod(path, 0o644))
		}
	}
	for _, path := range s.manager.ownFiles() {
		err = cmp.Or(err, o.take(path))
	}
	needed := slices.Concat(own, []string{s.program}, command.values("lock-file", "ca-file", "runner"))
	for _, path := range needed {
		err = cmp.Or(err, s.letThrough(o, path))
	}
	for _, file := range command.values("ca-file") {
		err = cmp.Or(err, sandbox.LetRead(o.uid, file))
	}
	if err != nil {
		return fmt.Errorf("handing the worker's files to the user %s: %w", name, err)
	}
	for _, path := range append(sandbox.Toolchains(command.Env), command.values("allow-read", "allow-write")...) {
		if !strings.HasPrefix(path, s.account.Root) {
			continue
		}
		if err := s.letThrough(o, path); err != nil {
			s.Progress("jobs will not find %s: %v", path, err)
		}
	}
	return nil
}

func (s *Service) letThrough(o owner, path string) error {
	opened, err := sandbox.LetThrough(o.uid, path)
	for _, dir := range opened {
		s.Progress("the user %s may now pass through %s, without listing it, to reach %s", s.manager.user(), dir, path)
	}
	return err
}

// take changes the owner of a tree. What jobs have left in it cannot lead outside.
func (o owner) take(path string) error {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()
	if info, err := root.Lstat(filepath.Base(path)); err != nil || info.Mode()&fs.ModeSymlink != 0 {
		// The owner has put it on another disk.
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		return o.take(path)
	}
	return fs.WalkDir(root.FS(), filepath.Base(path), func(name string, _ fs.DirEntry, err error) error {
		// Only root can give a file away, and only root installs the system's service, other than in tests.
		if err != nil || os.Geteuid() != 0 {
			return err
		}
		return root.Lchown(name, o.uid, o.gid)
	})
}

func (a Account) makeLinuxUser(ctx context.Context, name string) (owner, error) {
	if err := os.MkdirAll(a.path("etc", ""), 0o755); err != nil {
		return owner{}, err
	}
	if a.entry("passwd", name) == nil {
		if _, err := run(ctx, "systemd-sysusers", "--root="+a.path("", ""), "--inline", fmt.Sprintf(`u %s - "kernelfarm worker"`, name)); err != nil {
			return owner{}, err
		}
	}
	fields := a.entry("passwd", name)
	if len(fields) < 4 {
		return owner{}, errors.New("it is not in /etc/passwd")
	}
	return parseOwner(fields[2], fields[3])
}

// entry is the fields of a user in /etc/passwd, or of a group in /etc/group.
func (a Account) entry(file, name string) []string {
	content, _ := os.ReadFile(a.path("etc/"+file, ""))
	for line := range strings.Lines(string(content)) {
		if fields := strings.Split(line, ":"); fields[0] == name {
			return fields
		}
	}
	return nil
}

// deviceGroups are those of the accelerators that are there now, and the usual ones of those that may come.
func (a Account) deviceGroups() []string {
	groups := slices.DeleteFunc([]string{"render", "video"}, func(name string) bool { return a.entry("group", name) == nil })
	for _, id := range sandbox.DeviceGroups() {
		name := fmt.Sprint(id)
		if group, err := user.LookupGroupId(name); err == nil {
			name = group.Name
		}
		groups = append(groups, name)
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// makeMacUser makes a hidden user and a group of the same name and number, in the range that macOS leaves to services.
func makeMacUser(ctx context.Context, name string) (owner, error) {
	if found, err := user.Lookup(name); err == nil {
		return parseOwner(found.Uid, found.Gid)
	}
	for id := 450; id < 500; id++ {
		number := fmt.Sprint(id)
		_, noUser := user.LookupId(number)
		if group, noGroup := user.LookupGroupId(number); noUser == nil || noGroup == nil && group.Name != name {
			continue
		}
		for _, record := range [][3]string{
			{"/Groups/", "PrimaryGroupID", number}, {"/Users/", "PrimaryGroupID", number}, {"/Users/", "IsHidden", "1"},
			{"/Users/", "UserShell", "/usr/bin/false"}, {"/Users/", "NFSHomeDirectory", "/var/empty"}, {"/Users/", "UniqueID", number},
		} {
			if output, err := exec.CommandContext(ctx, "/usr/bin/dscl", ".", "-create", record[0]+name, record[1], record[2]).CombinedOutput(); err != nil {
				return owner{}, fmt.Errorf("dscl: %w: %s", err, output)
			}
		}
		return owner{id, id}, nil
	}
	return owner{}, errors.New("every number from 450 to 499 is taken")
}

func parseOwner(user, group string) (owner, error) {
	uid, uidErr := strconv.Atoi(user)
	gid, gidErr := strconv.Atoi(group)
	return owner{uid, gid}, errors.Join(uidErr, gidErr)
}
