package attention

import "github.com/kernelfarm/kernelfarm/kernels/cpu/isa"

func init() {
	paths[isa.NEON] = &routines{
		width: 16, lanes: isa.NEON.Lanes(),
		product: productNEON, productTransposed: productTransposedNEON, productOfPanels: productOfPanelsNEON,
		mask: maskNEON, softmaxStep: softmaxStepNEON, softmaxEnd: softmaxEndNEON, softmaxGradient: softmaxGradientNEON,
		copyRows: copyRowsNEON, add: addNEON, softmaxAcross: softmaxAcrossNEON,
		widenF16: widenF16NEON, narrowF16: narrowF16NEON, widenBF16: widenBF16NEON, narrowBF16: narrowBF16NEON,
		toPanel: toPanelNEON, fromPanel: fromPanelNEON, rowDots: rowDotsNEON,
	}
}
