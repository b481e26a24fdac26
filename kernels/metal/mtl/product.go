package mtl

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/objc"
)

// ProductShape is that of C[M, N] = A[M, K]·B[N, K]ᵀ, in f32 or f16.
type ProductShape struct {
	M, N, K int
	Half    bool
}

// Matrix is where a dense row-major matrix starts.
type Matrix struct {
	Buffer *Buffer
	Offset int
}

// Product is a matrix product of Metal Performance Shaders, with its operands.
type Product struct {
	device          *Device
	kernel, c, a, b objc.ID
}

// NewProduct loads MPS, which nothing else needs.
func (d *Device) NewProduct(s ProductShape, c, a, b Matrix) (*Product, error) {
	var (
		supports   func(objc.ID) bool
		initKernel func(_ objc.ID, _ objc.Selector, device objc.ID, transposeLeft, transposeRight bool, rows, columns, interior uint64, alpha, beta float64) objc.ID
	)
	rt, err := objc.Load(d.standIn, "MetalPerformanceShaders")
	if err == nil {
		err = rt.Bind(&supports, "MPSSupportsMTLDevice")
	}
	if err != nil {
		return nil, fmt.Errorf("loading Metal Performance Shaders: %w", err)
	}
	rt.BindSend(&initKernel)
	defer rt.Pool()()
	if !supports(d.device) {
		return nil, errors.New("this GPU has no Metal Performance Shaders")
	}

	// An MPSDataType is this bit, and the number of bits.
	const floatBit = 0x10000000
	bytes := 4
	if s.Half {
		bytes = 2
	}
	matrix := func(m Matrix, rows, columns int) objc.ID {
		descriptor := rt.Send(rt.Class("MPSMatrixDescriptor"), "matrixDescriptorWithRows:columns:rowBytes:dataType:",
			uintptr(rows), uintptr(columns), uintptr(columns*bytes), uintptr(floatBit|8*bytes))
		return rt.Send(rt.Send(rt.Class("MPSMatrix"), "alloc"), "initWithBuffer:offset:descriptor:", uintptr(m.Buffer.id), uintptr(m.Offset), uintptr(descriptor))
	}
	p := &Product{device: d, c: matrix(c, s.M, s.N), a: matrix(a, s.M, s.K), b: matrix(b, s.N, s.K)}
	p.kernel = initKernel(rt.Send(rt.Class("MPSMatrixMultiplication"), "alloc"),
		rt.Selector("initWithDevice:transposeLeft:transposeRight:resultRows:resultColumns:interiorColumns:alpha:beta:"),
		d.device, false, true, uint64(s.M), uint64(s.N), uint64(s.K), 1, 0)
	if slices.Contains([]objc.ID{p.kernel, p.c, p.a, p.b}, 0) {
		p.Release()
		return nil, errors.New("the product was refused by Metal Performance Shaders")
	}
	return p, nil
}

// Multiply runs the product, in an encoder of its own.
func (e *Encoder) Multiply(p *Product) {
	e.Restart()
	e.device.objc.Send(p.kernel, "encodeToCommandBuffer:leftMatrix:rightMatrix:resultMatrix:", uintptr(e.commands), uintptr(p.a), uintptr(p.b), uintptr(p.c))
}

// Release lets go of the product.
func (p *Product) Release() {
	for _, object := range []*objc.ID{&p.kernel, &p.c, &p.a, &p.b} {
		p.device.release(object)
	}
}
