package cuda

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
)

func upload(t *testing.T, d *device, values []float32, n, k int) backend.Weights {
	t.Helper()
	w, err := d.Upload(values, n, k)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, w.Close()) })
	return w
}

func TestBatchIsOneSubmission(t *testing.T) {
	s := newStandIn(t)
	d := s.open(nil)
	first := backend.Product{M: 1, A: []float32{1, 2}, C: make([]float32, 3), Weights: upload(t, d, []float32{1, 0, 0, 1, 3, 4}, 3, 2)}
	second := backend.Product{M: 2, A: []float32{5, -6}, C: make([]float32, 2), Weights: upload(t, d, []float32{2}, 1, 1)}
	// The second call needs more staging memory than the first.
	require.NoError(t, d.Multiply([]backend.Product{second}))
	clear(second.C)
	s.set("waits", 0)

	require.NoError(t, d.Multiply([]backend.Product{first, second}))
	assert.Equal(t, []float32{1, 2, 11}, first.C)
	assert.Equal(t, []float32{10, -12}, second.C)
	assert.Equal(t, 1, s.get("waits"))
}

func TestMultiplierRefusesMisuse(t *testing.T) {
	s := newStandIn(t)
	d := s.open(nil)
	_, err := d.Upload([]float32{1, 2, 3}, 2, 2)
	require.ErrorContains(t, err, "need 4 values, not 3")

	product := backend.Product{M: 1, A: []float32{1}, C: make([]float32, 2), Weights: upload(t, d, []float32{1}, 1, 1)}
	require.ErrorContains(t, d.Multiply([]backend.Product{product}), "a C of 2")
	require.ErrorContains(t, newStandIn(t).open(nil).Multiply([]backend.Product{product}), "not uploaded to this GPU")
	require.NoError(t, product.Weights.Close())
	require.ErrorContains(t, d.Multiply([]backend.Product{product}), "closed")

	s.fail("cuMemAlloc_v2", driver.StatusOutOfMemory)
	_, err = d.Upload([]float32{1}, 1, 1)
	require.ErrorContains(t, err, "other programs leave too little GPU memory")
}
