package tensor

import (
	"encoding/binary"
	"math"
)

// The block formats, bit-compatible with ggml's. Blocks run along a tensor's last axis.
const (
	// Q40 is ggml's Q4_0; see BlockQ40.
	Q40 DType = "q4_0"
	// Q80 is ggml's Q8_0; see BlockQ80.
	Q80 DType = "q8_0"
	// Q4K is ggml's Q4_K; see BlockQ4K.
	Q4K DType = "q4_K"
)

// The elements and bytes in one block of each format.
const (
	Q40Len   = 32
	Q40Bytes = 18
	Q80Len   = 32
	Q80Bytes = 34
	Q4KLen   = 256
	Q4KBytes = 144
	// Q4KGroupLen elements of a Q4_K block share a 6-bit scale and a 6-bit min.
	Q4KGroupLen = 32
	Q4KGroups   = Q4KLen / Q4KGroupLen
)

// BlockQ40 holds 32 values Scale·(q − 8). Byte i has element i in its low nibble and i+16 in its high one.
type BlockQ40 struct {
	// Scale is an f16 of either sign.
	Scale  uint16
	Quants [Q40Len / 2]byte
}

// BlockQ80 holds 32 values Scale·q, with q in [−127, 127].
type BlockQ80 struct {
	// Scale is an f16.
	Scale  uint16
	Quants [Q80Len]int8
}

// BlockQ4K holds 8 groups of 32 values Scale·scales[group]·q − MinScale·mins[group].
// Bytes 32p to 32p+31 of Quants have group 2p in their low nibbles and group 2p+1 in their high ones.
type BlockQ4K struct {
	// Scale and MinScale are f16, and may be subnormal.
	Scale, MinScale uint16
	// Packed is read by Groups.
	Packed [12]byte
	Quants [Q4KLen / 2]byte
}

// Groups unpacks the 6-bit scale and min of each group.
func (b *BlockQ4K) Groups() (scales, mins [Q4KGroups]uint8) {
	for i := range 4 {
		scales[i], mins[i] = b.Packed[i]&63, b.Packed[i+4]&63
		scales[i+4] = b.Packed[i+8]&15 | b.Packed[i]>>6<<4
		mins[i+4] = b.Packed[i+8]>>4 | b.Packed[i+4]>>6<<4
	}
	return scales, mins
}

// Quantize sets b to the nearest it can hold to 32 values, as ggml does.
func (b *BlockQ80) Quantize(values []float32) {
	var largest, inverse float32
	for _, x := range values[:Q80Len] {
		largest = max(largest, x, -x)
	}
	scale := largest / math.MaxInt8
	if scale != 0 {
		inverse = 1 / scale
	}
	b.Scale = FloatToHalf(scale)
	for i := range b.Quants {
		b.Quants[i] = int8(math.Round(float64(values[i] * inverse)))
	}
}

func decodeQ40(dst []float64, src []byte) {
	blocks := As[BlockQ40](src)
	for i := range len(dst) / Q40Len {
		block, values := &blocks[i], (*[Q40Len]float64)(dst[i*Q40Len:])
		scale := float64(HalfToFloat(block.Scale))
		for j, pair := range &block.Quants {
			values[j], values[j+Q40Len/2] = scale*centredNibbles[pair&15], scale*centredNibbles[pair>>4]
		}
	}
}

// centredNibbles spares a reference billions of conversions from integers.
var centredNibbles = [16]float64{-8, -7, -6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7}

func decodeQ80(dst []float64, src []byte) {
	blocks := As[BlockQ80](src)
	for i := range len(dst) / Q80Len {
		scale := float64(HalfToFloat(blocks[i].Scale))
		for j, q := range &blocks[i].Quants {
			dst[i*Q80Len+j] = scale * float64(q)
		}
	}
}

func decodeQ4K(dst []float64, src []byte) {
	blocks := As[BlockQ4K](src)
	for i := range len(dst) / Q4KLen {
		block := &blocks[i]
		scale, minScale := float64(HalfToFloat(block.Scale)), float64(HalfToFloat(block.MinScale))
		scales, mins := block.Groups()
		for group := range Q4KGroups {
			values := (*[Q4KGroupLen]float64)(dst[i*Q4KLen+group*Q4KGroupLen:])
			step := scale * float64(scales[group])
			centre := 8*step - minScale*float64(mins[group])
			for j, pair := range (*[Q4KGroupLen]byte)(block.Quants[group/2*Q4KGroupLen:]) {
				values[j] = centre + step*centredNibbles[pair>>(group&1*4)&15]
			}
		}
	}
}

// firstNonFiniteScale serves a format whose blocks start with the given number of f16 scales.
func firstNonFiniteScale(blockBytes, scales int) func(src []byte) int {
	const exponentBits = 0x7c00
	return func(src []byte) int {
		for block := range len(src) / blockBytes {
			for i := range scales {
				if binary.LittleEndian.Uint16(src[block*blockBytes+2*i:])&exponentBits == exponentBits {
					return block
				}
			}
		}
		return -1
	}
}
