package ops

import (
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/parallel"
)

// matrix is a row-major float64 matrix.
type matrix struct {
	values []float64
	width  int
}

func newMatrix(rows, width int) matrix { return matrix{make([]float64, rows*width), width} }

func (m matrix) row(i int) []float64 { return m.values[i*m.width : (i+1)*m.width] }

// attend is attention for one query over the first len(weights) keys. It leaves
// the softmax in weights and adds the output to out.
func attend(out, weights, query []float64, keys, values matrix, scale float64) (logSumExp float64) {
	for j := range weights {
		weights[j] = scale * dot(query, keys.row(j))
	}
	largest, total := slices.Max(weights), 0.0
	for j, logit := range weights {
		weights[j] = math.Exp(logit - largest)
		total += weights[j]
	}
	for j := range weights {
		weights[j] /= total
		addScaled(out, weights[j], values.row(j))
	}
	return largest + math.Log(total)
}

// headGradients is the backward pass of one query head.
type headGradients struct {
	dq, dk, dv matrix
	// termSquares sums the squares of the terms that cancel in the logits' gradient.
	termSquares float64
}

func newHeadGradients(s AttentionShape) headGradients {
	return headGradients{dq: newMatrix(s.Seq, s.HeadDim), dk: newMatrix(s.Seq, s.HeadDim), dv: newMatrix(s.Seq, s.HeadDim)}
}

func (g *headGradients) addKeysOf(other headGradients) {
	addScaled(g.dk.values, 1, other.dk.values)
	addScaled(g.dv.values, 1, other.dv.values)
	g.termSquares += other.termSquares
}

// attendBackward differentiates one query head.
func attendBackward(s AttentionShape, q, k, v, dOut matrix) headGradients {
	// Each part takes every fourth query and has its own dK and dV.
	var parts [4]headGradients
	total := newHeadGradients(s)
	parallel.For(len(parts), func(part int) {
		g := headGradients{dk: newMatrix(s.Seq, s.HeadDim), dv: newMatrix(s.Seq, s.HeadDim)}
		allWeights, out := make([]float64, s.Seq), make([]float64, s.HeadDim)
		for i := part; i < s.Seq; i += len(parts) {
			clear(out)
			weights := allWeights[:s.Visible(i)]
			attend(out, weights, q.row(i), k, v, s.Scale)
			rowSum := dot(dOut.row(i), out)
			for j, weight := range weights {
				term := s.Scale * weight * dot(dOut.row(i), v.row(j))
				dLogit := term - s.Scale*weight*rowSum
				addScaled(total.dq.row(i), dLogit, k.row(j))
				addScaled(g.dk.row(j), dLogit, q.row(i))
				addScaled(g.dv.row(j), weight, dOut.row(i))
				g.termSquares += term * term
			}
		}
		parts[part] = g
	})
	for _, part := range parts {
		total.addKeysOf(part)
	}
	return total
}
