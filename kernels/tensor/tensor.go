// Package tensor is the host memory of a job: seeded inputs, and outputs that
// are poisoned and fenced so that a kernel cannot pass without writing exactly them.
package tensor

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/kernelfarm/kernelfarm/internal/parallel"
)

// Span is a run of elements.
type Span struct{ Offset, Len int }

// Tensor is a dense row-major array. Its shape is known as soon as it is
// declared; it has data only after its Set is allocated.
type Tensor struct {
	Name  string
	DType DType
	Dims  []int

	// deviation is that of the random content; a pure output has none.
	deviation float32
	written   []Span
	memory    fencedMemory
}

// Len is the number of elements.
func (t *Tensor) Len() int {
	n := 1
	for _, dim := range t.Dims {
		n *= dim
	}
	return n
}

// Size is the number of bytes of data.
func (t *Tensor) Size() int { return t.DType.Bytes(t.Len()) }

// IsOutput reports whether a kernel writes any of t.
func (t *Tensor) IsOutput() bool { return len(t.written) > 0 }

// Bytes is the data.
func (t *Tensor) Bytes() []byte { return t.memory.data }

// F32 is the data of an f32 tensor.
func (t *Tensor) F32() []float32 { return As[float32](t.Bytes()) }

// F16 is the data of an f16 tensor, as bits.
func (t *Tensor) F16() []uint16 { return As[uint16](t.Bytes()) }

// Fenced returns the data with the guard bytes around it, and where in that the
// data starts. The region is whole pages, so a GPU can map it without a copy. A
// device with its own memory must copy all of it, both ways, or overruns go unseen.
func (t *Tensor) Fenced() (region []byte, offset int) { return t.memory.region, t.memory.offset }

// Read decodes len(dst) elements, starting at a block boundary.
func (t *Tensor) Read(dst []float64, offset int) {
	t.DType.Decode(dst, t.span(Span{offset, len(dst)}))
}

// Copy copies a span of t to another offset in it.
func (t *Tensor) Copy(to int, from Span) { copy(t.span(Span{to, from.Len}), t.span(from)) }

func (t *Tensor) span(s Span) []byte {
	return t.Bytes()[t.DType.Bytes(s.Offset):t.DType.Bytes(s.Offset+s.Len)]
}

// pieceLen is the unit of parallel work, in elements. It is a multiple of every
// block length, and fixed so that inputs do not depend on the number of cores.
const pieceLen = 1 << 18

func (t *Tensor) eachPiece(s Span, body func(piece Span)) {
	parallel.Ranges(s.Len, pieceLen, func(start, end int) { body(Span{s.Offset + start, end - start}) })
}

func (t *Tensor) randomize(seed int64, index int) {
	t.eachPiece(Span{0, t.Len()}, func(piece Span) {
		rng := NewRandom(seed, uint64(index)<<32|uint64(piece.Offset/pieceLen))
		formats[t.DType].randomize(t.span(piece), rng, t.deviation)
	})
}

// poisonByte repeated is a NaN in every format, and not the NaN that arithmetic makes.
const poisonByte = 0xff

func (t *Tensor) poison() {
	for _, s := range t.written {
		t.eachPiece(s, func(piece Span) { repeatInto(t.span(piece), []byte{poisonByte}) })
	}
}

// checkWritten reports the first element that is still poison or not finite.
func (t *Tensor) checkWritten() error {
	var mutex sync.Mutex
	first := t.Len()
	for _, s := range t.written {
		t.eachPiece(s, func(piece Span) {
			if block := formats[t.DType].firstNonFinite(t.span(piece)); block >= 0 {
				mutex.Lock()
				defer mutex.Unlock()
				first = min(first, piece.Offset+block*t.DType.BlockLen())
			}
		})
	}
	if first == t.Len() {
		return nil
	}
	block := t.span(Span{first, t.DType.BlockLen()})
	if bytes.Count(block, []byte{poisonByte}) == len(block) {
		return fmt.Errorf("%s was never written", t.Describe(first))
	}
	return fmt.Errorf("%s is NaN or infinite", t.Describe(first))
}

// Describe names the element at offset, as in "o[0 3 17 0]".
func (t *Tensor) Describe(offset int) string {
	index := make([]int, len(t.Dims))
	for axis := len(t.Dims) - 1; axis >= 0; axis-- {
		offset, index[axis] = offset/t.Dims[axis], offset%t.Dims[axis]
	}
	return fmt.Sprint(t.Name, index)
}

func repeatInto(dst, pattern []byte) {
	for n := copy(dst, pattern); n < len(dst); {
		n += copy(dst[n:], dst[:n])
	}
}
