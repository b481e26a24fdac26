package decode

import (
	"encoding/binary"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// A stretch is 8 groups of 32 elements: one Q4_K block of weights, or eight of Q4_0.
const (
	groupLen      = tensor.Q80Len
	stretchGroups = tensor.Q4KGroups
	stretchLen    = stretchGroups * groupLen
	halfLen       = groupLen / 2
)

// stretch is Q8_0 activations, laid out for the products. That is done once, and serves thousands of rows.
type stretch struct {
	// quants is indexed by group%4, the half of the group, and group/4.
	quants [stretchGroups / 2][2][2][halfLen]int8
	scales [stretchGroups]float32
	// totals is the sum of each group's values, which a weight's offset multiplies.
	totals [stretchGroups]float32
}

func (s *stretch) half(group, half int) *[halfLen]int8 { return &s.quants[group%4][half][group/4] }

type activations []stretch

func newActivations(n int) activations { return make(activations, round.Pieces(n, stretchLen)) }

// arrange stores blocks as the groups from first on.
func (a activations) arrange(first int, blocks []tensor.BlockQ80) {
	for i := range blocks {
		block, index := &blocks[i], uint(first+i)
		s, group := &a[index/stretchGroups], int(index%stretchGroups)
		low, high := [halfLen]int8(block.Quants[:]), [halfLen]int8(block.Quants[halfLen:])
		*s.half(group, 0), *s.half(group, 1) = low, high
		scale := tensor.HalfToFloat(block.Scale)
		s.scales[group], s.totals[group] = scale, scale*float32(sumQuants(&block.Quants))
	}
}

// sumQuants adds eight bytes at a time, each raised by 128 so that none is negative.
func sumQuants(quants *[groupLen]int8) int {
	const raise, evenBytes, allLanes = 0x8080808080808080, 0x00ff00ff00ff00ff, 0x0001000100010001
	var lanes uint64
	for bytes := (*[groupLen]byte)(unsafe.Pointer(quants))[:]; len(bytes) >= 8; bytes = bytes[8:] {
		word := binary.LittleEndian.Uint64(bytes) ^ raise
		lanes += word&evenBytes + word>>8&evenBytes
	}
	return int(lanes*allLanes>>48) - 128*groupLen
}

// dotNibbles is Σ nibble·activation over one half of a group, taking the nibble at shift from each byte.
func (s *stretch) dotNibbles(group, half int, packed []byte, shift int) float32 {
	var sum int32
	for i, q := range s.half(group, half) {
		sum += int32(q) * int32(packed[i]>>(shift&4)&15)
	}
	return s.scales[group] * float32(sum)
}

// dotQ40 multiplies by up to a stretch of blocks.
func (s *stretch) dotQ40(blocks []tensor.BlockQ40) (sum float32) {
	for group := range blocks {
		block := &blocks[group]
		dot := s.dotNibbles(group, 0, block.Quants[:], 0) + s.dotNibbles(group, 1, block.Quants[:], 4)
		sum += tensor.HalfToFloat(block.Scale) * (dot - 8*s.totals[group])
	}
	return sum
}

func (s *stretch) dotQ4K(block *tensor.BlockQ4K) float32 {
	var dots, offsets float32
	scales, mins := block.Groups()
	for group := range stretchGroups {
		packed, shift := block.Quants[group/2*groupLen:], group%2*4
		dots += float32(scales[group]) * (s.dotNibbles(group, 0, packed, shift) + s.dotNibbles(group, 1, packed[halfLen:], shift))
		offsets += float32(mins[group]) * s.totals[group]
	}
	return tensor.HalfToFloat(block.Scale)*dots - tensor.HalfToFloat(block.MinScale)*offsets
}
