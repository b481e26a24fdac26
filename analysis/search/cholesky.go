package search

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// cholesky is the rows of a lower triangular factor, which grows by a row for each observation.
type cholesky [][]float64

// extend adds a row of covariances that ends on the diagonal, and keeps the slice.
func (c cholesky) extend(row []float64) cholesky {
	n := len(c)
	c.forward(row[:n])
	row[n] = math.Sqrt(max(row[n]-floats.Dot(row[:n], row[:n]), 1e-10))
	return append(c, row)
}

// forward divides v by the factor, in place.
func (c cholesky) forward(v []float64) {
	for i := range v {
		v[i] = (v[i] - floats.Dot(c[i][:i], v[:i])) / c[i][i]
	}
}

// solve divides v by the matrix, in place.
func (c cholesky) solve(v []float64) []float64 {
	c.forward(v)
	for i := len(v) - 1; i >= 0; i-- {
		v[i] /= c[i][i]
		floats.AddScaled(v[:i], -v[i], c[i][:i])
	}
	return v
}

// inverse returns the lower triangle of the matrix's inverse, row after row.
func (c cholesky) inverse() []float64 {
	packed := make([]float64, len(c)*(len(c)+1)/2)
	rows := make([][]float64, len(c))
	for i := range c {
		row := make([]float64, i+1)
		row[i] = 1
		for j := range i {
			floats.AddScaled(row[:j+1], -c[i][j], rows[j])
		}
		floats.Scale(1/c[i][i], row)
		rows[i] = row
		for j := range row {
			floats.AddScaled(packed[j*(j+1)/2:][:j+1], row[j], row[:j+1])
		}
	}
	return packed
}
