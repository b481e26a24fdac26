package tensor

import (
	"math"
	"slices"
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

// F64 is what references compute in.
const F64 DType = "f64"

// Roundoff is the largest relative error of rounding to a floating-point type.
func (d DType) Roundoff() float64 { return formats[d].roundoff }

// format stores elements in blocks; a plain number is a block of one.
type format struct {
	blockLen, blockBytes int
	// decode reads len(dst) elements, a whole number of blocks. encode rounds; a block format has none.
	decode func(dst []float64, src []byte)
	encode func(dst []byte, src []float64)
	// randomize, if set, is a quick way to fill whole blocks with values of both signs and about the given deviation.
	randomize func(dst []byte, rng *Random, deviation float32)
	// firstNonFinite, if set, is the index of the first block with a NaN or an infinity, or -1.
	firstNonFinite func(src []byte) int
	// lowest and highest bound the finite values, and tiny is the smallest step between two.
	lowest, highest, tiny, roundoff float64
}

func floatFormat(size int, highest, tiny, roundoff float64, f format) format {
	f.blockLen, f.blockBytes, f.lowest, f.highest, f.tiny, f.roundoff = 1, size, -highest, highest, tiny, roundoff
	return f
}

func blockFormat(length, size, scales int, decode func([]float64, []byte), randomize func([]byte, *Random, float32)) format {
	return format{
		blockLen: length, blockBytes: size, decode: decode, randomize: randomize,
		firstNonFinite: firstNonFiniteScale(size, scales), lowest: -math.MaxFloat32, highest: math.MaxFloat32,
	}
}

var formats = map[DType]format{
	F64: floatFormat(8, math.MaxFloat64, 0, 0x1p-53, format{decode: decodeAs[float64], encode: encodeAs[float64]}),
	F32: floatFormat(4, math.MaxFloat32, 0x1p-149, 0x1p-24,
		format{decode: decodeAs[float32], encode: encodeAs[float32], randomize: randomizeF32, firstNonFinite: firstNonFiniteF32}),
	F16: floatFormat(2, 65504, 0x1p-24, 0x1p-11,
		format{decode: decodeF16, encode: encode16(FloatToHalf), randomize: randomize16(FloatToHalf), firstNonFinite: firstNonFiniteF16}),
	BF16: floatFormat(2, 0x1.fep127, 0x1p-133, 0x1p-8,
		format{decode: decodeBF16, encode: encode16(FloatToBF16), randomize: randomize16(FloatToBF16), firstNonFinite: firstNonFiniteBF16}),
	F8E4M3: float8Format(3, 7, 0x7e),
	F8E5M2: float8Format(2, 15, 0x7b),

	I8: integerFormat[int8](math.MinInt8, math.MaxInt8), U8: integerFormat[uint8](0, math.MaxUint8),
	I16: integerFormat[int16](math.MinInt16, math.MaxInt16), U16: integerFormat[uint16](0, math.MaxUint16),
	I32: integerFormat[int32](math.MinInt32, math.MaxInt32), U32: integerFormat[uint32](0, math.MaxUint32),
	// The bounds are the last float64 values that fit.
	I64: integerFormat[int64](math.MinInt64, 1<<63-1024), U64: integerFormat[uint64](0, 1<<64-2048),
	Bool: integerFormat[uint8](0, 1),

	Q40: blockFormat(Q40Len, Q40Bytes, 1, decodeQ40, randomizeQ40),
	Q80: blockFormat(Q80Len, Q80Bytes, 1, decodeQ80, randomizeQ80),
	Q4K: blockFormat(Q4KLen, Q4KBytes, 2, decodeQ4K, randomizeQ4K),
}

// Names lists the types.
func Names() (names []string) {
	for d := range formats {
		names = append(names, string(d))
	}
	slices.Sort(names)
	return names
}

// IsInteger reports whether d holds only whole numbers, as Bool does too.
func (d DType) IsInteger() bool { return formats[d].tiny == 1 }

// IsQuantized reports whether d is stored in blocks.
func (d DType) IsQuantized() bool { return d.BlockLen() > 1 }

// Range gives the least and the greatest finite value.
func (d DType) Range() (lowest, highest float64) { return formats[d].lowest, formats[d].highest }

// Tiny is the smallest step between two values.
func (d DType) Tiny() float64 { return formats[d].tiny }

// Holds reports whether x is within d's range, and whole if d needs that.
func (d DType) Holds(x float64) bool {
	lowest, highest := d.Range()
	return x >= lowest && x <= highest && (!d.IsInteger() || x == math.Trunc(x))
}

// Encode rounds values into dst. A quantized type cannot.
func (d DType) Encode(dst []byte, values []float64) { formats[d].encode(dst, values) }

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

type number interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float32 | ~float64
}

func decodeAs[T number](dst []float64, src []byte) {
	for i, x := range As[T](src)[:len(dst)] {
		dst[i] = float64(x)
	}
}

func encodeAs[T number](dst []byte, src []float64) {
	values := As[T](dst)
	for i, x := range src {
		values[i] = T(x)
	}
}

func encode16(narrow func(float32) uint16) func([]byte, []float64) {
	return func(dst []byte, src []float64) {
		halves := As[uint16](dst)
		for i, x := range src {
			halves[i] = narrow(float32(x))
		}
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
