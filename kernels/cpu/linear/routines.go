package linear

import (
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// The generator has the same constants.
const (
	// dotRowsMost is the most rows of A that a skinny product multiplies in one call.
	dotRowsMost = 6
	// tileRows is the same for a blocked product.
	tileRows = 6
	// lineLen is the f32 in a cache line: the step of a skinny product along k.
	lineLen = 16
	// mostDepth is the most of k that a blocked product packs at a time.
	mostDepth = 512
	// panelStride puts the rows of a panel in different sets of the cache.
	panelStride = mostDepth + lineLen
)

// routines is the inner loops of one path. In all of them n and k are the row lengths of C and B.
type routines struct {
	f32, f16, bf16 typed
	// streams[m−1] is the number that dotRows[m−1] reads.
	streams [dotRowsMost]int

	// multiplyPanel sets tiles of C, each tileRows × tileWidth, to a·b, or adds that unless accumulate is 0.
	// a is [tileRows][panelStride], and b is [tiles][depth][tileWidth]. The assembly also works through a lookahead.
	multiplyPanel    func(c, a, b *float32, n, depth, tiles, accumulate int, ahead *uintptr)
	tileWidth, lanes int
}

// typed is the routines that read or write the matrices as they are stored.
type typed struct {
	// dotRows[m−1] multiplies m rows of A, packed by packLines, by several streams of count rows
	// of B. The streams start apart rows from each other, as do their columns of C. k is at least lineLen.
	dotRows [dotRowsMost]dotRows
	// packTile transposes tileWidth rows of B into [depth][tileWidth]. It reads and
	// writes as if depth were rounded up to a multiple of lanes.
	packTile func(packed *float32, b *byte, k, depth int)
	// widen and narrow convert a multiple of lanes.
	widen  func(dst *float32, src *byte, n int)
	narrow func(dst *byte, src *float32, n int)
}

type dotRows func(c, a *float32, b *byte, n, k, count, apart int)

func (r *routines) of(dtype tensor.DType) *typed {
	switch dtype {
	case tensor.F16:
		return &r.f16
	case tensor.BF16:
		return &r.bf16
	default:
		return &r.f32
	}
}

var paths = map[isa.Path]*routines{isa.Portable: portable}

const portableTileWidth = 4

func same(x float32) float32 { return x }

var portable = &routines{
	f32:           typedPortable(same, same),
	f16:           typedPortable(tensor.HalfToFloat, tensor.FloatToHalf),
	bf16:          typedPortable(tensor.BF16ToFloat, tensor.FloatToBF16),
	streams:       [dotRowsMost]int{1, 1, 1, 1, 1, 1},
	multiplyPanel: multiplyPanelPortable, tileWidth: portableTileWidth, lanes: 1,
}

func typedPortable[T any](widen func(T) float32, narrow func(float32) T) typed {
	elements := func(first *byte, n int) []T { return unsafe.Slice((*T)(unsafe.Pointer(first)), n) }
	t := typed{
		packTile: func(packed *float32, b *byte, k, depth int) {
			to, from := unsafe.Slice(packed, depth*portableTileWidth), elements(b, (portableTileWidth-1)*k+depth)
			for j := range portableTileWidth {
				for d, w := range from[j*k:][:depth] {
					to[d*portableTileWidth+j] = widen(w)
				}
			}
		},
		widen: func(dst *float32, src *byte, n int) {
			to := unsafe.Slice(dst, n)
			for i, x := range elements(src, n) {
				to[i] = widen(x)
			}
		},
		narrow: func(dst *byte, src *float32, n int) {
			to := elements(dst, n)
			for i, x := range unsafe.Slice(src, n) {
				to[i] = narrow(x)
			}
		},
	}
	for i := range t.dotRows {
		t.dotRows[i] = func(c, a *float32, b *byte, n, k, count, _ int) {
			results, lines := unsafe.Slice(c, i*n+count), unsafe.Slice((*line)(unsafe.Pointer(a)), (i+1)*round.Pieces(k, lineLen))
			for j := range count {
				sums := dotLines(lines, i+1, elements(b, count*k)[j*k:][:k], widen)
				for row, sum := range sums[:i+1] {
					results[row*n+j] = sum
				}
			}
		}
	}
	return t
}

// dotLines multiplies m packed rows by one row of weights.
func dotLines[T any](lines []line, m int, weights []T, widen func(T) float32) (sums [dotRowsMost]float32) {
	floats, isF32 := any(weights).([]float32)
	var widened line
	for l := range len(lines) / m {
		w, first := &widened, min(l*lineLen, len(weights)-lineLen)
		if isF32 {
			w = (*line)(floats[first:])
		} else {
			for d, x := range weights[first:][:lineLen] {
				w[d] = widen(x)
			}
		}
		for i := range m {
			var s0, s1, s2, s3 float32
			for d, x := 0, &lines[l*m+i]; d < lineLen; d += 4 {
				s0, s1, s2, s3 = s0+x[d]*w[d], s1+x[d+1]*w[d+1], s2+x[d+2]*w[d+2], s3+x[d+3]*w[d+3]
			}
			sums[i] += s0 + s1 + s2 + s3
		}
	}
	return sums
}

func multiplyPanelPortable(c, a, b *float32, n, depth, tiles, accumulate int, _ *uintptr) {
	results, panel := unsafe.Slice(c, (tileRows-1)*n+tiles*portableTileWidth), unsafe.Slice(a, tileRows*panelStride)
	weights := unsafe.Slice((*[portableTileWidth]float32)(unsafe.Pointer(b)), tiles*depth)
	for tile := range tiles {
		columns := weights[tile*depth:][:depth]
		for i := range tileRows {
			var s0, s1, s2, s3 float32
			for d, x := range panel[i*panelStride:][:depth] {
				w := &columns[d]
				s0, s1, s2, s3 = s0+x*w[0], s1+x*w[1], s2+x*w[2], s3+x*w[3]
			}
			out := (*[portableTileWidth]float32)(results[i*n+tile*portableTileWidth:])
			if accumulate != 0 {
				s0, s1, s2, s3 = s0+out[0], s1+out[1], s2+out[2], s3+out[3]
			}
			*out = [portableTileWidth]float32{s0, s1, s2, s3}
		}
	}
}
