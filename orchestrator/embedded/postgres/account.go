package postgres

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// launcher makes Postgres commands that run as the right user and can reach the data.
type launcher struct {
	binaries string
	// credential is nil unless this process is root, which Postgres refuses to run as.
	credential *syscall.Credential
	// dir is the server's directory as Postgres must spell it.
	dir string
	// handle is that directory, open, if Postgres reaches it through a descriptor.
	handle *os.File
}

func newLauncher(binaries, dir string) (*launcher, error) {
	l := &launcher{binaries: binaries, dir: dir}
	if os.Geteuid() != 0 {
		return l, nil
	}
	var err error
	if l.credential, err = unprivilegedAccount(filepath.Join(dir, dataDirName)); err != nil {
		return nil, err
	}
	if closed := closedAncestor(binaries); closed != "" {
		return nil, fmt.Errorf("as root, Postgres runs as another user, who cannot enter %s to reach %s; install Postgres system-wide, or move the data directory", closed, binaries)
	}
	closed := closedAncestor(dir)
	if closed == "" {
		return l, nil
	}
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		return nil, fmt.Errorf("as root, Postgres runs as another user, who cannot enter %s; choose another --data-dir", closed)
	}
	// An inherited descriptor leads past the closed ancestor without opening it to anyone else.
	l.dir = "/proc/self/fd/3"
	l.handle, err = os.Open(dir)
	return l, err
}

// unprivilegedAccount is the owner of existing data, or else a system account.
func unprivilegedAccount(dataDir string) (*syscall.Credential, error) {
	if info, err := os.Stat(dataDir); err == nil {
		if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
			return &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}, nil
		}
	}
	for _, name := range []string{"postgres", "nobody"} {
		account, err := user.Lookup(name)
		if err != nil {
			continue
		}
		// On macOS, nobody is -2.
		uid, uidErr := strconv.ParseInt(account.Uid, 10, 64)
		gid, gidErr := strconv.ParseInt(account.Gid, 10, 64)
		return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
	}
	return nil, errors.New("the embedded Postgres cannot run as root, and there is no user postgres or nobody to run it as")
}

// closedAncestor is a directory on the way to path that other users cannot pass through, if any.
func closedAncestor(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o001 == 0 {
			return path
		}
	}
	return ""
}

func (l *launcher) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(l.binaries, program), args...)
	cmd.Dir = "/"
	// The user's PG variables are about other servers. Without a locale, Postgres will not start on macOS.
	cmd.Env = []string{"LC_ALL=C", "PATH=/usr/bin:/bin", "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	// In a group of its own, it outlasts a Ctrl-C for as long as the farm needs to shut down.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: l.credential, Setpgid: true}
	if l.handle != nil {
		cmd.ExtraFiles = []*os.File{l.handle}
	}
	return cmd
}

// give makes Postgres's user the owner of path.
func (l *launcher) give(path string) error {
	if l.credential == nil {
		return nil
	}
	return os.Chown(path, int(l.credential.Uid), int(l.credential.Gid))
}

func (l *launcher) close() {
	if l.handle != nil {
		_ = l.handle.Close()
	}
}
