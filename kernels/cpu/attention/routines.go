// Package attention is attention on the CPU, forward and backward.
//
// The tuned kernels put queries across the lanes of a vector. A panel is a few
// vectors' worth of queries, stored transposed, with one row for each dimension
// or key. So the softmax needs no sums across lanes, and K and V are read one
// element at a time, in any shape. Logits are in base 2: scale·log₂e is folded into Q.
package attention

import "github.com/kernelfarm/kernelfarm/kernels/cpu/isa"

// routines is the inner loops of one code path. Their portable twins say what
// each does. Strides count elements, and a count of rows is at least 1.
type routines struct {
	// width is the number of queries in a panel. Each n below is a multiple of lanes.
	width, lanes int

	product, productTransposed, productOfPanels func(c, a *float32, aStride int, b *float32, m, k, add int, ahead *uintptr)

	mask            func(scores *float32, rows int, limits *float32)
	softmaxStep     func(scores *float32, rows int, state, out *float32, outRows int)
	softmaxAcross   func(scores *float32, stride, panels int, state, out *float32, outPanels int)
	softmaxEnd      func(state *float32)
	softmaxGradient func(scores, dScores *float32, rows int, state *float32)

	copyRows              func(dst *float32, dstStride, dstJump int, src *float32, srcStride, srcJump, rows, n int)
	widenF16, widenBF16   func(dst *float32, dstStride, dstJump int, src *uint16, srcStride, srcJump, rows, n int)
	narrowF16, narrowBF16 func(dst *uint16, dstStride, dstJump int, src *float32, srcStride, srcJump, rows, n int)
	toPanel               func(panel, rows *float32, stride, n int, factor float32)
	fromPanel             func(rows *float32, stride int, panel *float32, n int, factors *float32)
	add                   func(sums, x *float32, n int)
	rowDots               func(dst *float32, dstStride int, a *float32, aStride int, b *float32, bStride, rows, n int)
}

var paths = map[isa.Path]*routines{isa.Portable: portable(16).routines()}
