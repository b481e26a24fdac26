package attention

import "unsafe"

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
	row, count := uintptr(unsafe.Pointer(&s.data[0])), l.count
	for range rows {
		for offset := 0; offset < rowBytes && count < mostSpans; offset += spanBytes {
			l.spans[count] = row + uintptr(offset)
			count++
		}
		row += uintptr(s.stride * size)
	}
	l.count, l.spans[count] = count, 0
}
