package tensor

import (
	"math"
	"math/rand/v2"
	"sync"
)

// Random is a seeded generator that is fast enough for gigabytes of input.
type Random struct{ rand.PCG }

// NewRandom returns the generator for one stream of a seed.
func NewRandom(seed int64, stream uint64) *Random {
	// PCG states that differ in a few low bits start out alike, so scramble them first.
	mixer := rand.NewPCG(uint64(seed), stream*0x9e3779b97f4a7c15)
	return &Random{*rand.NewPCG(mixer.Uint64(), mixer.Uint64())}
}

// normalQuantiles turns 16 random bits into a normal value with one load.
var normalQuantiles = sync.OnceValue(func() *[1 << 16]float32 {
	var table [1 << 16]float32
	for i := range table {
		table[i] = float32(math.Sqrt2 * math.Erfinv((2*float64(i)+1)/float64(len(table))-1))
	}
	return &table
})

// Normals fills dst with normal values of mean 0.
func (r *Random) Normals(dst []float32, deviation float32) {
	table := normalQuantiles()
	for ; len(dst) >= 4; dst = dst[4:] {
		bits := r.Uint64()
		dst[0] = deviation * table[uint16(bits)]
		dst[1] = deviation * table[uint16(bits>>16)]
		dst[2] = deviation * table[uint16(bits>>32)]
		dst[3] = deviation * table[uint16(bits>>48)]
	}
	for i := range dst {
		dst[i] = deviation * table[uint16(r.Uint64())]
	}
}
