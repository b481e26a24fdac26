package op

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

type attentionVector struct {
	AttentionShape
	Q, K, V, DO, O, LSE, DQ, DK, DV []float64
}

// readPyTorchVectors decodes the answers that PyTorch computed in float64.
func readPyTorchVectors(t *testing.T, into any) {
	content, err := os.ReadFile("testdata/pytorch.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, into))
}

// eachElement pairs the offsets of a view with those of a [batch, heads, seq, head_dim] array.
func eachElement(s AttentionShape, view HeadView, n int, body func(inView, inArray int)) {
	heads := n / (s.Batch * s.Seq * s.HeadDim)
	for i := range n {
		row := i / s.HeadDim
		body(view.At(row/s.Seq/heads, row/s.Seq%heads, row%s.Seq)+i%s.HeadDim, i)
	}
}

func expectedValues(e Expectation) map[int]float64 {
	values := map[int]float64{}
	for _, row := range e.Rows {
		for i, want := range row.Want {
			values[row.Offset+i] = want
		}
	}
	return values
}

func TestAttentionReferencesMatchPyTorch(t *testing.T) {
	var vectors struct{ Attention []attentionVector }
	readPyTorchVectors(t, &vectors)
	require.Len(t, vectors.Attention, 3)
	for _, v := range vectors.Attention {
		for _, layout := range []Layout{LayoutBHTD, LayoutBTHD, LayoutPacked} {
			if layout == LayoutPacked && v.Heads != v.KVHeads {
				continue
			}
			shape := v.AttentionShape
			shape.Layout = layout
			require.NoError(t, shape.Normalize(tensor.F32))
			var set tensor.Set
			forward := (&attentionForwardOp{shape}).Declare(&set, tensor.F32).(*AttentionForward)
			backward := (&attentionBackwardOp{shape, StageAll}).Declare(&set, tensor.F32).(*AttentionBackward)
			require.NoError(t, set.Allocate(1, tensor.Guarded))
			for view, values := range map[HeadView][]float64{
				forward.Q: v.Q, forward.K: v.K, forward.V: v.V,
				backward.Q: v.Q, backward.K: v.K, backward.V: v.V, backward.DO: v.DO,
			} {
				eachElement(shape, view, len(values), func(at, i int) { view.Tensor.F32()[at] = float32(values[i]) })
			}

			rng := rand.New(rand.NewPCG(1, 1))
			outputs, gradients := forward.Expect(rng), backward.Expect(rng)
			requireView := func(e Expectation, view HeadView, want []float64) {
				got := expectedValues(e)
				require.Len(t, got, len(want), e.Name)
				eachElement(shape, view, len(want), func(at, i int) {
					require.InDelta(t, want[i], got[at], 1e-10, "%s[%d] in layout %s", e.Name, i, layout)
				})
			}
			requireView(outputs[0], forward.O, v.O)
			requireView(gradients[0], backward.DQ, v.DQ)
			requireView(gradients[1], backward.DK, v.DK)
			requireView(gradients[2], backward.DV, v.DV)
			lse := expectedValues(outputs[1])
			for i, want := range v.LSE {
				require.InDelta(t, want, lse[i], 1e-10)
			}
			require.NoError(t, set.Free())
		}
	}
}

func TestCancellationFloorIsIdleOnRealShapes(t *testing.T) {
	for _, scale := range []float64{0, 1} {
		op := &attentionBackwardOp{AttentionShape: AttentionShape{Batch: 1, Heads: 1, Seq: 256, HeadDim: 128, Causal: true, Scale: scale}}
		require.NoError(t, op.Normalize(tensor.F32))
		var set tensor.Set
		problem := op.Declare(&set, tensor.F32)
		require.NoError(t, set.Allocate(1, tensor.Guarded))
		for _, e := range problem.Expect(rand.New(rand.NewPCG(1, 1))) {
			squares := 0.0
			for _, row := range e.Rows {
				squares += dot(row.Want, row.Want)
			}
			require.Less(t, e.Floor, math.Sqrt(squares/float64(e.Tensor.Len())), "%s at scale %g", e.Name, scale)
		}
		require.NoError(t, set.Free())
	}
}

func TestAttentionWork(t *testing.T) {
	shape := AttentionShape{Batch: 64, Heads: 6, Seq: 512, HeadDim: 64, Causal: true}
	require.NoError(t, shape.Normalize(tensor.F32))
	const causalFLOPs = 64 * 6 * (512 * 513 / 2) * 4 * 64
	require.EqualValues(t, causalFLOPs, (&attentionForwardOp{shape}).Work(tensor.F32).FLOPs)
	require.EqualValues(t, 2.5*causalFLOPs, (&attentionBackwardOp{shape, StageAll}).Work(tensor.F32).FLOPs)
	require.EqualValues(t, 64*6*512*(4*64*4+4), (&attentionForwardOp{shape}).Work(tensor.F32).Bytes)
	shape.Causal = false
	require.EqualValues(t, 64*6*512*512*4*64, (&attentionForwardOp{shape}).Work(tensor.F32).FLOPs)
}

func TestSlicesOfALargeCaseFollowTheSeed(t *testing.T) {
	choose := func(seed uint64) []int { return chooseSlices(rand.New(rand.NewPCG(seed, 0)), 1000, referenceBudget/10) }
	first := choose(1)
	require.Len(t, first, 10)
	require.Equal(t, []int{0, 999}, []int{first[0], first[9]})
	require.Equal(t, first, choose(1))
	require.NotEqual(t, first, choose(2))
}
