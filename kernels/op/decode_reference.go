package op

import (
	"fmt"
	"math"

	"github.com/kernelfarm/kernelfarm/internal/parallel"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// readLayer decodes one layer of t.
func readLayer(t *tensor.Tensor, layer int) []float64 {
	n := t.Len() / t.Dims[0]
	return readFloats(t, layer*n, n)
}

func rmsNorm(x, weights []float64) []float64 {
	factor := 1 / math.Sqrt(dot(x, x)/float64(len(x))+RMSNormEpsilon)
	y := make([]float64, len(x))
	for i := range y {
		y[i] = x[i] * factor * (1 + weights[i])
	}
	return y
}

func geglu(gate, up []float64) []float64 {
	y := make([]float64, len(gate))
	for i, g := range gate {
		y[i] = 0.5 * g * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(g+0.044715*g*g*g))) * up[i]
	}
	return y
}

func added(a, b []float64) []float64 {
	sum := append([]float64(nil), a...)
	addScaled(sum, 1, b)
	return sum
}

// project multiplies x by one layer of weights.
func project(weights *tensor.Tensor, layer int, x []float64) []float64 {
	y := make([]float64, weights.Dims[1])
	parallel.Ranges(len(y), 256, func(start, end int) {
		row := make([]float64, len(x))
		for i := start; i < end; i++ {
			weights.Read(row, (layer*len(y)+i)*len(x))
			y[i] = dot(row, x)
		}
	})
	return y
}

func (w FFNWeights) apply(layer int, x []float64) []float64 {
	return project(w.Down, layer, geglu(project(w.Gate, layer, x), project(w.Up, layer, x)))
}

// splitQKV returns the heads of a fused projection, one to a row.
func (s DecodeShape) splitQKV(qkv []float64) (queries, keys, values matrix) {
	keysAt, valuesAt := s.QWidth(), s.QWidth()+s.KVWidth()
	return matrix{qkv[:keysAt], s.HeadDim}, matrix{qkv[keysAt:valuesAt], s.HeadDim}, matrix{qkv[valuesAt:], s.HeadDim}
}

// attendToCache is one layer's attention over the cached positions and the token's own.
func (s DecodeShape) attendToCache(cache KVCache, layer int, qkv []float64) []float64 {
	queries, newKeys, newValues := s.splitQKV(qkv)
	out := newMatrix(s.Heads, s.HeadDim)
	parallel.For(s.KVHeads, func(kvHead int) {
		withAppended := func(t *tensor.Tensor, row []float64) matrix {
			m := matrix{readFloats(t, s.CacheAt(layer, kvHead, 0), s.Positions()*s.HeadDim), s.HeadDim}
			copy(m.row(s.Context), row)
			return m
		}
		keys, values := withAppended(cache.Keys, newKeys.row(kvHead)), withAppended(cache.Values, newValues.row(kvHead))
		for head := kvHead * s.Group(); head < (kvHead+1)*s.Group(); head++ {
			var weights runningSoftmax
			for position := range s.Positions() {
				weights.addRow(out.row(head), s.AttentionScale()*dot(queries.row(head), keys.row(position)), values.row(position))
			}
			scale(out.row(head), 1/weights.total)
		}
	})
	return out.values
}

// expectAppended expects the key and value in each layer's qkv at the end of the cache.
func (s DecodeShape) expectAppended(cache KVCache, qkvOfLayer [][]float64, tolerance float64) []Expectation {
	keys := Expectation{Name: cache.Keys.Name, Tensor: cache.Keys, Tolerance: tolerance}
	values := Expectation{Name: cache.Values.Name, Tensor: cache.Values, Tolerance: tolerance}
	for layer, qkv := range qkvOfLayer {
		_, newKeys, newValues := s.splitQKV(qkv)
		for kvHead := range s.KVHeads {
			at := s.CacheAt(layer, kvHead, s.Context)
			keys.Rows = append(keys.Rows, cutRows(newKeys.row(kvHead), at, vectorRowLen)...)
			values.Rows = append(values.Rows, cutRows(newValues.row(kvHead), at, vectorRowLen)...)
		}
	}
	return []Expectation{keys, values}
}

// expectLayers expects all of t. Each layer is judged alone, so that the right ones cannot
// hide one that is wrong. want is called for the layers in order.
func expectLayers(t *tensor.Tensor, tolerance float64, want func(layer int) []float64) []Expectation {
	expected := make([]Expectation, t.Dims[0])
	for layer := range expected {
		values := want(layer)
		expected[layer] = Expectation{
			Name: fmt.Sprintf("layer %d of %s", layer, t.Name), Tensor: t, Tolerance: tolerance,
			Rows: cutRows(values, layer*len(values), max(vectorRowLen, t.DType.BlockLen())),
		}
	}
	return expected
}
