package tensor

import (
	"math"
	"unsafe"

	"github.com/x448/float16"
)

// DType is how a tensor's elements are stored.
type DType string

// The floating-point types.
const (
	F32 DType = "f32"
	F16 DType = "f16"
	// BF16 is the upper half of an f32: the same range, with 8 bits of precision.
	BF16 DType = "bf16"
)

// Floats lists the floating-point types.
var Floats = []DType{F32, F16, BF16}

// Roundoff is the largest relative error of rounding to a floating-point type.
func (d DType) Roundoff() float64 {
	return map[DType]float64{F32: 0x1p-24, F16: 0x1p-11, BF16: 0x1p-8}[d]
}

// format stores elements in blocks; a plain float is a block of one.
type format struct {
	blockLen, blockBytes int
	// decode reads len(dst) elements, a whole number of blocks.
	decode func(dst []float64, src []byte)
	// randomize fills whole blocks with values of both signs and about the given deviation.
	randomize func(dst []byte, rng *Random, deviation float32)
	// firstNonFinite is the index of the first block with a NaN or an infinity, or -1.
	firstNonFinite func(src []byte) int
}

var formats = map[DType]format{
	F32:  {1, 4, decodeF32, randomizeF32, firstNonFiniteF32},
	F16:  {1, 2, decodeF16, randomize16(FloatToHalf), firstNonFiniteF16},
	BF16: {1, 2, decodeBF16, randomize16(FloatToBF16), firstNonFiniteBF16},
	Q40:  {Q40Len, Q40Bytes, decodeQ40, randomizeQ40, firstNonFiniteScale(Q40Bytes, 1)},
	Q80:  {Q80Len, Q80Bytes, decodeQ80, randomizeQ80, firstNonFiniteScale(Q80Bytes, 1)},
	Q4K:  {Q4KLen, Q4KBytes, decodeQ4K, randomizeQ4K, firstNonFiniteScale(Q4KBytes, 2)},
}

// Bytes is the storage for n elements, a whole number of blocks.
func (d DType) Bytes(n int) int { return n / formats[d].blockLen * formats[d].blockBytes }

// BlockLen is the number of elements that are stored together.
func (d DType) BlockLen() int { return formats[d].blockLen }

// Decode reads all of src into the start of buffer, and returns that part.
func (d DType) Decode(buffer []float64, src []byte) []float64 {
	f := formats[d]
	values := buffer[:len(src)/f.blockBytes*f.blockLen]
	f.decode(values, src)
	return values
}

// HalfToFloat widens the bits of an f16.
func HalfToFloat(bits uint16) float32 { return float16.Frombits(bits).Float32() }

// FloatToHalf rounds x to the nearest f16 and returns its bits.
func FloatToHalf(x float32) uint16 { return float16.Fromfloat32(x).Bits() }

// BF16ToFloat widens the bits of a bf16.
func BF16ToFloat(bits uint16) float32 { return math.Float32frombits(uint32(bits) << 16) }

// FloatToBF16 rounds x to the nearest bf16, ties to even, and returns its bits.
func FloatToBF16(x float32) uint16 {
	const quietNaN = 0x7fc0
	if math.IsNaN(float64(x)) {
		return quietNaN
	}
	bits := math.Float32bits(x)
	return uint16((bits + 0x7fff + bits>>16&1) >> 16)
}

// As views bytes as a slice of T.
func As[T any](b []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(element)))
}

func decodeF32(dst []float64, src []byte) {
	for i, x := range As[float32](src)[:len(dst)] {
		dst[i] = float64(x)
	}
}

func decodeF16(dst []float64, src []byte) {
	for i, bits := range As[uint16](src)[:len(dst)] {
		dst[i] = float64(HalfToFloat(bits))
	}
}

func decodeBF16(dst []float64, src []byte) {
	for i, bits := range As[uint16](src)[:len(dst)] {
		dst[i] = float64(BF16ToFloat(bits))
	}
}

func randomizeF32(dst []byte, rng *Random, deviation float32) {
	rng.Normals(As[float32](dst), deviation)
}

func randomize16(narrow func(float32) uint16) func([]byte, *Random, float32) {
	return func(dst []byte, rng *Random, deviation float32) {
		var piece [1024]float32
		for halves := As[uint16](dst); len(halves) > 0; {
			n := min(len(piece), len(halves))
			rng.Normals(piece[:n], deviation)
			for i, x := range piece[:n] {
				halves[i] = narrow(x)
			}
			halves = halves[n:]
		}
	}
}

func firstNonFiniteF32(src []byte) int  { return firstWithBits(As[uint32](src), 0x7f800000) }
func firstNonFiniteF16(src []byte) int  { return firstWithBits(As[uint16](src), 0x7c00) }
func firstNonFiniteBF16(src []byte) int { return firstWithBits(As[uint16](src), 0x7f80) }

func firstWithBits[T uint16 | uint32](values []T, mask T) int {
	for i, bits := range values {
		if bits&mask == mask {
			return i
		}
	}
	return -1
}
