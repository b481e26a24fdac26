package decode

import (
	"golang.org/x/sys/cpu"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
)

func init() {
	widening := routines{
		path: isa.NEON, dot: "smlal", multiplyQ40: multiplyQ40NEON, multiplyQ4K: multiplyQ4KNEON,
		quantize: quantizeNEON, add: addNEON, scaleByWeights: scaleByWeightsNEON, geglu: gegluNEON,
		exponentiate: exponentiateNEON, dotRows: dotRowsNEON, addRows: addRowsNEON, prefetch: prefetchNEON,
	}
	if cpu.ARM64.HasASIMDDP {
		sdot := widening
		sdot.dot, sdot.multiplyQ40, sdot.multiplyQ4K = "sdot", multiplyQ40SdotNEON, multiplyQ4KSdotNEON
		paths[isa.NEON] = append(paths[isa.NEON], &sdot)
	}
	paths[isa.NEON] = append(paths[isa.NEON], &widening)
}
