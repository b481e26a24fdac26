package op

import "github.com/kernelfarm/kernelfarm/kernels/tensor"

// matrix is a row-major float64 matrix.
type matrix struct {
	values []float64
	width  int
}

func newMatrix(rows, width int) matrix { return matrix{make([]float64, rows*width), width} }

func (m matrix) row(i int) []float64 { return m.values[i*m.width : (i+1)*m.width] }

// readFloats decodes n elements of t.
func readFloats(t *tensor.Tensor, offset, n int) []float64 {
	values := make([]float64, n)
	t.Read(values, offset)
	return values
}

func dot(a, b []float64) float64 {
	b = b[:len(a)]
	// Two sums halve the wait for each addition.
	var even, odd float64
	i := 0
	for ; i+1 < len(a); i += 2 {
		even += a[i] * b[i]
		odd += a[i+1] * b[i+1]
	}
	if i < len(a) {
		even += a[i] * b[i]
	}
	return even + odd
}

// addScaled adds factor·x to sum.
func addScaled(sum []float64, factor float64, x []float64) {
	x = x[:len(sum)]
	for i := range sum {
		sum[i] += factor * x[i]
	}
}

func scale(x []float64, factor float64) {
	if factor == 1 {
		return
	}
	for i := range x {
		x[i] *= factor
	}
}
