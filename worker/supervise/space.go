package supervise

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/internal/download"
	"github.com/kernelfarm/kernelfarm/worker/hostlock"
)

// space is the state of the cache's disk.
type space struct {
	free, total int64
	outOfInodes bool
}

// A job should find an eighth of the disk free, or wantedFreeBytes if that is less. With a twentieth of that, the disk is full.
const wantedFreeBytes = 5 << 30

func (d space) wanted() int64 { return min(d.total/8, wantedFreeBytes) }
func (d space) least() int64  { return d.wanted() / 20 }

// has is true for a disk that does not tell its size.
func (d space) has(bytes int64) bool { return d.total == 0 || d.free >= bytes && !d.outOfInodes }

// cacheOrAbove is the cache's directory, or the data directory until a job has made that.
func (s *Supervisor) cacheOrAbove() string {
	for dir := s.Config.CacheDir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); err == nil || dir == filepath.Dir(dir) {
			return dir
		}
	}
}

func (s *Supervisor) space() space {
	const fewestInodes = 100
	usage, err := disk.Usage(s.cacheOrAbove())
	if err != nil {
		return space{}
	}
	return space{int64(usage.Free), int64(usage.Total), usage.InodesTotal > 0 && usage.InodesFree < fewestInodes}
}

// freeDisk evicts until a job has the room that it should. What the job itself would use goes only from a full disk.
func (s *Supervisor) freeDisk(inHand []string) {
	d := s.space()
	s.evictUntil(func() bool { return s.space().has(d.wanted()) }, inHand)
	s.evictUntil(func() bool { return s.space().has(d.least()) }, nil)
}

// reserveDisk makes room for a download.
func (s *Supervisor) reserveDisk(bytes int64, inHand []string) error {
	d := s.space()
	if bytes < d.total {
		s.evictUntil(func() bool { return s.space().has(bytes + d.wanted()) }, inHand)
	}
	if d = s.space(); !d.has(bytes + d.least()) {
		return download.Refuse("it needs %d MiB more, and the machine's disk has %d MiB free", (bytes+d.least())>>20, d.free>>20)
	}
	return nil
}

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// DiskTrouble says why jobs cannot write on this machine, or is empty if they can.
func (s *Supervisor) DiskTrouble() string {
	d := s.space()
	probe, err := atomicfile.Scratch(s.cacheOrAbove())
	if err == nil {
		_, err = probe.WriteString("\n")
		err = errors.Join(err, probe.Close())
	}
	switch {
	case errors.Is(err, syscall.EROFS):
		return "its disk is read-only"
	case isFull(err), !d.has(d.least()):
		return fmt.Sprintf("its disk is full (%d MiB free)", d.free>>20)
	case err != nil:
		return fmt.Sprintf("its data directory cannot be written (%v)", errors.Unwrap(err))
	}
	return ""
}

// RelieveDisk evicts from a full disk, unless the host is measuring.
func (s *Supervisor) RelieveDisk(ctx context.Context) {
	if d := s.space(); d.has(d.least()) {
		return
	}
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	if lock, err := hostlock.Acquire(ctx, s.LockFile, giveUp); err == nil {
		s.freeDisk(nil)
		_ = lock.Close()
	}
}
