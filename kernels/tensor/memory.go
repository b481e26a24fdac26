package tensor

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Placement is where data sits between the unreadable pages that surround every tensor.
type Placement int

const (
	// Guarded leaves guard bytes on both sides and aligns the data to a page.
	Guarded Placement = iota
	// FlushEnd puts the last byte against the unreadable page, so that even a read past the end faults.
	FlushEnd
	// FlushStart does the same for the first byte.
	FlushStart
	// Shared is Guarded, in a file that another process can map.
	Shared
)

// guardPattern reads as NaN in f32 and the 16-bit types, so a stray read spoils the output too. A NaN passes through arithmetic,
// so a kernel that overruns both its input and its output would copy one guard onto another unseen. Hence each
// tensor has its own, and in f32 it is a signalling NaN, which arithmetic alters.
func guardPattern(index int) []byte { return []byte{0x81 + byte(index%62), 0x7f} }

// guardBytes is a whole number of pages on every supported platform.
const guardBytes = 64 << 10

// fencedMemory is laid out as: unreadable page, guard, data, guard, unreadable page.
type fencedMemory struct {
	mapping []byte
	region  []byte
	data    []byte
	offset  int
	guard   []byte
	file    *os.File
}

func allocate(size int, guard []byte, placement Placement) (fencedMemory, error) {
	page := os.Getpagesize()
	regionSize := (size+page-1)/page*page + 2*guardBytes
	mapping, err := unix.Mmap(-1, 0, regionSize+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return fencedMemory{}, err
	}
	m := fencedMemory{guard: guard, mapping: mapping, region: mapping[page : page+regionSize : page+regionSize]}
	if err := unix.Mprotect(m.region, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		return fencedMemory{}, errors.Join(err, m.free())
	}
	if placement == Shared {
		if err := m.share(); err != nil {
			return fencedMemory{}, errors.Join(err, m.free())
		}
	}
	preferHugePages(m.region)
	switch placement {
	case Guarded, Shared:
		m.offset = guardBytes
	case FlushEnd:
		m.offset = regionSize - size
	case FlushStart:
		m.offset = 0
	}
	m.data = m.region[m.offset : m.offset+size : m.offset+size]
	before, after := m.guards()
	repeatInto(before, guard)
	repeatInto(after, guard)
	return m, nil
}

// share maps a file over the region.
func (m *fencedMemory) share() (err error) {
	if m.file, err = memoryFile(len(m.region)); err != nil {
		return err
	}
	_, err = unix.MmapPtr(int(m.file.Fd()), 0, unsafe.Pointer(&m.region[0]), uintptr(len(m.region)),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED)
	return err
}

func (m *fencedMemory) guards() (before, after []byte) {
	return m.region[:m.offset], m.region[m.offset+len(m.data):]
}

func (m *fencedMemory) checkFences() error {
	before, after := m.guards()
	if i := m.firstDamaged(after); i >= 0 {
		return fmt.Errorf("wrote %d bytes past the end", i+1)
	}
	if i := m.firstDamaged(before); i >= 0 {
		return fmt.Errorf("wrote %d bytes before the start", len(before)-i)
	}
	return nil
}

func (m *fencedMemory) firstDamaged(guard []byte) int {
	for i, b := range guard {
		if b != m.guard[i&1] {
			return i
		}
	}
	return -1
}

func (m *fencedMemory) free() error {
	if m.mapping == nil {
		return nil
	}
	err := unix.Munmap(m.mapping)
	if m.file != nil {
		err = errors.Join(err, m.file.Close())
	}
	*m = fencedMemory{}
	return err
}
