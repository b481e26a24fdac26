// Package tensor is the host memory of a job: seeded inputs, and outputs that
// are poisoned and fenced so that a kernel cannot pass without writing exactly them.
package tensor

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"os"
	"sync"
	"sync/atomic"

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

	Role Role
	// Fill is how a seed gives an input its values. Without one, the owner writes them.
	Fill Fill
	// Verbatim marks an output of which every element is compared with a reference, so it may be infinite.
	Verbatim bool
	// Optional marks an output that a user's kernel need not compute. It then becomes Scratch.
	Optional bool

	// written is what is poisoned before a checked run.
	written []Span
	// digest is that of an input when it was sealed, and original the data of a tensor that is updated in place.
	digest   uint64
	original []byte
	memory   fencedMemory
}

// Role is what a kernel does with a tensor.
type Role int

// A kernel may do as it likes with Scratch, which holds no useful values when it starts.
const (
	Input Role = iota
	Output
	InPlace
	Scratch
)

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

// IsInput reports whether a kernel is given values in t.
func (t *Tensor) IsInput() bool { return t.Role == Input || t.Role == InPlace }

// IsOutput reports whether any of t is part of a kernel's answer.
func (t *Tensor) IsOutput() bool { return t.Role == InPlace || t.Role != Scratch && len(t.written) > 0 }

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

// File holds the region that Fenced returns, if the set was allocated as Shared. Another process can map it.
func (t *Tensor) File() *os.File { return t.memory.file }

// Given is the data that a kernel was given, even after it has updated t in place.
func (t *Tensor) Given() []byte {
	if t.original != nil {
		return t.original
	}
	return t.Bytes()
}

// Convert sets every element of t from as many of another type.
func (t *Tensor) Convert(from DType, data []byte) {
	if from == t.DType {
		copy(t.Bytes(), data)
		return
	}
	t.eachPiece(Span{0, t.Len()}, func(piece Span) {
		var buffer [4096]float64
		for at, end := piece.Offset, piece.Offset+piece.Len; at < end; at += len(buffer) {
			n := min(len(buffer), end-at)
			t.DType.Encode(t.span(Span{at, n}), from.Decode(buffer[:], data[from.Bytes(at):from.Bytes(at+n)]))
		}
	})
}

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
		t.Fill.draw(t.span(piece), t.DType, rng)
	})
}

// digestKey is new in each process, so no kernel can aim for a collision.
var digestKey = maphash.MakeSeed()

func (t *Tensor) hash() uint64 {
	var sum atomic.Uint64
	t.eachPiece(Span{0, t.Len()}, func(piece Span) {
		sum.Add(maphash.Bytes(digestKey, t.span(piece)) * uint64(2*piece.Offset+1))
	})
	return sum.Load()
}

// PoisonByte repeated is a NaN in every floating-point format, and not the NaN that arithmetic makes.
const PoisonByte = 0xff

func (t *Tensor) poison() {
	for _, s := range t.written {
		t.eachPiece(s, func(piece Span) { repeatInto(t.span(piece), []byte{PoisonByte}) })
	}
}

// checkWritten reports the first element that is still poison or not finite.
func (t *Tensor) checkWritten() error {
	if t.Role == Scratch || t.Verbatim {
		return nil
	}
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
	if t.IsPoison(first) {
		return fmt.Errorf("%s was never written", t.Describe(first))
	}
	return fmt.Errorf("%s is NaN or infinite", t.Describe(first))
}

// IsPoison reports whether the element at offset looks as if it was never written.
func (t *Tensor) IsPoison(offset int) bool {
	length := t.DType.BlockLen()
	block := t.span(Span{offset / length * length, length})
	return bytes.Count(block, []byte{PoisonByte}) == len(block)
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
