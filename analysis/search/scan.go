package search

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

const (
	// scanLimit is how many combinations in a row may be refused before a scan gives up. With one allowed in a
	// million, that happens once in 22,000 spaces.
	scanLimit = 10_000_000
	// A scan fills the pool with poolSize points, or with sparsePoolSize once it has looked at sparseScan combinations.
	poolSize       = 1 << 15
	sparsePoolSize = 64
	sparseScan     = 1 << 20
)

// scan goes through the combinations of some axes in a shuffled order that is always the same, and keeps the allowed ones.
type scan struct {
	space *Space
	axes  []int
	// size is the number of combinations.
	size, estimate float64
	looked, missed uint64
	found          []point
	current        point
	random         *rand.Rand
}

func newScan(space *Space, axes []int) *scan {
	s := &scan{space: space, axes: axes, size: 1, current: make(point, len(space.axes)), random: rand.New(rand.NewPCG(1, 1))}
	for _, i := range axes {
		s.size *= float64(len(space.axes[i].Values))
	}
	return s
}

func (s *scan) finished() bool { return float64(s.looked) >= s.size }

func (s *scan) fillPool() []point {
	for !s.finished() && s.looked < scanLimit && len(s.found) < poolSize && (s.looked < sparseScan || len(s.found) < sparsePoolSize) {
		s.step()
	}
	s.estimate = s.size * float64(len(s.found)) / float64(s.looked)
	return slices.Clip(s.found)
}

// at returns the nth allowed point, or nil.
func (s *scan) at(n int) point {
	for len(s.found) <= n {
		if s.finished() || s.missed >= scanLimit {
			return nil
		}
		s.step()
	}
	return s.found[n]
}

func (s *scan) step() {
	if s.size < math.Exp2(53) {
		number := shuffled(s.looked, uint64(s.size))
		for _, i := range s.axes {
			values := uint64(len(s.space.axes[i].Values))
			s.current[i], number = int(number%values), number/values
		}
	} else {
		// Too many to number, and so too many for a draw to repeat.
		for _, i := range s.axes {
			s.current[i] = s.random.IntN(len(s.space.axes[i].Values))
		}
	}
	s.looked++
	s.missed++
	if s.space.holds(s.current) {
		s.found, s.missed = append(s.found, slices.Clone(s.current)), 0
	}
}

// shuffled permutes the numbers below size: it repeats a permutation of the next power of two until it lands among them.
func shuffled(number, size uint64) uint64 {
	width := bits.Len64(size - 1)
	mask := uint64(1)<<width - 1
	for {
		for range 3 {
			number = (number*0x9e3779b97f4a7c15 + 0x632be59bd9b4e019) & mask
			number ^= number >> (width/2 + 1)
		}
		if number < size {
			return number
		}
	}
}
