package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

var _ backend.Multiplier = (*device)(nil)

// weights is a matrix in device memory. Its pointer is 0 once it is closed.
type weights struct {
	device  *device
	pointer driver.Pointer
	n, k    int
}

func (d *device) Upload(values []float32, n, k int) (backend.Weights, error) {
	if err := checkProductSides(n, k); err != nil {
		return nil, err
	}
	if len(values) != n*k {
		return nil, fmt.Errorf("weights of %d×%d need %d values, not %d", n, k, n*k, len(values))
	}
	w := &weights{device: d, n: n, k: k}
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), tensor.F32.Bytes(len(values)))
	if int64(len(bytes)) > d.gpu.MemoryBytes {
		return nil, backend.Unsupported("weights of %d×%d are larger than the memory of the %s", n, k, d.gpu.Name)
	}
	err := d.do(func() (err error) {
		if w.pointer, err = d.context.Allocate(len(bytes)); err != nil {
			return err
		}
		return cmp.Or(d.context.Upload(w.pointer, bytes), d.context.Wait())
	})
	if err != nil {
		return nil, cmp.Or(err, w.Close())
	}
	return w, nil
}

func (w *weights) Close() error {
	pointer := w.pointer
	if pointer == 0 {
		return nil
	}
	w.pointer = 0
	return w.device.do(func() error { return w.device.context.Free(pointer) })
}

// staging is the two ends of the copies that move a call's activations and results.
type staging struct {
	host   []byte
	device driver.Pointer
	// path is that of the last product.
	path string
}

func (s *staging) grow(context *driver.Context, bytes int) (err error) {
	if bytes <= len(s.host) {
		return nil
	}
	if err := s.free(context); err != nil {
		return err
	}
	if s.device, err = context.Allocate(bytes); err != nil {
		return err
	}
	s.host, err = context.AllocatePinned(bytes)
	return err
}

func (s *staging) free(context *driver.Context) (err error) {
	if s.device != 0 {
		err = context.Free(s.device)
	}
	if s.host != nil {
		err = cmp.Or(err, context.FreePinned(s.host))
	}
	s.host, s.device = nil, 0
	return err
}

// stagedProduct is a product with the offsets of its A and C in the staging memory.
type stagedProduct struct {
	backend.Product
	shape    op.MatMulShape
	b        driver.Pointer
	aAt, cAt int
}

// stage puts every A before every C, so that one copy each way serves them all.
func (d *device) stage(products []backend.Product) (staged []stagedProduct, end int, err error) {
	// Kernels read A in vectors, and write C a value at a time.
	const alignment = 256
	for _, p := range products {
		w, ok := p.Weights.(*weights)
		if !ok || w.device != d || w.pointer == 0 {
			return nil, 0, errors.New("the weights are closed, or were not uploaded to this GPU")
		}
		if p.M < 1 || p.M > mostProductSide || len(p.A) != p.M*w.k || len(p.C) != p.M*w.n {
			return nil, 0, fmt.Errorf("%d rows by weights of %d×%d do not fit an A of %d values and a C of %d", p.M, w.n, w.k, len(p.A), len(p.C))
		}
		staged = append(staged, stagedProduct{Product: p, shape: op.MatMulShape{M: p.M, N: w.n, K: w.k}, b: w.pointer, aAt: end})
		end += round.Up(tensor.F32.Bytes(len(p.A)), alignment)
	}
	for i := range staged {
		staged[i].cAt = end
		end += tensor.F32.Bytes(len(staged[i].C))
	}
	return staged, end, nil
}

func (d *device) Multiply(products []backend.Product) error {
	staged, end, err := d.stage(products)
	if err != nil || len(staged) == 0 {
		return err
	}
	s, results := &d.staging, staged[0].cAt
	return d.do(func() error {
		if err := s.grow(d.context, end); err != nil {
			return err
		}
		for _, p := range staged {
			copy(tensor.As[float32](s.host[p.aAt:]), p.A)
		}
		if err := d.context.Upload(s.device, s.host[:results]); err != nil {
			return err
		}
		for _, p := range staged {
			if err := d.queueProduct(p); err != nil {
				return err
			}
		}
		if err := d.context.Download(s.host[results:end], s.device.Plus(results)); err != nil {
			return err
		}
		for _, p := range staged {
			copy(p.C, tensor.As[float32](s.host[p.cAt:]))
		}
		return nil
	})
}

func (d *device) queueProduct(p stagedProduct) error {
	kind := planner{d, new(tuning)}.chooseProduct(p.shape, tensor.F32)
	if d.products[kind] == 0 {
		f, err := productLaunch(kind, p.shape).function(d)
		if err != nil {
			return err
		}
		d.products[kind] = f.handle
	}
	arguments, err := driver.NewArguments(d.staging.device.Plus(p.aAt), p.b, d.staging.device.Plus(p.cAt), p.shape.M, p.shape.N, p.shape.K)
	if err != nil {
		return err
	}
	d.staging.path = kind.path()
	return d.context.Launch(d.products[kind], kind.grid(p.shape).Shape(), arguments)
}

func (d *device) MultiplyDetails() backend.Details {
	// The last product names the path, but a batch may have used either kernel, so the bound is the higher.
	details := d.details(pathMMAF32, nil)
	details.Path = d.staging.path
	return details
}
