package metal

import (
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// These match msl/ceilings.metal.
const (
	ceilingThreads = 256
	chainsAThread  = 12
	peakBandRows   = 32
)

var ceilingsLibrary = newLibrary("ceilings.metal", map[string]int{
	"ELEMENT_BYTES": 2, "ROW_LENGTH": op.BandwidthRowLen,
	"TILE_M": op.PeakTileM, "TILE_N": op.PeakTileN, "TILE_K": op.PeakTileK,
})

func (p *program) ceiling(path string, l launch, variant string) error {
	if variant != backend.Tuned {
		return lacks(variant)
	}
	l.threads = ceilingThreads
	p.path, p.iteration = path, []launch{l}
	return nil
}

func peakFLOPs(p *op.PeakFLOPs) launch {
	type chains struct {
		steps          uint32
		factor, addend float32
	}
	return launch{
		entry:     ceilingsLibrary.kernel("peak_flops"),
		arguments: bytesOf(chains{uint32(p.Steps), p.Factor, p.Addend}),
		operands:  []gpu.Address{gpu.Start(p.Y), gpu.Start(p.X)},
		groups:    p.X.Len() / (ceilingThreads * chainsAThread),
		seconds:   peakPace.seconds(2*float64(p.X.Len())*float64(p.Steps), 2*float64(p.X.Size())),
	}
}

func peakMatrixFLOPs(p *op.PeakMatrixFLOPs) launch {
	return launch{
		entry:     ceilingsLibrary.kernel("peak_matrix_flops"),
		arguments: bytesOf(uint32(p.Steps)),
		operands:  []gpu.Address{gpu.Start(p.C), gpu.Start(p.A), gpu.Start(p.B)},
		groups:    p.Tiles * op.PeakTileM / peakBandRows,
		seconds:   peakPace.seconds(2*float64(p.C.Len())*op.PeakTileK*float64(p.Steps), float64(p.C.Size())),
	}
}

func readBandwidth(p *op.ReadBandwidth) launch {
	return launch{
		entry:    ceilingsLibrary.kernel("read_bandwidth"),
		operands: []gpu.Address{gpu.Start(p.Sums), gpu.Start(p.X)},
		groups:   p.Sums.Len(),
		seconds:  peakPace.seconds(0, float64(p.X.Size())),
	}
}
