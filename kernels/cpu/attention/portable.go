package attention

import (
	"math"
	"slices"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// portable is the routines in plain Go, for panels of the given width.
type portable int

func (p portable) routines() *routines {
	return &routines{
		width: int(p), lanes: 1,
		product: p.product, productTransposed: p.productTransposed, productOfPanels: p.productOfPanels,
		mask: p.mask, softmaxStep: p.softmaxStep, softmaxEnd: p.softmaxEnd, softmaxGradient: p.softmaxGradient,
		copyRows: p.copyRows, add: p.add, softmaxAcross: p.softmaxAcross,
		widenF16: converter(p, tensor.HalfToFloat), narrowF16: converter(p, tensor.FloatToHalf),
		widenBF16: converter(p, tensor.BF16ToFloat), narrowBF16: converter(p, tensor.FloatToBF16),
		toPanel: p.toPanel, fromPanel: p.fromPanel, rowDots: p.rowDots,
	}
}

// run is the n elements that start offset elements from first.
func run[T any](first *T, offset, n int) []T {
	return unsafe.Slice((*T)(unsafe.Add(unsafe.Pointer(first), offset*int(unsafe.Sizeof(*first)))), n)
}

// row is a row of a panel.
func (p portable) row(panel *float32, i int) []float32 { return run(panel, i*int(p), int(p)) }

// product sets the panel C[m, width] to A[m, k] times the panel B[k, width], or adds
// that unless add is 0. The assembly also works through a lookahead.
func (p portable) product(c, a *float32, aStride int, b *float32, m, k, add int, _ *uintptr) {
	for i := range m {
		p.productRow(p.row(c, i), run(a, i*aStride, k), 1, run(b, 0, k*int(p)), add)
	}
}

// productTransposed is product with A stored as [k, m].
func (p portable) productTransposed(c, a *float32, aStride int, b *float32, m, k, add int, _ *uintptr) {
	for i := range m {
		p.productRow(p.row(c, i), run(a, i, (k-1)*aStride+1), aStride, run(b, 0, k*int(p)), add)
	}
}

// productOfPanels is product with A stored as k/width whole panels, aStride apart.
func (p portable) productOfPanels(c, a *float32, aStride int, b *float32, m, k, add int, _ *uintptr) {
	width := int(p)
	for i := range m {
		for panel := range k / width {
			p.productRow(p.row(c, i), run(a, panel*aStride+i*width, width), 1, run(b, panel*width*width, width*width), add+panel)
		}
	}
}

func (portable) productRow(c, a []float32, aStep int, b []float32, add int) {
	if add == 0 {
		clear(c)
	}
	for j := 0; j < len(c); j += 8 {
		var s0, s1, s2, s3, s4, s5, s6, s7 float32
		for i, offset := 0, j; i < len(a); i, offset = i+aStep, offset+len(c) {
			x, y := a[i], b[offset:offset+8]
			s0, s1, s2, s3 = s0+x*y[0], s1+x*y[1], s2+x*y[2], s3+x*y[3]
			s4, s5, s6, s7 = s4+x*y[4], s5+x*y[5], s6+x*y[6], s7+x*y[7]
		}
		for lane, sum := range [...]float32{s0, s1, s2, s3, s4, s5, s6, s7} {
			c[j+lane] += sum
		}
	}
}

// mask lowers each row of scores to limits, which start one element earlier for each row.
func (p portable) mask(scores *float32, rows int, limits *float32) {
	for i := range rows {
		row := p.row(scores, i)
		for j, limit := range run(limits, -i, len(row)) {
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
	logits, sums, largests, totals := run(scores, 0, rows*width), run(out, 0, outRows*width), p.row(state, 0), p.row(state, 1)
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

// softmaxAcross is softmaxStep for one query whose logits, and likewise its output, are a row of each of some
// panels a stride apart. The largest logit is the first of state, and the total weight is spread over its second row.
func (p portable) softmaxAcross(scores *float32, stride, panels int, state, out *float32, outPanels int) {
	largests, totals := p.row(state, 0), p.row(state, 1)
	largest := largests[0]
	for panel := range panels {
		largest = max(largest, slices.Max(run(scores, panel*stride, int(p))))
	}
	shrink := exp2(largests[0] - largest)
	for lane := range totals {
		largests[lane] = largest
		totals[lane] *= shrink
		for panel := range panels {
			logit := &run(scores, panel*stride+lane, 1)[0]
			*logit = exp2(*logit - largest)
			totals[lane] += *logit
		}
		for panel := range outPanels {
			run(out, panel*stride+lane, 1)[0] *= shrink
		}
	}
}

// softmaxEnd turns softmaxStep's state into a row of natural log-sum-exps, then a row of 1/total.
func (p portable) softmaxEnd(state *float32) {
	largests, totals := p.row(state, 0), p.row(state, 1)
	for lane, total := range totals {
		largests[lane] = float32(float64(largests[lane])*math.Ln2 + math.Log(float64(total)))
		totals[lane] = 1 / total
	}
}

// softmaxGradient turns logits into weights, and the weights' gradient into the
// logits'. state is a row of log-sum-exps in base 2, then a row of row sums.
func (p portable) softmaxGradient(scores, dScores *float32, rows int, state *float32) {
	logSums, rowSums := p.row(state, 0), p.row(state, 1)
	for i := range rows {
		row, dRow := p.row(scores, i), p.row(dScores, i)
		for lane := range row {
			row[lane] = exp2(row[lane] - logSums[lane])
			dRow[lane] = row[lane] * (dRow[lane] - rowSums[lane])
		}
	}
}

func convertRows[D, S any](width int, dst *D, dstStride, dstJump int, src *S, srcStride, srcJump, rows, n int, convert func(S) D) {
	for i := range rows {
		for piece := range round.Pieces(n, width) {
			to := run(dst, i*dstStride+piece*dstJump, min(width, n-piece*width))
			for j, x := range run(src, i*srcStride+piece*srcJump, len(to)) {
				to[j] = convert(x)
			}
		}
	}
}

// copyRows copies n elements of each row. A row lies in pieces of a panel's width, which start a jump apart.
func (p portable) copyRows(dst *float32, dstStride, dstJump int, src *float32, srcStride, srcJump, rows, n int) {
	convertRows(int(p), dst, dstStride, dstJump, src, srcStride, srcJump, rows, n, func(x float32) float32 { return x })
}

// converter returns copyRows between two types.
func converter[D, S any](p portable, convert func(S) D) func(*D, int, int, *S, int, int, int, int) {
	return func(dst *D, dstStride, dstJump int, src *S, srcStride, srcJump, rows, n int) {
		convertRows(int(p), dst, dstStride, dstJump, src, srcStride, srcJump, rows, n, convert)
	}
}

func (portable) add(sums, x *float32, n int) {
	to := run(sums, 0, n)
	for i, value := range run(x, 0, n) {
		to[i] += value
	}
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
