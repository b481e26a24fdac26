package metal

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
)

// launch is one kernel over a line of threadgroups, as planned before any memory exists.
type launch struct {
	entry
	arguments []byte
	// operands are in the order of the kernel's parameters.
	operands        []gpu.Address
	groups, threads int
	// seconds is a pessimistic estimate, made by pace.seconds.
	seconds float64
	// ownEncoder starts a new encoder for the launch.
	ownEncoder bool
	// declared is set for a launch of a Program, which gives the arguments and the grid, and cannot be cut.
	declared *backend.Launch
	// vendor is set for a product by MPS, which has no entry and cannot be cut.
	vendor *mtl.ProductShape
}

// bytesOf is the memory of a value with no padding, whose twin is declared in msl/.
func bytesOf[T any](value T) []byte {
	return slices.Clone(unsafe.Slice((*byte)(unsafe.Pointer(&value)), unsafe.Sizeof(value)))
}

// requireCountable refuses a count that a kernel could not hold in 32 bits.
func requireCountable(count int, what string) error {
	if count > math.MaxInt32 {
		return backend.Unsupported("%d %s is past the Metal kernels' limit of %d", count, what, math.MaxInt32)
	}
	return nil
}

// pace is a rate, in FLOP/s, well under what a kind of kernel should reach on the
// smallest Apple GPU. It only decides where work is cut, and is never reported.
type pace float64

const (
	scalarPace pace = 20e9
	tunedPace  pace = 400e9
	peakPace   pace = 1000e9

	slowestBytesPerSecond = 25e9
	launchSeconds         = 10e-6
	encoderSeconds        = 50e-6
)

func (p pace) seconds(flops, bytes float64) float64 {
	return launchSeconds + max(flops/float64(p), bytes/slowestBytesPerSecond)
}

// binding is a place in a buffer, or bytes that are copied, or nothing.
type binding struct {
	buffer *mtl.Buffer
	offset int
	bytes  []byte
}

// dispatch is some of a launch's threadgroups, ready to encode.
type dispatch struct {
	launch
	// Either is set. The dispatch owns its product.
	pipeline *mtl.Pipeline
	product  *mtl.Product
	// bindings are by buffer index.
	bindings    []binding
	grid, block [3]int
	sharedBytes int
	firstGroup  uint32
}

// mostGroups keeps the threads of a dispatch countable in 32 bits.
const mostGroups = 1 << 22

// cut shares out l's threadgroups among dispatches of at most so many seconds, or of one threadgroup each.
func (l launch) cut(longest float64) (dispatches []dispatch) {
	fitting := int(min(mostGroups, max(1, float64(l.groups)*longest/l.seconds)))
	each := round.Pieces(l.groups, round.Pieces(l.groups, fitting))
	for first := 0; first < l.groups; first += each {
		piece := dispatch{launch: l, firstGroup: uint32(first)}
		piece.groups = min(each, l.groups-first)
		piece.grid, piece.block = [3]int{piece.groups, 1, 1}, [3]int{l.threads, 1, 1}
		piece.seconds *= float64(piece.groups) / float64(l.groups)
		dispatches = append(dispatches, piece)
	}
	return dispatches
}

// prepare compiles l, and cuts it into dispatches that each fit a command buffer.
func (d *device) prepare(l launch, operands []binding) ([]dispatch, error) {
	if l.vendor != nil {
		return d.prepareVendor(l, operands)
	}
	pipeline, err := d.compiled.pipeline(l.entry, l.declared)
	if err != nil {
		return nil, err
	}
	if l.threads > 0 && (l.threads > pipeline.MaxThreads || pipeline.SIMDWidth != simdWidth) {
		return nil, backend.Unsupported("%s needs %d threads in SIMD groups of %d, and this GPU gives it %d in groups of %d",
			l.name, l.threads, simdWidth, pipeline.MaxThreads, pipeline.SIMDWidth)
	}
	if l.declared != nil {
		bound, err := d.bind(l, pipeline, operands)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", l.declared.Entry, err)
		}
		return []dispatch{bound}, nil
	}
	dispatches := l.cut(d.longestCommands)
	for i, piece := range dispatches {
		// msl/common.h describes this order.
		dispatches[i].bindings = append([]binding{{bytes: l.arguments}, {bytes: bytesOf(piece.firstGroup)}}, operands...)
		dispatches[i].pipeline = pipeline
	}
	return dispatches, nil
}

func (d *device) prepareVendor(l launch, operands []binding) ([]dispatch, error) {
	matrix := func(i int) mtl.Matrix { return mtl.Matrix{Buffer: operands[i].buffer, Offset: operands[i].offset} }
	product, err := d.gpu.NewProduct(*l.vendor, matrix(0), matrix(1), matrix(2))
	if err != nil {
		return nil, backend.Unsupported("%w", err)
	}
	return []dispatch{{launch: l, product: product}}, nil
}

func (p *dispatch) encode(e *mtl.Encoder) {
	if p.product != nil {
		e.Multiply(p.product)
		return
	}
	e.SetPipeline(p.pipeline)
	for i, b := range p.bindings {
		if b.bytes != nil {
			e.SetBytes(i, b.bytes)
		} else if b.buffer != nil {
			e.SetBuffer(i, b.buffer, b.offset)
		}
	}
	// The length would hold for the encoder's later dispatches, which may have no room for it.
	if p.sharedBytes > 0 {
		e.SetThreadgroupMemory(0, p.sharedBytes)
		defer e.SetThreadgroupMemory(0, 0)
	}
	e.Dispatch(p.grid, p.block)
}
