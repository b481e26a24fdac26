package tensor

import (
	"encoding/binary"
	"math"
)

// Random blocks are random bytes under sensible scales, which is far quicker
// than quantizing random floats and reaches every bit of the format.

// The root mean square of a block of random bytes whose Scale is 1.
const (
	unitDeviationQ40 = 4.637
	unitDeviationQ80 = 73.5
	unitDeviationQ4K = 260
)

// meanNibble times Scale is the MinScale at which a Q4_K block has a mean of zero.
const meanNibble = 7.5

// scaleChoices are f16 scales from half to one and a half times a typical one, so
// that a kernel which takes a neighbour's scale is far out.
type scaleChoices [64]uint16

func newScaleChoices(typical float32) (choices scaleChoices) {
	const spreadRMS = 1.041
	for i := range choices {
		choices[i] = FloatToHalf(typical / spreadRMS * (0.5 + (float32(i)+0.5)/float32(len(choices))))
	}
	return choices
}

func (c *scaleChoices) pick(bits uint16) uint16 { return c[int(bits)%len(c)] }

func (r *Random) fill(dst []byte) {
	for ; len(dst) >= 8; dst = dst[8:] {
		binary.LittleEndian.PutUint64(dst, r.Uint64())
	}
	for i := range dst {
		dst[i] = byte(r.Uint64())
	}
}

func randomizeQ40(dst []byte, rng *Random, deviation float32) {
	const signBit = 0x8000
	rng.fill(dst)
	choices, blocks := newScaleChoices(deviation/unitDeviationQ40), As[BlockQ40](dst)
	for i := range blocks {
		// q − 8 has a mean of −½, which scales of both signs cancel.
		blocks[i].Scale = choices.pick(blocks[i].Scale) | blocks[i].Scale&signBit
	}
}

func randomizeQ80(dst []byte, rng *Random, deviation float32) {
	rng.fill(dst)
	choices, blocks := newScaleChoices(deviation/unitDeviationQ80), As[BlockQ80](dst)
	for i := range blocks {
		blocks[i].Scale = choices.pick(blocks[i].Scale)
		for j, q := range &blocks[i].Quants {
			if q == math.MinInt8 {
				blocks[i].Quants[j] = 0
			}
		}
	}
}

func randomizeQ4K(dst []byte, rng *Random, deviation float32) {
	rng.fill(dst)
	typical := deviation / unitDeviationQ4K
	scales, minScales, blocks := newScaleChoices(typical), newScaleChoices(meanNibble*typical), As[BlockQ4K](dst)
	for i := range blocks {
		// MinScale follows Scale loosely: the mean stays near zero, and neither gives the other away.
		const looseBits = 15
		choice := blocks[i].Scale
		blocks[i].Scale, blocks[i].MinScale = scales.pick(choice), minScales.pick(choice^blocks[i].MinScale&looseBits)
	}
}
