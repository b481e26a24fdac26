// Package lookahead lists the memory that a thread will need next. The products prefetch a little of
// the list every few steps, so that memory works while the FMA units do. A burst of prefetches
// would not do: it takes the buffers that the product's own loads need.
package lookahead

import (
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/round"
)

const (
	spanBytes = 128
	// MostSpans is half of a small second-level cache; more would push out what is in use.
	MostSpans = 2048
)

// List is spans of two cache lines. The generator knows its layout too. The zero value is empty.
type List struct {
	// Cursor is what a product is given. It counts the bytes of spans that have been worked through.
	Cursor uintptr
	// spans ends with a zero.
	spans [MostSpans + 1]uintptr
	count int
}

// Reset empties the list.
func (l *List) Reset() { l.Cursor, l.count, l.spans[0] = 0, 0, 0 }

// Add appends rows that start a stride apart, as far as there is room. Sizes are in bytes.
func (l *List) Add(first unsafe.Pointer, rows, rowBytes, stride int) {
	if stride == rowBytes {
		rows, rowBytes = 1, rows*rowBytes
	}
	count, perRow := l.count, round.Pieces(rowBytes, spanBytes)
	for row := uintptr(first); rows > 0 && count < MostSpans; rows, row = rows-1, row+uintptr(stride) {
		spans := l.spans[count:min(count+perRow, MostSpans)]
		for i := range spans {
			spans[i] = row + uintptr(i)*spanBytes
		}
		count += len(spans)
	}
	l.count, l.spans[count] = count, 0
}
