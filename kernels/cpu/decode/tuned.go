package decode

import (
	"unsafe"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/pool"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Tuned does each step with one path's routines. Steps over a single vector stay
// on the calling thread: they take less time than waking the pool.
type Tuned struct {
	op.DecodeShape
	memory
	*routines
	threads *pool.Pool
	sizes   Sizes

	normed    []float32
	products  products
	attention attention
}

// Sizes is how the products read their weights.
type Sizes struct {
	// Prefetch is how many bytes ahead of each stream a thread asks for.
	Prefetch int
	// ItemKiB is about how much a thread takes at a time.
	ItemKiB int
}

// UsualSizes covers the latency of memory. An item takes a few microseconds.
var UsualSizes = Sizes{Prefetch: 2048, ItemKiB: 32}

// NewTuned returns the steps, with scratch bytes for what passes between them.
func NewTuned(path isa.Path, threads *pool.Pool, sizes Sizes, shape op.DecodeShape, scratch int) *Tuned {
	return newTuned(paths[path][0], threads, sizes, shape, scratch)
}

func newTuned(r *routines, threads *pool.Pool, sizes Sizes, shape op.DecodeShape, scratch int) *Tuned {
	t := &Tuned{DecodeShape: shape, memory: make(memory, scratch), routines: r, threads: threads, sizes: sizes, normed: make([]float32, shape.Hidden)}
	t.initProducts()
	t.initAttention()
	return t
}

// Path is the code that runs, and its instruction for multiplying bytes if it has a choice of them.
func (t *Tuned) Path() (path isa.Path, dot string) { return t.path, t.dot }

// RMSNorm implements gpu.DecodeSteps.
func (t *Tuned) RMSNorm(y, x, weights gpu.Address) { t.norm(t.floats(y, t.Hidden), x, weights) }

func (t *Tuned) norm(y []float32, x, weights gpu.Address) {
	// y is free until the end, and a local would escape to the heap through the routine.
	squares, values := &y[0], &t.floats(x, t.Hidden)[0]
	t.dotRows(squares, values, values, 1, 1, t.Hidden)
	t.scaleByWeights(&y[0], values, &t.floats(weights, t.Hidden)[0], t.Hidden, normFactor(*squares, t.Hidden))
}

// ResidualAdd implements gpu.DecodeSteps.
func (t *Tuned) ResidualAdd(sum, x, branch gpu.Address) {
	t.add(&t.floats(sum, t.Hidden)[0], &t.floats(x, t.Hidden)[0], &t.floats(branch, t.Hidden)[0], t.Hidden)
}

// ResidualNormQ8 implements gpu.DecodeSteps.
func (t *Tuned) ResidualNormQ8(sum, quantized, x, branch, weights gpu.Address) {
	t.ResidualAdd(sum, x, branch)
	t.norm(t.normed, sum, weights)
	t.quantizeInto(t.blocks(quantized, t.Hidden), t.normed)
}

// quantizeInto returns the blocks that it filled.
func (r *routines) quantizeInto(blocks []tensor.BlockQ80, x []float32) []tensor.BlockQ80 {
	blocks = blocks[:len(x)/groupLen]
	r.quantize((*byte)(unsafe.Pointer(&blocks[0])), &x[0], len(blocks))
	return blocks
}

// Copy implements gpu.DecodeSteps.
func (t *Tuned) Copy(y, x gpu.Address) { copyOnPool(t.threads, t.floats(y, 1), t.floats(x, 1)) }
