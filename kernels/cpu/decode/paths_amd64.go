package decode

import "github.com/kernelfarm/kernelfarm/kernels/cpu/isa"

func init() {
	paths[isa.AVX2] = []*routines{{
		path: isa.AVX2, multiplyQ40: multiplyQ40AVX2, multiplyQ4K: multiplyQ4KAVX2,
		quantize: quantizeAVX2, add: addAVX2, scaleByWeights: scaleByWeightsAVX2, geglu: gegluAVX2,
		exponentiate: exponentiateAVX2, dotRows: dotRowsAVX2, addRows: addRowsAVX2,
	}}
	// These steps mostly wait for memory, so they have no AVX-512 routines.
	paths[isa.AVX512] = paths[isa.AVX2]
}
