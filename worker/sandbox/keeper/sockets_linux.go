package keeper

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock does not cover Unix sockets that have a path, and the user's ssh-agent, Docker or
// systemd would do for a job what it may not do itself. Drivers and Python need sockets of their
// own, so the keeper makes each connection on the job's behalf, from a copy of the address that
// the job cannot change once it has been checked.

// notification and answer are the kernel's seccomp_notif and seccomp_notif_resp.
type notification struct {
	id        uint64
	thread, _ uint32
	_         [2]uint64
	arguments [6]uint64
}

type answer struct {
	id    uint64
	_     int64
	errno int32
	_     uint32
}

// CanGuardSockets says why a keeper could not borrow its job's sockets here, if it could not.
func CanGuardSockets() error {
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); len(scope) > 0 && scope[0] > '1' {
		return errors.New("kernel.yama.ptrace_scope is above 1")
	}
	fd, err := borrow(os.Getpid(), unix.Stderr)
	if err != nil {
		return fmt.Errorf("pidfd_getfd: %w", err)
	}
	return unix.Close(fd)
}

func guardSockets(p *Plan, listener uintptr) {
	for {
		var n notification
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n))); errno {
		case 0:
			// A connection may take long.
			go func() {
				a := answer{id: n.id}
				if err := connectFor(p, n); err != nil {
					errno := unix.EACCES
					errors.As(err, &errno)
					a.errno = -int32(errno)
				}
				_, _, _ = unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&a)))
			}()
		case unix.EINTR, unix.ENOENT:
			// The caller has gone. Once the last one has, the kernel says so at once, and for ever.
			hangUp := []unix.PollFd{{Fd: int32(listener)}}
			if _, _ = unix.Poll(hangUp, 0); hangUp[0].Revents&unix.POLLHUP != 0 {
				return
			}
		default:
			// The job's calls then fail, instead of waiting.
			_ = unix.Close(int(listener))
			return
		}
	}
}

func connectFor(p *Plan, n notification) error {
	const familyBytes, longestAddress = 2, 128
	thread, length := int(n.thread), int(int32(n.arguments[2]))
	if length < familyBytes || length > longestAddress {
		return unix.EINVAL
	}
	address := make([]byte, length)
	local, remote := []unix.Iovec{{Base: &address[0], Len: uint64(length)}}, []unix.RemoteIovec{{Base: uintptr(n.arguments[1]), Len: length}}
	if _, err := unix.ProcessVMReadv(thread, local, remote, 0); err != nil {
		return err
	}
	socket, err := borrow(processOf(thread), int(int32(n.arguments[0])))
	if err != nil {
		return err
	}
	defer unix.Close(socket)

	name := address[familyBytes:]
	switch {
	case binary.NativeEndian.Uint16(address) != unix.AF_UNIX || len(name) == 0:
	case name[0] != 0:
		path, _, _ := bytes.Cut(name, []byte{0})
		return connectToPath(p, socket, thread, string(path))
	case !jobListensAt(name):
		return unix.EACCES
	}
	if _, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(socket), uintptr(unsafe.Pointer(&address[0])), uintptr(length)); errno != 0 {
		return errno
	}
	return nil
}

// connectToPath admits a socket that lies where the job may write.
func connectToPath(p *Plan, socket, thread int, path string) error {
	if !strings.HasPrefix(path, "/") {
		path = fmt.Sprintf("/proc/%d/cwd/%s", thread, path)
	}
	file, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(file)
	pinned := fmt.Sprint("/proc/self/fd/", file)
	resolved, err := os.Readlink(pinned)
	if err != nil || !slices.ContainsFunc(p.Grants, func(g Grant) bool { return g.Write && Within(resolved, g.Path) }) {
		return unix.EACCES
	}
	return unix.Connect(socket, &unix.SockaddrUnix{Name: pinned})
}

// jobListensAt reports whether a process of the job holds the abstract socket of that name.
func jobListensAt(name []byte) bool {
	const inodeField = 6
	table, _ := os.ReadFile("/proc/net/unix")
	// The table shows a zero byte as @.
	ending := " " + strings.ReplaceAll(string(name), "\x00", "@") + "\n"
	var sockets []string
	for line := range strings.Lines(string(table)) {
		if rest, named := strings.CutSuffix(line, ending); named && len(strings.Fields(rest)) == inodeField+1 {
			sockets = append(sockets, "socket:["+strings.Fields(rest)[inodeField]+"]")
		}
	}
	if len(sockets) == 0 {
		return false
	}
	held := map[string]bool{}
	for _, pid := range Processes(os.Getpid(), "") {
		files, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
		for _, file := range files {
			target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%s", pid, file.Name()))
			held[target] = true
		}
	}
	// Sockets of different types can share a name, so all must be the job's. One that is not yet accepted has no inode.
	held["socket:[0]"] = true
	return !slices.ContainsFunc(sockets, func(socket string) bool { return !held[socket] })
}

func processOf(thread int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	_, rest, _ := strings.Cut(string(status), "\nTgid:\t")
	number, _, _ := strings.Cut(rest, "\n")
	pid, _ := strconv.Atoi(number)
	return pid
}

// borrow duplicates another process's file.
func borrow(pid, fd int) (int, error) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process)
	return unix.PidfdGetfd(process, fd, 0)
}
