package attention

import (
	"math"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// portable is the routines in plain Go, for panels of the given width.
type portable int

func (p portable) routines() *routines {
	return &routines{
		width: int(p), lanes: 1,
		product: p.product, productTransposed: p.productTransposed,
		mask: p.mask, softmaxStep: p.softmaxStep, softmaxEnd: p.softmaxEnd, softmaxGradient: p.softmaxGradient,
		copyRows: p.copyRows, widenRows: p.widenRows, narrowRows: p.narrowRows,
		toPanel: p.toPanel, fromPanel: p.fromPanel, rowDots: p.rowDots,
	}
}

// run is the n elements that start offset elements from first.
func run[T any](first *T, offset, n int) []T {
	return unsafe.Slice((*T)(unsafe.Add(unsafe.Pointer(first), offset*int(unsafe.Sizeof(*first)))), n)
}

func (p portable) row(first *float32, stride, i int) []float32 { return run(first, i*stride, int(p)) }

// product sets C[m, width] to A[m, k]·B[k, width], or adds that unless add is 0.
// The assembly also works through a lookahead.
func (p portable) product(c *float32, cStride int, a *float32, aStride int, b *float32, bStride, m, k, add int, _ *uintptr) {
	for i := range m {
		p.productRow(p.row(c, cStride, i), run(a, i*aStride, k), 1, b, bStride, add)
	}
}

// productTransposed is product with A stored as [k, m].
func (p portable) productTransposed(c *float32, cStride int, a *float32, aStride int, b *float32, bStride, m, k, add int, _ *uintptr) {
	for i := range m {
		p.productRow(p.row(c, cStride, i), run(a, i, (k-1)*aStride+1), aStride, b, bStride, add)
	}
}

func (portable) productRow(c, a []float32, aStep int, b *float32, bStride, add int) {
	if add == 0 {
		clear(c)
	}
	for j := 0; j < len(c); j += 4 {
		var s0, s1, s2, s3 float32
		for i, offset := 0, j; i < len(a); i, offset = i+aStep, offset+bStride {
			x, y := a[i], run(b, offset, 4)
			s0, s1, s2, s3 = s0+x*y[0], s1+x*y[1], s2+x*y[2], s3+x*y[3]
		}
		c[j], c[j+1], c[j+2], c[j+3] = c[j]+s0, c[j+1]+s1, c[j+2]+s2, c[j+3]+s3
	}
}

// mask lowers each row of scores to limits, which start one element earlier for each row.
func (p portable) mask(scores *float32, stride, rows int, limits *float32) {
	for i := range rows {
		row := p.row(scores, stride, i)
		for j, limit := range p.row(limits, -1, i) {
			row[j] = min(row[j], limit)
		}
	}
}

func exp2(x float32) float32 { return float32(math.Exp2(float64(x))) }

// softmaxStep turns a panel of logits into weights relative to the largest logit
// so far. state is a row of those largest, then a row of total weights. It is
// brought up to date, and outRows rows of the panel out, perhaps none, are rescaled to match.
func (p portable) softmaxStep(scores *float32, rows int, state, out *float32, outRows int) {
	width := int(p)
	logits, sums, largests, totals := run(scores, 0, rows*width), run(out, 0, outRows*width), p.row(state, width, 0), p.row(state, width, 1)
	for lane, previous := range largests {
		largest, total := previous, float32(0)
		for i := lane; i < len(logits); i += width {
			largest = max(largest, logits[i])
		}
		for i := lane; i < len(logits); i += width {
			logits[i] = exp2(logits[i] - largest)
			total += logits[i]
		}
		shrink := exp2(previous - largest)
		largests[lane], totals[lane] = largest, totals[lane]*shrink+total
		for i := lane; i < len(sums); i += width {
			sums[i] *= shrink
		}
	}
}

// softmaxEnd turns softmaxStep's state into a row of natural log-sum-exps, then a row of 1/total.
func (p portable) softmaxEnd(state *float32) {
	largests, totals := p.row(state, int(p), 0), p.row(state, int(p), 1)
	for lane, total := range totals {
		largests[lane] = float32(float64(largests[lane])*math.Ln2 + math.Log(float64(total)))
		totals[lane] = 1 / total
	}
}

// softmaxGradient turns logits into weights, and the weights' gradient into the
// logits'. state is a row of log-sum-exps in base 2, then a row of row sums.
func (p portable) softmaxGradient(scores, dScores *float32, stride, rows int, state *float32) {
	logSums, rowSums := p.row(state, int(p), 0), p.row(state, int(p), 1)
	for i := range rows {
		row, dRow := p.row(scores, stride, i), p.row(dScores, stride, i)
		for lane := range row {
			row[lane] = exp2(row[lane] - logSums[lane])
			dRow[lane] = row[lane] * (dRow[lane] - rowSums[lane])
		}
	}
}

func convertRows[D, S any](dst *D, dstStride int, src *S, srcStride, rows, n int, convert func(S) D) {
	for i := range rows {
		to := run(dst, i*dstStride, n)
		for j, x := range run(src, i*srcStride, n) {
			to[j] = convert(x)
		}
	}
}

// copyRows copies n elements of each row.
func (portable) copyRows(dst *float32, dstStride int, src *float32, srcStride, rows, n int) {
	for i := range rows {
		copy(run(dst, i*dstStride, n), run(src, i*srcStride, n))
	}
}

// widenRows is copyRows from f16.
func (portable) widenRows(dst *float32, dstStride int, src *uint16, srcStride, rows, n int) {
	convertRows(dst, dstStride, src, srcStride, rows, n, tensor.HalfToFloat)
}

// narrowRows is copyRows to f16.
func (portable) narrowRows(dst *uint16, dstStride int, src *float32, srcStride, rows, n int) {
	convertRows(dst, dstStride, src, srcStride, rows, n, tensor.FloatToHalf)
}

// toPanel sets panel[n, width] to the transpose of rows[width, n], times factor.
func (p portable) toPanel(panel, rows *float32, stride, n int, factor float32) {
	width := int(p)
	to := run(panel, 0, n*width)
	for lane := range width {
		for j, x := range run(rows, lane*stride, n) {
			to[j*width+lane] = x * factor
		}
	}
}

// fromPanel undoes toPanel, with a factor for each row.
func (p portable) fromPanel(rows *float32, stride int, panel *float32, n int, factors *float32) {
	width := int(p)
	from := run(panel, 0, n*width)
	for lane, factor := range run(factors, 0, width) {
		row := run(rows, lane*stride, n)
		for j := range row {
			row[j] = from[j*width+lane] * factor
		}
	}
}

// rowDots gives the dot product of each row of a with the same row of b.
func (portable) rowDots(dst *float32, dstStride int, a *float32, aStride int, b *float32, bStride, rows, n int) {
	for i := range rows {
		var sum float32
		y := run(b, i*bStride, n)
		for j, x := range run(a, i*aStride, n) {
			sum += x * y[j]
		}
		run(dst, i*dstStride, 1)[0] = sum
	}
}
