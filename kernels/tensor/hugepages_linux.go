package tensor

import "golang.org/x/sys/unix"

// preferHugePages spares large tensors most TLB misses. It is only advice, so a refusal changes nothing.
func preferHugePages(region []byte) { _ = unix.Madvise(region, unix.MADV_HUGEPAGE) }
