package ceilings

import "github.com/kernelfarm/kernelfarm/kernels/cpu/isa"

func init() {
	paths[isa.NEON] = routines{chainsNEON, sumStreamsNEON}
}
