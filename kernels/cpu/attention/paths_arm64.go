package attention

import "github.com/kernelfarm/kernelfarm/kernels/cpu/isa"

func init() {
	paths[isa.NEON] = &routines{
		width: 16, lanes: isa.NEON.Lanes(),
		product: productNEON, productTransposed: productTransposedNEON, productOfPanels: productOfPanelsNEON,
		mask: maskNEON, softmaxStep: softmaxStepNEON, softmaxEnd: softmaxEndNEON, softmaxGradient: softmaxGradientNEON,
		copyRows: copyRowsNEON, widenRows: widenRowsNEON, narrowRows: narrowRowsNEON,
		toPanel: toPanelNEON, fromPanel: fromPanelNEON, rowDots: rowDotsNEON,
	}
}
