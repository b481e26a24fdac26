package cuda

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// quantizedProduct is the shape of a matrix of decode, or of two that are multiplied together.
type quantizedProduct struct{ outputs, inputs, matrices int }

// A tile of decode_tile.cuh has warpRows rows, and is as wide as a block of Q4_K.
const tileColumns = tensor.Q4KLen

// tiles is how many tiles deep the rows of one of so many blocks are.
func (q quantizedProduct) tiles(blocks int) int {
	return round.Pieces(round.Pieces(q.outputs, blocks), warpRows/q.matrices)
}

// layersKernel is a decode problem for decode_layers.cu, which runs all its layers in one launch.
type layersKernel struct {
	op.DecodeShape
	entry    string
	products []quantizedProduct
	tensors  []*tensor.Tensor
}

const entryToken = "token"

func newLayersKernel(s op.DecodeShape, problem op.Problem) (layersKernel, bool) {
	// A wider head would not stay in registers.
	const widestHead = 512
	ffn, wholeTiles := []quantizedProduct{{s.Intermediate, s.Hidden, 2}, {s.Hidden, s.Intermediate, 1}}, s.Intermediate%tileColumns == 0
	switch p := problem.(type) {
	case *op.DecodeFFN:
		return layersKernel{s, "ffn", ffn, []*tensor.Tensor{p.Y, p.X, p.Gate, p.Up, p.Down}}, wholeTiles
	case *op.DecodeToken:
		return layersKernel{
			s, entryToken, append(ffn, quantizedProduct{s.QKVWidth(), s.Hidden, 1}, quantizedProduct{s.Hidden, s.QWidth(), 1}),
			[]*tensor.Tensor{p.Y, p.Keys, p.Values, p.X, p.AttentionNorm, p.QKVWeights, p.OWeights, p.FFNNorm, p.Gate, p.Up, p.Down},
		}, wholeTiles && s.HeadDim <= widestHead
	}
	return layersKernel{}, false
}

// writeLayers reports false where a problem takes a launch for each step.
func (d planner) writeLayers(p *program, s op.DecodeShape, problem op.Problem) bool {
	const mostWarps, mostAttending, mostRanges, mostLayerStages, padding = 11, 16, 16, 16, 16
	k, ok := newLayersKernel(s, problem)
	if !ok || !d.useWGMMA() {
		return false
	}
	// Every block must have a row of every matrix.
	blocks, across := min(d.gpu.Multiprocessors, tileColumns), s.Hidden/tileColumns
	warps, teams, ahead := max(4, round.Pieces(across, round.Pieces(across, mostWarps))), 2, 2
	requireKept := d.tuning.apply("layers", map[string]*int{"warps": &warps, "teams": &teams, "ahead": &ahead})
	teams = min(teams, (mostThreads/warp-1)/warps)

	inputs, sums := 0, 0
	for _, q := range k.products {
		inputs, sums = max(inputs, q.inputs), max(sums, q.tiles(blocks)*warpRows*(round.Up(q.inputs/tileColumns, 4)|4))
	}
	splits, partial := max(1, min(mostRanges, blocks/k.Heads, k.Positions()/positionsPerSplit)), partialFloats(k.HeadDim)
	attending := min(mostAttending, teams*warps, round.Pieces(k.Positions(), splits))
	floats, mail := (inputs+tensor.Q80Len)/4+2*inputs/tensor.Q80Len+sums+warp, k.Intermediate
	if k.entry == entryToken {
		floats += max(attending, splits)*partial + 3*k.HeadDim + round.Pieces(k.Hidden, blocks)
		mail += k.QKVWidth() + k.QWidth() + 2*k.Hidden + k.Heads*splits*partial
	}
	fixedBytes, stageBytes := tensor.F32.Bytes(floats)+padding, warpRows*(warps*tensor.Q4K.Bytes(tileColumns)|padding)+barrierPairBytes
	stages := min(mostLayerStages, (d.gpu.SharedPerBlock-fixedBytes)/stageBytes)
	if ahead = min(ahead, stages-teams); ahead < 1 {
		d.tuning.refuse("layers")
		return false
	}
	requireKept()

	progress := 1 + blocks
	arguments := []any{p.scratch.Reserve(tensor.F32, progress), p.scratch.Reserve(tensor.F32, mail)}
	for _, t := range k.tensors {
		arguments = append(arguments, gpu.Start(t))
	}
	grid := driver.Grid{Blocks: blocks, Threads: (teams*warps + 1) * warp, SharedBytes: fixedBytes + stages*stageBytes}
	p.path, p.steps = pathMMA, []step{launch{
		source: source{"decode_layers.cu", modelDefines(s).with(defines{
			"BUILD_" + k.entry: true, "LAYERS": k.Layers,
			"BLOCKS": blocks, "WARPS": warps, "TEAMS": teams, "STAGES": stages, "AHEAD": ahead, "SPLITS": splits, "ATTENDING": attending,
			"MOST_INPUTS": inputs, "MOST_SUMS": sums, "SHARED_BYTES": grid.SharedBytes, "PARTIAL_BYTES": tensor.F32.Bytes(partial),
			"PROGRESS_BYTES": tensor.F32.Bytes(progress), "MAIL_BYTES": tensor.F32.Bytes(mail),
		})},
		entry: k.entry, grid: grid, arguments: arguments, together: true,
	}}
	return true
}
