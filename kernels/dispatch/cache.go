package dispatch

import (
	"container/list"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// Matrix is weights in host memory, under a handle that no other Matrix has had. An
// address would not do as a key: freed memory comes back holding other weights.
type Matrix struct {
	handle uint64
	values []float32
	n, k   int
}

var lastHandle atomic.Uint64

// NewMatrix names row-major weights [n, k]. If the values change, they need a new Matrix.
func NewMatrix(values []float32, n, k int) Matrix { return Matrix{lastHandle.Add(1), values, n, k} }

func (m Matrix) bytes() int64 { return 4 * int64(m.n) * int64(m.k) }

// Product is C[M,n] = A[M,k]·Weightsᵀ.
type Product struct {
	M       int
	A, C    []float32
	Weights Matrix
}

// Counts is what a Cache has done so far.
type Counts struct{ Hits, Misses, Evictions, Submissions int }

// Cache multiplies on one device and keeps the weights there, dropping the least
// recently used when it is full. It is used from one goroutine at a time.
type Cache struct {
	device      backend.Multiplier
	limit, held int64
	byHandle    map[uint64]*list.Element
	// byUse holds each resident, the most recently used first.
	byUse  list.List
	counts Counts
}

type resident struct {
	matrix   Matrix
	uploaded backend.Weights
}

// NewCache returns a cache that holds at most limit bytes of weights on device.
func NewCache(device backend.Multiplier, limit int64) *Cache {
	return &Cache{device: device, limit: limit, byHandle: map[uint64]*list.Element{}}
}

// Counts reports the hits and misses so far.
func (c *Cache) Counts() Counts { return c.counts }

// Multiply computes the products in one submission, after uploading the weights that the device lacks.
func (c *Cache) Multiply(products ...Product) error {
	if err := c.admit(products); err != nil {
		return err
	}
	submission := make([]backend.Product, len(products))
	for i, p := range products {
		uploaded, err := c.fetch(p.Weights)
		if err != nil {
			return err
		}
		submission[i] = backend.Product{M: p.M, A: p.A, C: p.C, Weights: uploaded}
	}
	c.counts.Submissions++
	return c.device.Multiply(submission)
}

// admit checks a submission and marks its resident weights as just used. Since all
// of its weights fit together, no upload for it can then evict another of them.
func (c *Cache) admit(products []Product) error {
	var needed int64
	seen := map[uint64]bool{}
	for i, p := range products {
		w := p.Weights
		if min(p.M, w.n, w.k) < 1 || len(w.values) != w.n*w.k || len(p.A) != p.M*w.k || len(p.C) != p.M*w.n {
			return fmt.Errorf("product %d is %d×%d×%d, but has %d activations, %d weights and %d results",
				i, p.M, w.n, w.k, len(p.A), len(w.values), len(p.C))
		}
		if !seen[w.handle] {
			seen[w.handle] = true
			needed += w.bytes()
		}
		if element, ok := c.byHandle[w.handle]; ok {
			c.byUse.MoveToFront(element)
		}
	}
	if needed > c.limit {
		return fmt.Errorf("one submission needs %d bytes of weights, and the cache holds %d", needed, c.limit)
	}
	return nil
}

func (c *Cache) fetch(m Matrix) (backend.Weights, error) {
	if element, ok := c.byHandle[m.handle]; ok {
		c.counts.Hits++
		return element.Value.(resident).uploaded, nil
	}
	c.counts.Misses++
	for c.held+m.bytes() > c.limit {
		c.counts.Evictions++
		if err := c.drop(c.byUse.Back()); err != nil {
			return nil, err
		}
	}
	uploaded, err := c.device.Upload(m.values, m.n, m.k)
	if err != nil {
		return nil, err
	}
	c.byHandle[m.handle] = c.byUse.PushFront(resident{m, uploaded})
	c.held += m.bytes()
	return uploaded, nil
}

func (c *Cache) drop(element *list.Element) error {
	r := c.byUse.Remove(element).(resident)
	delete(c.byHandle, r.matrix.handle)
	c.held -= r.matrix.bytes()
	return r.uploaded.Close()
}

// Clear frees all weights on the device. The cache can be used again.
func (c *Cache) Clear() error {
	var errs []error
	for c.byUse.Len() > 0 {
		errs = append(errs, c.drop(c.byUse.Back()))
	}
	return errors.Join(errs...)
}
