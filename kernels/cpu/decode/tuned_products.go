package decode

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// stream is rows of weights, and where their products go.
type stream struct {
	y    []float32
	rows []byte
}

// multiplyStreams multiplies x by two streams of equally many rows.
func (r *routines) multiplyStreams(a, b stream, dtype tensor.DType, inputs int, x activations, prefetch int) {
	count, whole := len(a.y), inputs/stretchLen
	rowBytes, routine := len(a.rows)/count, r.multiplyQ40
	if dtype == tensor.Q4K {
		routine = r.multiplyQ4K
	}
	if whole > 0 {
		routine(&a.y[0], &b.y[0], &a.rows[0], &b.rows[0], (*byte)(unsafe.Pointer(&x[0])), whole, rowBytes, count, prefetch)
	} else {
		clear(a.y)
		clear(b.y)
	}
	if inputs == whole*stretchLen {
		return
	}
	// Only Q4_0 rows can end within a stretch.
	for _, s := range [...]stream{a, b} {
		for i := range s.y {
			s.y[i] += x[whole].dotQ40(tensor.As[tensor.BlockQ40](s.rows[i*rowBytes:][:rowBytes])[whole*stretchGroups:])
		}
	}
}

// products is the scratch of the steps that multiply by weights.
type products struct {
	shares    shares
	foresight foresight
	blocks    []tensor.BlockQ80
	// input feeds a projection, or gate and up; gated feeds down.
	input, gated activations
	groups       []gatedGroup
}

// gatedGroup is the group of gate and up values that one thread is working on.
type gatedGroup struct {
	gate, up [groupLen]float32
	block    [1]tensor.BlockQ80
	_        cpu.CacheLinePad
}

func (t *Tuned) initProducts() {
	inputs := max(t.Hidden, t.QWidth())
	t.products = products{
		shares: newShares(t.threads), blocks: make([]tensor.BlockQ80, inputs/groupLen),
		foresight: foresight{after: map[sweep]func(int) bool{}, progress: make([]progress, t.threads.Threads())},
		input:     newActivations(inputs), gated: newActivations(t.Intermediate), groups: make([]gatedGroup, t.threads.Threads()),
	}
}

// multiply sets y to weights·x, with the two halves of the matrix as its streams.
func (t *Tuned) multiply(y []float32, weights gpu.Address, inputs int, x activations) {
	rows, dtype, half := t.bytes(weights), weights.Tensor.DType, len(y)/2
	rowBytes := dtype.Bytes(inputs)
	items := min(half, round.Pieces(2*half*rowBytes, t.sizes.ItemKiB<<10))
	t.sweepOver(rows[:half*rowBytes], rows[half*rowBytes:], items, func(_, item int) {
		first, end := half*item/items, half*(item+1)/items
		from := func(row int) stream {
			return stream{y[row+first : row+end], rows[(row+first)*rowBytes : (row+end)*rowBytes]}
		}
		t.multiplyStreams(from(0), from(half), dtype, inputs, x, t.sizes.Prefetch)
	})
}

// Project implements gpu.DecodeSteps.
func (t *Tuned) Project(y, x, weights gpu.Address, outputs, inputs int) {
	p := &t.products
	p.input.arrange(0, t.quantizeInto(p.blocks, t.floats(x, inputs)))
	t.multiply(t.floats(y, outputs), weights, inputs, p.input)
}

// FFN implements gpu.DecodeSteps. Gate and up are the two streams, so a thread can gate
// and quantize its own results, and the threads meet only once before down.
func (t *Tuned) FFN(y, quantized, gate, up, down gpu.Address) {
	p, gateRows, upRows, groupBytes := &t.products, t.bytes(gate), t.bytes(up), tensor.Q40.Bytes(groupLen*t.Hidden)
	p.input.arrange(0, t.blocks(quantized, t.Hidden))
	groups := t.Intermediate / groupLen
	t.sweepOver(gateRows[:groups*groupBytes], upRows, groups, func(thread, group int) {
		g, at := &p.groups[thread], group*groupBytes
		gate, up := stream{g.gate[:], gateRows[at:][:groupBytes]}, stream{g.up[:], upRows[at:][:groupBytes]}
		t.multiplyStreams(gate, up, tensor.Q40, t.Hidden, p.input, t.sizes.Prefetch)
		t.geglu(&g.gate[0], &g.up[0], groupLen)
		p.gated.arrange(group, t.quantizeInto(g.block[:], g.gate[:]))
	})
	t.multiply(t.floats(y, t.Hidden), down, t.Intermediate, p.gated)
}
