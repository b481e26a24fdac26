package decode

import (
	"math"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// chunkLen is the most positions of the KV cache that one call attends to. The generator has it too.
const chunkLen = 128

// vectorLen divides the n of every routine.
const vectorLen = 8

// multiply sets count elements of y0 and y1 to the products of x with the first stretches of rows0 and
// rows1. Two streams keep more cache misses in flight than one, and give a core two chains to overlap.
// The assembly prefetches so many bytes ahead of each.
type multiply func(y0, y1 *float32, rows0, rows1, x *byte, stretches, rowBytes, count, prefetch int)

// routines is the inner loops of one path. Counts are at least 1.
type routines struct {
	path isa.Path
	// dot names the instruction that multiplies bytes, where a path has a choice.
	dot string

	multiplyQ40, multiplyQ4K multiply
	quantize                 func(blocks *byte, x *float32, count int)

	// prefetch never faults.
	prefetch func(first uintptr, bytes int)

	add func(sum, a, b *float32, n int)
	// scaleByWeights sets y to x·factor·(1 + weights).
	scaleByWeights func(y, x, weights *float32, n int, factor float32)
	// geglu sets gate to gelu(gate)·up.
	geglu func(gate, up *float32, n int)
	// exponentiate sets x to exp(x·factor + addend), which is at most 1.
	exponentiate func(x *float32, n int, factor, addend float32)
	// dotRows sets scores [heads][chunkLen] to the products of queries [heads][n] and keys [rows][n].
	dotRows func(scores, queries, keys *float32, heads, rows, n int)
	// addRows adds weights [heads][chunkLen] times values [rows][n] to each head's n sums.
	addRows func(sums, weights, values *float32, heads, rows, n, sumsApart int)
}

// paths has the routines that this CPU can run on each path, the best first.
var paths = map[isa.Path][]*routines{isa.Portable: {portable}}

var portable = &routines{
	path: isa.Portable,
	multiplyQ40: multiplyPortable(func(x *stretch, weights []byte) float32 {
		return x.dotQ40(tensor.As[tensor.BlockQ40](weights))
	}),
	multiplyQ4K: multiplyPortable(func(x *stretch, weights []byte) float32 {
		return x.dotQ4K(&tensor.As[tensor.BlockQ4K](weights)[0])
	}),
	prefetch: func(uintptr, int) {},
	quantize: quantizePortable, add: addPortable, scaleByWeights: scaleByWeightsPortable, geglu: gegluPortable,
	exponentiate: exponentiatePortable, dotRows: dotRowsPortable, addRows: addRowsPortable,
}

func multiplyPortable(dot func(x *stretch, weights []byte) float32) multiply {
	const stretchBytes = tensor.Q4KBytes
	return func(y0, y1 *float32, rows0, rows1, x *byte, stretches, rowBytes, count, _ int) {
		activations := unsafe.Slice((*stretch)(unsafe.Pointer(x)), stretches)
		stream := func(y []float32, rows []byte) {
			for row := range y {
				var sum float32
				for i := range activations {
					sum += dot(&activations[i], rows[row*rowBytes+i*stretchBytes:][:stretchBytes])
				}
				y[row] = sum
			}
		}
		stream(unsafe.Slice(y0, count), unsafe.Slice(rows0, count*rowBytes))
		stream(unsafe.Slice(y1, count), unsafe.Slice(rows1, count*rowBytes))
	}
}

func quantizePortable(blocks *byte, x *float32, count int) {
	quantizeBlocks(unsafe.Slice((*tensor.BlockQ80)(unsafe.Pointer(blocks)), count), unsafe.Slice(x, count*groupLen))
}

func addPortable(sum, a, b *float32, n int) {
	addVectors(unsafe.Slice(sum, n), unsafe.Slice(a, n), unsafe.Slice(b, n))
}

func scaleByWeightsPortable(y, x, weights *float32, n int, factor float32) {
	scaleByWeights(unsafe.Slice(y, n), unsafe.Slice(x, n), unsafe.Slice(weights, n), factor)
}

func gegluPortable(gate, up *float32, n int) { geglu(unsafe.Slice(gate, n), unsafe.Slice(up, n)) }

func exponentiatePortable(x *float32, n int, factor, addend float32) {
	values := unsafe.Slice(x, n)
	for i, value := range values {
		values[i] = float32(math.Exp(float64(value)*float64(factor) + float64(addend)))
	}
}

func dotRowsPortable(scores, queries, keys *float32, heads, rows, n int) {
	s, q, k := unsafe.Slice(scores, (heads-1)*chunkLen+rows), unsafe.Slice(queries, heads*n), unsafe.Slice(keys, rows*n)
	for row := range rows {
		for head := range heads {
			s[head*chunkLen+row] = dot(q[head*n:][:n], k[row*n:])
		}
	}
}

func addRowsPortable(sums, weights, values *float32, heads, rows, n, sumsApart int) {
	s, w, v := unsafe.Slice(sums, (heads-1)*sumsApart+n), unsafe.Slice(weights, (heads-1)*chunkLen+rows), unsafe.Slice(values, rows*n)
	for row := range rows {
		for head := range heads {
			addScaled(s[head*sumsApart:][:n], w[head*chunkLen+row], v[row*n:])
		}
	}
}
