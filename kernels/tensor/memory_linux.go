package tensor

import (
	"os"

	"golang.org/x/sys/unix"
)

// preferHugePages spares large tensors most TLB misses. It is only advice, so a refusal changes nothing.
func preferHugePages(region []byte) { _ = unix.Madvise(region, unix.MADV_HUGEPAGE) }

// memoryFile is sealed at its size, since a process that cut it short would crash this one.
func memoryFile(size int) (*os.File, error) {
	fd, err := unix.MemfdCreate("tensor", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "tensor")
	if err := file.Truncate(int64(size)); err != nil {
		return file, err
	}
	_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_GROW)
	return file, err
}
