package keeper

import (
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The filter closes what Landlock leaves open to a job that has the worker's user and no namespaces.
// Its rules for other calls depend only on their numbers, which the kernel caches, so those cost next to nothing.

// Offsets in the kernel's seccomp_data. An argument's low half comes first on both architectures.
const (
	numberOffset       = 0
	architectureOffset = 4
	argumentsOffset    = 16
)

type filter []unix.SockFilter

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func skipUnless(comparison uint16, value uint32, count uint8) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: value, Jf: count}
}

func verdict(action uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
}

func refuse(errno unix.Errno) unix.SockFilter { return verdict(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// always gives a system call one outcome.
func always(call uint32, outcome unix.SockFilter) filter {
	return filter{load(numberOffset), skipUnless(unix.BPF_JEQ, call, 1), outcome}
}

// refuseWhere refuses a system call if the masked bits of an argument have a value.
func refuseWhere(call, argument, mask, value uint32) filter {
	return filter{
		load(numberOffset), skipUnless(unix.BPF_JEQ, call, 4),
		load(argumentsOffset + 8*argument), {Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: mask},
		skipUnless(unix.BPF_JEQ, value, 1), refuse(unix.EPERM),
	}
}

func jobFilter(landlock int, guardSockets bool) filter {
	// Other conventions for system calls have other numbers.
	const x32Bit, oldOpen = 0x40000000, 2
	native := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	f := filter{
		load(architectureOffset), {Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: native, Jt: 1}, refuse(unix.ENOSYS),
		load(numberOffset), skipUnless(unix.BPF_JGE, x32Bit, 1), refuse(unix.ENOSYS),
	}
	// A ring can connect without a system call, and the kernel's keyrings hold the user's credentials.
	for _, call := range []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY} {
		f = append(f, always(call, refuse(unix.ENOSYS))...)
	}
	if guardSockets {
		f = append(f, always(unix.SYS_CONNECT, verdict(unix.SECCOMP_RET_USER_NOTIF))...)
	}
	if landlock < LandlockScopes {
		workerGroup, _ := unix.Getpgid(os.Getppid())
		for _, call := range []uint32{unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO, unix.SYS_PIDFD_OPEN} {
			for _, target := range []int{-1, os.Getpid(), -os.Getpid(), os.Getppid(), -max(workerGroup, 1)} {
				f = append(f, refuseWhere(call, 0, ^uint32(0), uint32(target))...)
			}
		}
	}
	if landlock < landlockTruncate {
		// Opening for reading alone can empty a file too.
		const mask, emptying = unix.O_WRONLY | unix.O_RDWR | unix.O_TRUNC, unix.O_TRUNC
		f = slices.Concat(f, always(unix.SYS_TRUNCATE, refuse(unix.EPERM)), always(unix.SYS_OPENAT2, refuse(unix.ENOSYS)))
		for _, flags := range []uint32{emptying, mask} {
			f = append(f, refuseWhere(unix.SYS_OPENAT, 2, mask, flags)...)
			if runtime.GOARCH == "amd64" {
				f = append(f, refuseWhere(oldOpen, 1, mask, flags)...)
			}
		}
	}
	return append(f, verdict(unix.SECCOMP_RET_ALLOW))
}

// applySeccomp binds the calling thread, and has the keeper's other threads answer for the job's connections.
func applySeccomp(p *Plan) error {
	f := jobFilter(p.Landlock, p.GuardSockets)
	program := unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]}
	install := func(flags uintptr) (uintptr, unix.Errno) {
		// Otherwise some kernels turn speculation off for the job, which changes its times.
		flags |= unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
		listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
		return listener, errno
	}
	if !p.GuardSockets {
		if _, errno := install(0); errno != 0 {
			return errno
		}
		return nil
	}
	// From Linux 5.19, a signal need not make the job repeat a call that is being answered.
	listener, errno := install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL {
		listener, errno = install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	if errno != 0 {
		return errno
	}
	go guardSockets(p, listener)
	return nil
}
