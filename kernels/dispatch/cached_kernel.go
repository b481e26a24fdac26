package dispatch

import (
	"errors"
	"maps"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// cachedKernel times one use of its products' weights: the first, the second or a later one.
type cachedKernel struct {
	backend.SharedMemory
	device  *device
	cache   *Cache
	use     op.CacheUse
	batched bool
	// rehearsal is the products with results of their own, so that an untimed use cannot pass for the timed one.
	products, rehearsal []Product
	// lastTimed counts what the last timed use did.
	lastTimed Counts
}

func (d *device) planCached(task backend.Task, problems []*op.MatMul, use op.CacheUse, batched bool) (backend.Plan, error) {
	if task.Variant != backend.Tuned {
		return backend.Plan{}, backend.Unsupported("the weight cache has no %s variant", task.Variant)
	}
	if task.Cold {
		return backend.Plan{}, backend.Unsupported("the weight cache cannot flush the device's cache between its calls")
	}
	return backend.Plan{
		HostScratch: cachedScratch(problems...),
		Build:       func() (backend.Kernel, error) { return d.buildCached(problems, use, batched) },
	}, nil
}

// cachedScratch allows for the device's memory being the host's, as on a CPU or Apple Silicon.
func cachedScratch(problems ...*op.MatMul) (bytes int64) {
	for _, p := range problems {
		bytes += int64(p.B.Size() + p.C.Size())
	}
	return bytes
}

func (d *device) buildCached(problems []*op.MatMul, use op.CacheUse, batched bool) (backend.Kernel, error) {
	k := &cachedKernel{device: d, use: use, batched: batched}
	var weightBytes int64
	for _, p := range problems {
		product := Product{M: p.M, A: p.A.F32(), C: p.C.F32(), Weights: NewMatrix(p.B.F32(), p.N, p.K)}
		k.products = append(k.products, product)
		product.C = make([]float32, len(product.C))
		k.rehearsal = append(k.rehearsal, product)
		weightBytes += product.Weights.bytes()
	}
	k.cache = NewCache(d.Multiplier, weightBytes)
	// Two uses make the weights hot, and leave any lazy compiling behind.
	for range 2 {
		if err := k.submit(k.rehearsal); err != nil {
			return nil, errors.Join(err, k.Close())
		}
	}
	return k, nil
}

func (k *cachedKernel) submit(products []Product) error {
	if k.batched {
		return k.cache.Multiply(products...)
	}
	for _, product := range products {
		if err := k.cache.Multiply(product); err != nil {
			return err
		}
	}
	return nil
}

// prepare puts the cache in the state that the timed use is to find.
func (k *cachedKernel) prepare() error {
	if k.use == op.CacheHot {
		return nil
	}
	if err := k.cache.Clear(); err != nil || k.use == op.CacheCold {
		return err
	}
	return k.submit(k.rehearsal)
}

func (k *cachedKernel) Run(iterations int) (backend.Elapsed, error) {
	var timed time.Duration
	for range iterations {
		if err := k.prepare(); err != nil {
			return backend.Elapsed{}, err
		}
		before, start := k.cache.Counts(), k.device.now()
		if err := k.submit(k.products); err != nil {
			return backend.Elapsed{}, err
		}
		timed += k.device.now().Sub(start)
		after := k.cache.Counts()
		k.lastTimed = Counts{Hits: after.Hits - before.Hits, Misses: after.Misses - before.Misses, Submissions: after.Submissions - before.Submissions}
	}
	return backend.Elapsed{Wall: job.Seconds(timed.Seconds())}, nil
}

func (k *cachedKernel) Details() backend.Details {
	details := k.device.MultiplyDetails()
	details.Metrics = merged(details.Metrics, map[string]float64{
		"cache_hits":   float64(k.lastTimed.Hits),
		"cache_misses": float64(k.lastTimed.Misses),
		"submissions":  float64(k.lastTimed.Submissions),
	})
	return details
}

func (k *cachedKernel) Close() error { return k.cache.Clear() }

// merged leaves both maps as they are, since a device may hand out the same one every time.
func merged[V any](a, b map[string]V) map[string]V {
	both := make(map[string]V, len(a)+len(b))
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}
