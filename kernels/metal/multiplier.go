package metal

import (
	"errors"
	"fmt"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

var _ backend.Multiplier = (*device)(nil)

type weights struct {
	owner  *device
	buffer *mtl.Buffer
	n, k   int
}

func (w *weights) Close() error {
	w.owner = nil
	w.buffer.Release()
	return nil
}

// Upload implements backend.Multiplier. It also compiles, so that no Multiply has to.
func (d *device) Upload(values []float32, n, k int) (backend.Weights, error) {
	if n < 1 || k < 1 || len(values)/k != n || len(values)%k != 0 {
		return nil, fmt.Errorf("%d weights are not a matrix of %d×%d", len(values), n, k)
	}
	for _, m := range productRows {
		l, err := tunedProduct(m, n, k)
		if err == nil {
			_, err = d.compiled.pipeline(l.entry, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	buffer, err := d.newBuffer(tensor.F32.Bytes(len(values)), "the weight matrix")
	if err != nil {
		return nil, err
	}
	copy(tensor.As[float32](buffer.Bytes), values)
	return &weights{d, buffer, n, k}, nil
}

func tunedProduct(m, n, k int) (launch, error) {
	l, _, err := productLaunch(op.MatMulShape{M: m, N: n, K: k}, tensor.F32, backend.Tuned, new(sizes))
	return l, err
}

func (d *device) newBuffer(size int, what string) (*mtl.Buffer, error) {
	if err := d.requireBuffer(size, what); err != nil {
		return nil, err
	}
	buffer, err := d.gpu.NewBuffer(size)
	if err != nil {
		return nil, backend.Transient("%w", err)
	}
	return buffer, nil
}

// stagedProduct is a product with places for its A and C in the staging buffer.
type stagedProduct struct {
	launch  launch
	weights *weights
	a, c    gpu.Address
}

// Multiply implements backend.Multiplier. The caller's slices may be Go memory, which is not
// whole pages, so activations and results are copied through a buffer that is kept between calls.
func (d *device) Multiply(products []backend.Product) error {
	var layout gpu.Scratch
	staged := make([]stagedProduct, len(products))
	for i, p := range products {
		var err error
		if staged[i], err = d.stage(p, &layout); err != nil {
			return err
		}
	}
	if err := d.growStaging(layout.Size()); err != nil {
		return err
	}
	floatsAt := func(address gpu.Address) []float32 { return tensor.As[float32](d.staging.Bytes[address.Offset:]) }

	var all []dispatch
	for i, s := range staged {
		copy(floatsAt(s.a), products[i].A)
		// The last call's results lie here, and must not pass for this one's.
		poison(d.staging.Bytes[s.c.Offset:][:tensor.F32.Bytes(len(products[i].C))])
		dispatches, err := d.prepare(s.launch, []binding{{buffer: d.staging, offset: s.c.Offset}, {buffer: d.staging, offset: s.a.Offset}, {buffer: s.weights.buffer}})
		if err != nil {
			return err
		}
		all = append(all, dispatches...)
	}
	if _, err := d.run(all, 1); err != nil {
		return err
	}
	for i, s := range staged {
		copy(products[i].C, floatsAt(s.c))
	}
	return nil
}

func (d *device) stage(p backend.Product, layout *gpu.Scratch) (stagedProduct, error) {
	w, ok := p.Weights.(*weights)
	if !ok || w.owner != d {
		return stagedProduct{}, errors.New("the weights are closed, or were not uploaded to this device")
	}
	if p.M < 1 || len(p.A) != p.M*w.k || len(p.C) != p.M*w.n {
		return stagedProduct{}, fmt.Errorf("%d activations and %d results do not fit %d rows and weights of %d×%d",
			len(p.A), len(p.C), p.M, w.n, w.k)
	}
	l, err := tunedProduct(p.M, w.n, w.k)
	return stagedProduct{l, w, layout.Reserve(tensor.F32, len(p.A)), layout.Reserve(tensor.F32, len(p.C))}, err
}

func (d *device) growStaging(size int) (err error) {
	if size == 0 || d.staging != nil && len(d.staging.Bytes) >= size {
		return nil
	}
	if d.staging != nil {
		d.staging.Release()
	}
	d.staging, err = d.newBuffer(size, "the staging of activations and results")
	return err
}

// MultiplyDetails implements backend.Multiplier.
func (d *device) MultiplyDetails() backend.Details { return d.details(pathSIMD) }
