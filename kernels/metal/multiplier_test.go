package metal

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

func upload(t *testing.T, d *device, values []float32, n, k int) backend.Weights {
	w, err := d.Upload(values, n, k)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, w.Close()) })
	return w
}

func TestMultiplyUsesItsOwnCopyOfTheWeights(t *testing.T) {
	d, values := openDevice(t), []float32{1, 2, 3, 4, 5, 6}
	w := upload(t, d, values, 3, 2)
	clear(values)
	// The second needs more staging than the first, and the kernel for many rows.
	for _, m := range []int{1, 100} {
		a, c, want := make([]float32, 2*m), make([]float32, 3*m), []float32{}
		for row := range m {
			x := float32(row)
			a[2*row], a[2*row+1], want = x, 10, append(want, x+20, 3*x+40, 5*x+60)
		}
		require.NoError(t, d.Multiply([]backend.Product{{M: m, A: a, C: c, Weights: w}}))
		require.Equal(t, want, c)
	}
}

func TestBatchedProductsAreOneSubmission(t *testing.T) {
	d, standIn := openStandIn(t)
	c := make([]float32, 2)
	require.NoError(t, d.Multiply(nil))
	require.NoError(t, d.Multiply([]backend.Product{
		{M: 1, A: []float32{2}, C: c[:1], Weights: upload(t, d, []float32{3}, 1, 1)},
		{M: 1, A: []float32{5}, C: c[1:], Weights: upload(t, d, []float32{7}, 1, 1)},
	}))
	require.Equal(t, []float32{6, 35}, c)
	require.Equal(t, 1, standIn.Get("command-buffers"))
}

func TestBadProductsAreRefused(t *testing.T) {
	d := openDevice(t)
	_, err := d.Upload(make([]float32, 5), 2, 2)
	require.EqualError(t, err, "5 weights are not a matrix of 2×2")

	w := upload(t, d, make([]float32, 4), 2, 2)
	product := backend.Product{M: 1, A: make([]float32, 2), C: make([]float32, 1), Weights: w}
	require.ErrorContains(t, d.Multiply([]backend.Product{product}), "2 activations and 1 results do not fit")
	require.NoError(t, w.Close())
	require.ErrorContains(t, d.Multiply([]backend.Product{product}), "the weights are closed")
}
