package attention

import (
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/round"
)

const (
	spanBytes = 256
	// mostSpans is half of a small second-level cache; more would push out what is in use.
	mostSpans = 1024
)

// lookahead is memory that the next step will need. The products prefetch a
// little of it with each tile, so the generator knows this layout too.
type lookahead struct {
	next uintptr
	// spans ends with a zero.
	spans [mostSpans + 1]uintptr
	count int
}

func (l *lookahead) reset() { l.next, l.count, l.spans[0] = 0, 0, 0 }

// add appends rows of the given number of elements, as far as there is room.
func (l *lookahead) add(s stored, columns int) {
	size := elementSize(s.half)
	rowBytes, rows := columns*size, s.count
	if s.stride == columns {
		rowBytes, rows = rows*rowBytes, 1
	}
	first, stride := uintptr(unsafe.Pointer(&s.data[0])), uintptr(s.stride*size)
	if rows == 1 {
		l.addEvery(first, spanBytes, round.Pieces(rowBytes, spanBytes))
		return
	}
	for offset := 0; offset < rowBytes; offset += spanBytes {
		l.addEvery(first+uintptr(offset), stride, rows)
	}
}

func (l *lookahead) addEvery(address, step uintptr, n int) {
	end := min(l.count+n, mostSpans)
	spans := l.spans[l.count:end]
	for i := range spans {
		spans[i] = address
		address += step
	}
	l.count, l.spans[end] = end, 0
}
