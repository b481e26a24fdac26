package decode

import (
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
)

func init() {
	plain := routines{
		path: isa.AVX2, dot: "vpmaddubsw", multiplyQ40: multiplyQ40AVX2, multiplyQ4K: multiplyQ4KAVX2,
		quantize: quantizeAVX2, add: addAVX2, scaleByWeights: scaleByWeightsAVX2, geglu: gegluAVX2,
		exponentiate: exponentiateAVX2, dotRows: dotRowsAVX2, addRows: addRowsAVX2, prefetch: prefetchAVX2,
	}
	// Only the products differ: the other steps are short, or wait for memory.
	withVNNI := func(has bool, path isa.Path, q40, q4K multiply) []*routines {
		if !has {
			return nil
		}
		r := plain
		r.path, r.dot, r.multiplyQ40, r.multiplyQ4K = path, "vpdpbusd", q40, q4K
		return []*routines{&r}
	}
	paths[isa.AVX2] = append(withVNNI(cpu.X86.HasAVXVNNI, isa.AVX2, multiplyQ40VNNIAVX2, multiplyQ4KVNNIAVX2), &plain)
	paths[isa.AVX512] = slices.Concat(withVNNI(cpu.X86.HasAVX512VNNI, isa.AVX512, multiplyQ40VNNIAVX512, multiplyQ4KVNNIAVX512), paths[isa.AVX2])
}
