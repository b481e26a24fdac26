package ceilings

import "github.com/kernelfarm/kernelfarm/kernels/cpu/isa"

func init() {
	paths[isa.AVX2] = routines{chainsAVX2, sumStreamsAVX2}
	paths[isa.AVX512] = routines{chainsAVX512, sumStreamsAVX512}
}
