package cuda

import (
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// vanilla is the kernels of attention_vanilla.cu, still without arguments.
type vanilla struct {
	allDots, softmaxRows, differentiateRows, sumOverKeys, sumOverQueries launch
}

func (a *attention) newVanilla() (vanilla, error) {
	if elements := float64(a.queries()) * float64(a.Keys()); 4*elements > float64(a.device.gpu.MemoryBytes) {
		return vanilla{}, backend.Unsupported("a score matrix of %.1f GB does not fit in the GPU's memory", 4*elements/1e9)
	}
	tiles, err := a.chooseMMATiles(backend.Vanilla, 1)
	if err != nil {
		return vanilla{}, err
	}
	code := source{"attention_vanilla.cu", a.defines.with(tiles.defines())}
	kernel := func(entry string, grid driver.Grid) launch { return launch{source: code, entry: entry, grid: grid} }
	byQueries, byRows := a.mmaGrid(tiles, a.querySide()), driver.Grid{Blocks: a.queries(), Threads: warp}
	unsliced := byQueries
	unsliced.Slices = 1
	return vanilla{
		allDots:           kernel("all_dots", unsliced),
		softmaxRows:       kernel("softmax_rows", byRows),
		differentiateRows: kernel("differentiate_rows", byRows),
		sumOverKeys:       kernel("sum_over_keys", byQueries),
		sumOverQueries:    kernel("sum_over_queries", a.mmaGrid(tiles, a.keySide())),
	}, nil
}

func (a *attention) reserveMatrix(p *program) gpu.Address {
	return p.scratch.Reserve(tensor.F32, a.queries()*a.Keys())
}

func (a *attention) writeVanillaForward(p *program, f forward) error {
	kernels, err := a.newVanilla()
	if err != nil {
		return err
	}
	weights := a.reserveMatrix(p)
	p.path, p.steps = a.mmaPath(), []step{
		kernels.allDots.with(f.q, f.k, weights),
		kernels.softmaxRows.with(weights, f.lse),
		kernels.sumOverKeys.with(weights, f.v, float32(1), f.o),
	}
	return nil
}

func (a *attention) writeVanillaBackward(p *program, b backward) error {
	kernels, err := a.newVanilla()
	if err != nil {
		return err
	}
	weights, gradient := a.reserveMatrix(p), a.reserveMatrix(p)
	p.path, p.steps = a.mmaPath(), append(p.steps,
		kernels.allDots.with(b.q, b.k, weights),
		kernels.allDots.with(b.dO, b.v, gradient),
		kernels.differentiateRows.with(weights, gradient, b.lse, b.rowSums),
	)
	if b.Stage != op.StageDKV {
		p.steps = append(p.steps, kernels.sumOverKeys.with(gradient, b.k, a.layout.Scale, gpu.View(b.DQ)))
	}
	if b.Stage != op.StageDQ {
		p.steps = append(p.steps,
			kernels.sumOverQueries.with(gradient, b.q, a.layout.Scale, gpu.View(b.DK)),
			kernels.sumOverQueries.with(weights, b.dO, float32(1), gpu.View(b.DV)),
		)
	}
	return nil
}
