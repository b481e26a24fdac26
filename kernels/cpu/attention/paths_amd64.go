package attention

import "github.com/kernelfarm/kernelfarm/kernels/cpu/isa"

func init() {
	paths[isa.AVX2] = &routines{
		width: 16, lanes: isa.AVX2.Lanes(),
		product: productAVX2, productTransposed: productTransposedAVX2, productOfPanels: productOfPanelsAVX2,
		mask: maskAVX2, softmaxStep: softmaxStepAVX2, softmaxEnd: softmaxEndAVX2, softmaxGradient: softmaxGradientAVX2,
		copyRows: copyRowsAVX2, add: addAVX2, softmaxAcross: softmaxAcrossAVX2,
		widenF16: widenF16AVX2, narrowF16: narrowF16AVX2, widenBF16: widenBF16AVX2, narrowBF16: narrowBF16AVX2,
		toPanel: toPanelAVX2, fromPanel: fromPanelAVX2, rowDots: rowDotsAVX2,
	}
	paths[isa.AVX512] = &routines{
		width: 32, lanes: isa.AVX512.Lanes(),
		product: productAVX512, productTransposed: productTransposedAVX512, productOfPanels: productOfPanelsAVX512,
		mask: maskAVX512, softmaxStep: softmaxStepAVX512, softmaxEnd: softmaxEndAVX512, softmaxGradient: softmaxGradientAVX512,
		copyRows: copyRowsAVX512, add: addAVX512, softmaxAcross: softmaxAcrossAVX512,
		widenF16: widenF16AVX512, narrowF16: narrowF16AVX512, widenBF16: widenBF16AVX512, narrowBF16: narrowBF16AVX512,
		toPanel: toPanelAVX512, fromPanel: fromPanelAVX512, rowDots: rowDotsAVX512,
	}
}
