package sandbox

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"syscall"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/worker/sandbox/keeper"
)

var (
	// All of /System would include /System/Volumes/Data, which holds the homes.
	systemFolders = append([]string{
		"/usr", "/bin", "/sbin", "/opt", "/nix/store", "/etc", "/var/select", "/var/run/resolv.conf",
		"/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/System/iOSSupport",
		"/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/GPUBundles", "/Library/Java", "/Library/Preferences",
		"/var/db/dyld", "/var/db/timezone", "/var/db/xcode_select_link", "/var/run/com.apple.security.cryptexd/mnt",
	}, glob("/Applications/Xcode*.app")...)
	systemSecrets = []string{"/etc/kfarm"}
)

func devices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/dtracehelper"}
}

func sharedWithHost(Status) []string { return nil }
func landlockVersion() int           { return 0 }
func systemOOMKills() int64          { return 0 }
func mostProcesses() uint64          { return math.MaxInt32 }
func ownProgram() (string, error)    { return os.Executable() }

func (*Sandbox) offers(layer Layer, _ Status) error {
	if layer == Seatbelt || layer == User && os.Geteuid() == 0 {
		return nil
	}
	return errNoUse
}

// In a session of its own, the job has no terminal to type into.
func keeperAttributes(Status) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

const nobody = math.MaxUint32 - 1

// jobUser is nobody, since the system's frameworks need a user that the directory knows.
func jobUser() *keeper.User {
	return &keeper.User{Name: "nobody", UID: nobody, GID: nobody}
}

func allowSearch(uid int, dir string, _ fs.FileMode) (bool, error) {
	return addToAccessList(dir, uid, "search")
}

func allowRead(uid int, file string, _ fs.FileMode) (bool, error) {
	return addToAccessList(file, uid, "read")
}

func addToAccessList(path string, uid int, permission string) (changed bool, err error) {
	account, err := user.LookupId(strconv.Itoa(uid))
	if uid == nobody {
		// The directory knows it as -2.
		account, err = &user.User{Username: "nobody"}, nil
	}
	if err != nil {
		return false, err
	}
	entry := "user:" + account.Username + " allow " + permission
	if listed, _ := exec.Command("/bin/ls", "-lde", path).Output(); strings.Contains(string(listed), entry) {
		return false, nil
	}
	if output, err := exec.Command("/bin/chmod", "+a", entry, path).CombinedOutput(); err != nil {
		return false, fmt.Errorf("%w: %s", err, output)
	}
	return true, nil
}

// cloneFile takes no room and next to no time on APFS.
func cloneFile(from, to string) error {
	if unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) == nil {
		return nil
	}
	return copyFile(from, to)
}

// holdsMore reports whether a job's processes hold more than most bytes of memory.
func holdsMore(pids []int, _ Status, most int64) bool {
	var resident int64
	for _, pid := range pids {
		if usage, err := (&process.Process{Pid: int32(pid)}).MemoryInfo(); err == nil {
			resident += int64(usage.RSS)
		}
	}
	return resident > most
}

// cgroup is always nil here.
type cgroup struct{}

func newCgroup(limits, *keeper.Plan) (*cgroup, error) { return nil, errNoUse }
func (*cgroup) kill()                                 {}
func (*cgroup) remove() error                         { return nil }
func (*cgroup) oomKills() int64                       { return 0 }
