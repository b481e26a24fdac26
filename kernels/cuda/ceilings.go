package cuda

import (
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

const ceilingThreads = 256

var ceilingsSource = source{"ceilings.cu", defines{
	"THREADS": ceilingThreads, "CHAINS": op.PeakLaneMultiple / ceilingThreads, "ROW_LENGTH": op.BandwidthRowLen,
}}

func writePeakFLOPs(p *program, problem *op.PeakFLOPs) {
	grid := driver.Grid{Blocks: problem.X.Len() / op.PeakLaneMultiple, Threads: ceilingThreads}
	p.path = pathFMA
	p.steps = []step{launch{source: ceilingsSource, entry: "peak_flops", grid: grid}.
		with(gpu.Start(problem.X), gpu.Start(problem.Y), problem.Steps, problem.Factor, problem.Addend)}
}

func writeReadBandwidth(p *program, problem *op.ReadBandwidth) {
	grid := driver.Grid{Blocks: problem.Sums.Len(), Threads: ceilingThreads}
	p.path = pathFMA
	p.steps = []step{launch{source: ceilingsSource, entry: "read_bandwidth", grid: grid}.
		with(gpu.Start(problem.X), gpu.Start(problem.Sums))}
}

func (d planner) writePeakMatrixFLOPs(p *program, problem *op.PeakMatrixFLOPs) {
	p.path = pathMMA
	if d.useWGMMA() {
		p.path = pathWGMMA
	}
	p.steps = []step{launch{
		source: source{"ceiling_matrix.cu", defines{"ELEMENT": "half", "WGMMA": d.useWGMMA()}},
		entry:  "peak_matrix_flops",
		grid:   driver.Grid{Blocks: problem.Tiles, Threads: warpgroup},
	}.with(gpu.Start(problem.A), gpu.Start(problem.B), gpu.Start(problem.C), problem.Steps)}
}
