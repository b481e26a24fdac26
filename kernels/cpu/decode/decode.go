// Package decode has the CPU's kernels for decoding a token. The order of the steps
// is the one that the GPUs follow too, so a part means the same on every back end.
package decode

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/pool"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// memory is a job's scratch. It turns addresses into slices, which run to the end of their tensor.
type memory []byte

func (m memory) bytes(at gpu.Address) []byte {
	if at.Tensor == nil {
		return m[at.Offset:]
	}
	return at.Tensor.Bytes()[at.Offset:]
}

func (m memory) floats(at gpu.Address, n int) []float32 { return tensor.As[float32](m.bytes(at))[:n] }

// blocks returns the Q8_0 blocks of n elements.
func (m memory) blocks(at gpu.Address, n int) []tensor.BlockQ80 {
	return tensor.As[tensor.BlockQ80](m.bytes(at))[:n/tensor.Q80Len]
}

// layerCache is one layer's KV cache, with the queries that are to attend to it.
type layerCache struct{ queries, keys, values []float32 }

// appendToCache copies the keys and values in qkv to the end of the cache.
func (m memory) appendToCache(s op.DecodeShape, keys, values, qkv gpu.Address) layerCache {
	fused, cacheLen := m.floats(qkv, s.QKVWidth()), s.KVWidth()*s.Positions()
	c := layerCache{fused[:s.QWidth()], m.floats(keys, cacheLen), m.floats(values, cacheLen)}
	for kvHead := range s.KVHeads {
		from, to := s.QWidth()+kvHead*s.HeadDim, s.CacheAt(0, kvHead, s.Context)
		copy(c.keys[to:], fused[from:][:s.HeadDim])
		copy(c.values[to:], fused[from+s.KVWidth():][:s.HeadDim])
	}
	return c
}

// copyOnPool is the least that a step on the pool can do. The last thread copies, which proves that it woke.
func copyOnPool(threads *pool.Pool, y, x []float32) {
	threads.Each(func(thread int) {
		if thread == threads.Threads()-1 {
			copy(y, x)
		}
	})
}

// Workspace is at least the bytes that either variant allocates, beyond the scratch between its steps.
func Workspace(s op.DecodeShape, threads int) int64 {
	vectors := 2 * (s.Hidden + s.QWidth() + s.Intermediate)
	partials := (s.QWidth() + 2*s.Heads) * round.Pieces(s.Positions(), chunkLen)
	perThread := s.Positions() + s.Group()*chunkLen + 4*groupLen
	return 4 * int64(vectors+partials+threads*perThread)
}
