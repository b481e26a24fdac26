package sandbox

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/worker/sandbox/keeper"
)

var (
	// Some of these are links that lead out of /etc.
	systemFolders = []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/etc/resolv.conf", "/opt", "/sys",
		"/snap", "/nix/store", "/gnu/store", "/run/current-system", "/run/opengl-driver", "/run/nvidia/driver",
	}
	systemSecrets = []string{"/etc/kfarm"}
)

// devices are the harmless ones, and those of GPUs, IPUs and their networks.
func devices() []string {
	return append(
		[]string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/run/nvidia-persistenced/socket"},
		glob("/dev/nvidia*", "/dev/ipu*", "/dev/dri", "/dev/kfd", "/dev/accel", "/dev/dxg", "/dev/gdrdrv", "/dev/infiniband", "/dev/nvmap", "/dev/nvgpu", "/dev/nvhost-*")...)
}

// sharedWithHost is what a job without namespaces cannot do without.
func sharedWithHost(status Status) []string {
	if status.has(Namespaces) {
		return nil
	}
	// CUDA names its threads through /proc. Landlock itself closes other processes' memory and variables.
	shared := []string{"/proc", "/dev/shm"}
	if status.has(User) {
		// The worker's own user could open its terminals.
		shared = append(shared, "/dev/ptmx", "/dev/pts")
	}
	return shared
}

func landlockVersion() int {
	version, _ := keeper.LandlockVersion()
	return version
}

// offers says why a layer cannot be added to those of status, as far as that is known without a try.
func (s *Sandbox) offers(layer Layer, status Status) error {
	useful := map[Layer]bool{
		Namespaces: true,
		User:       os.Geteuid() == 0,
		Overlay:    status.has(Namespaces),
		// The first version would refuse to move files, and add little to the namespaces.
		Landlock: !status.has(Namespaces) || s.landlock == 0 || s.landlock >= keeper.LandlockRefer,
		Seccomp:  status.has(Landlock) && !status.has(Namespaces) && !status.has(User),
		Sockets:  status.has(Seccomp),
		Cgroup:   true,
	}
	var err error
	switch {
	case !useful[layer]:
		err = errNoUse
	case layer == Landlock:
		_, err = keeper.LandlockVersion()
	case layer == Sockets:
		err = keeper.CanGuardSockets()
	case layer == Cgroup && !slices.Contains(s.options.Without, Cgroup):
		_, err = cgroupParents()
	}
	return err
}

func keeperAttributes(status Status) *syscall.SysProcAttr {
	// In a session of its own, the job has no terminal to type into.
	// A keeper that was stopped must wake to end the job of a worker that has died.
	attributes := &syscall.SysProcAttr{Setsid: true, Pdeathsig: unix.SIGCONT}
	if !status.has(Namespaces) {
		return attributes
	}
	attributes.Cloneflags = unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		// An overlay works with the powers of whoever mounted it.
		attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN}
	}
	return attributes
}

func ownProgram() (string, error) { return "/proc/self/exe", nil }

// jobID is the user and group of a root worker's jobs. Neither Debian, Red Hat nor systemd gives it to anyone.
const jobID = 60700

func jobUser() *keeper.User {
	// A program that only root may start could not be the job's runner.
	const program = "/proc/self/exe"
	if info, err := os.Stat(program); err == nil && info.Mode()&0o005 != 0o005 {
		_, _ = addToAccessList(program, info.Mode(), jobID, 0o5)
	}
	return &keeper.User{Name: "kfarm-job", UID: jobID, GID: jobID, Groups: DeviceGroups()}
}

func allowSearch(uid int, dir string, mode fs.FileMode) (bool, error) {
	return addToAccessList(dir, mode, uid, 0o1)
}

func allowRead(uid int, file string, mode fs.FileMode) (bool, error) {
	return addToAccessList(file, mode, uid, 0o4)
}

// addToAccessList does what "setfacl -m u:UID:PERMISSIONS" would, a program that few systems have installed.
func addToAccessList(path string, mode fs.FileMode, uid int, permissions uint16) (changed bool, err error) {
	const (
		attribute, version                  = "system.posix_acl_access", 2
		owner, namedUser, group, mask, rest = 0x01, 0x02, 0x04, 0x10, 0x20
		nobody                              = math.MaxUint32
	)
	type rule struct {
		Tag, Permissions uint16
		ID               uint32
	}
	bits := uint16(mode.Perm())
	rules := []rule{{owner, bits >> 6, nobody}, {group, bits >> 3 & 7, nobody}, {mask, bits >> 3 & 7, nobody}, {rest, bits & 7, nobody}}
	stored := make([]byte, 4096)
	if size, err := unix.Getxattr(path, attribute, stored); err == nil {
		rules = make([]rule, (size-4)/8)
		if _, err := binary.Decode(stored[4:size], binary.LittleEndian, rules); err != nil {
			return false, err
		}
	} else if !errors.Is(err, unix.ENODATA) {
		return false, err
	}
	if !slices.ContainsFunc(rules, func(r rule) bool { return r.Tag == namedUser && r.ID == uint32(uid) }) {
		rules = append(rules, rule{namedUser, 0, uint32(uid)})
	}
	for i, r := range rules {
		if r.Tag == mask || r.Tag == namedUser && r.ID == uint32(uid) {
			rules[i].Permissions |= permissions
			changed = changed || rules[i] != r
		}
	}
	if !changed {
		return false, nil
	}
	slices.SortFunc(rules, func(a, b rule) int { return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.ID, b.ID)) })
	encoded, err := binary.Append(binary.LittleEndian.AppendUint32(nil, version), binary.LittleEndian, rules)
	return true, cmp.Or(err, unix.Setxattr(path, attribute, encoded, 0))
}

func cloneFile(from, to string) error { return copyFile(from, to) }

// mostProcesses counts threads too.
func mostProcesses() uint64 {
	most := uint64(math.MaxInt32)
	for _, path := range []string{"/proc/sys/kernel/pid_max", "/proc/sys/kernel/threads-max"} {
		if limit := readNumber(path, ""); limit > 0 {
			most = min(most, uint64(limit))
		}
	}
	return most
}

func systemOOMKills() int64 { return readNumber("/proc/vmstat", "oom_kill ") }

// readNumber reads the number after prefix, in the first line that has one. Without such a line it is 0.
func readNumber(path, prefix string) int64 {
	content, _ := os.ReadFile(path)
	for line := range strings.Lines(string(content)) {
		if value, found := strings.CutPrefix(line, prefix); found {
			number, _ := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
			return number
		}
	}
	return 0
}
