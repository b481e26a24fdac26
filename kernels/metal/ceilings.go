package metal

import (
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// These match msl/ceilings.metal.
const (
	ceilingThreads = 256
	chainsAThread  = 12
	peakBandRows   = 32
)

var (
	ceilingsMacros = map[string]int{
		"ELEMENT_BYTES": 2, "OPERAND_BYTES": 2, "ROW_LENGTH": op.BandwidthRowLen,
		"TILE_M": op.PeakTileM, "TILE_N": op.PeakTileN, "TILE_K": op.PeakTileK,
	}
	ceilingsLibrary = newLibrary("ceilings.metal", ceilingsMacros)
)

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

// readBandwidth is loaded just as a user's kernel is.
func (p *program) readBandwidth(problem *op.ReadBandwidth, variant string) error {
	if variant != backend.Tuned {
		return lacks(variant)
	}
	source := &backend.Program{Sources: []string{ceilingsLibrary.file}, DType: problem.X.DType, Defines: job.Defines{}}
	for name, value := range ceilingsMacros {
		source.Defines[name] = job.LiteralOf(value)
	}
	source.Launches = []backend.Launch{{
		Entry: "read_bandwidth", Grid: [3]int{problem.Sums.Len(), 1, 1}, Block: [3]int{ceilingThreads, 1, 1},
		Args: []backend.Arg{{Text: "sums", Tensor: problem.Sums}, {Text: "the first threadgroup", Type: tensor.U32}, {Text: "x", Tensor: problem.X}},
	}}
	if err := p.load(source, readBuiltin, builtinOptions.Version); err != nil {
		return err
	}
	p.path, p.iteration[0].threads, p.iteration[0].seconds = pathSIMD, ceilingThreads, peakPace.seconds(0, float64(problem.X.Size()))
	return nil
}
