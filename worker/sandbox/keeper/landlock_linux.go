package keeper

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that brought what a keeper uses.
const (
	// LandlockRefer lets files move between folders. Before it, Landlock always refuses that.
	LandlockRefer    = 2
	landlockTruncate = 3
	// LandlockScopes keeps signals and abstract sockets within the job.
	LandlockScopes = 6
)

const (
	readAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// fileAccess is all that a rule may say of something other than a folder.
	fileAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	firstVersionAccess = unix.LANDLOCK_ACCESS_FS_REFER - 1
)

// LandlockVersion is the kernel's version of Landlock, or 0 with the reason.
func LandlockVersion() (int, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0, fmt.Errorf("the kernel has none, or has it turned off (%w)", errno)
	}
	return int(version), nil
}

// applyLandlock binds the calling thread. Libraries for Go bind them all, and the keeper's others must stay free.
func applyLandlock(p *Plan) error {
	handled := unix.LandlockRulesetAttr{Handled_access_fs: firstVersionAccess}
	if p.Landlock >= LandlockRefer {
		handled.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if p.Landlock >= landlockTruncate {
		handled.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if p.Landlock >= LandlockScopes {
		handled.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))

	rules := map[string]uint64{ownProgram: readAccess}
	if p.Root != "" {
		rules["/"] = unix.LANDLOCK_ACCESS_FS_READ_DIR
	}
	for _, grant := range p.Grants {
		rules[grant.Path] = readAccess
		if grant.Write {
			rules[grant.Path] = handled.Handled_access_fs &^ (unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR)
		}
	}
	if p.Root == "" {
		// The host's shared memory cannot be listed, so other programs' random names stay unknown.
		rules["/dev/shm"] &^= unix.LANDLOCK_ACCESS_FS_READ_DIR
	}
	for path, access := range rules {
		if err := addRule(ruleset, path, access); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func addRule(ruleset uintptr, path string, access uint64) error {
	if access == 0 {
		return nil
	}
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= fileAccess
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
