package op

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

func declareBackward(t testing.TB, shape AttentionShape, dtype tensor.DType) *AttentionBackward {
	require.NoError(t, shape.Normalize(dtype))
	set := new(tensor.Set)
	p := (&attentionBackwardOp{shape, StageAll}).Declare(set, dtype).(*AttentionBackward)
	require.NoError(t, set.Allocate(1, tensor.Guarded))
	t.Cleanup(func() { require.NoError(t, set.Free()) })
	return p
}

// The last queries of self-attention are attention with fewer queries than keys, once the others' dO is zero.
func TestFewerQueriesAreTheLastOfSelfAttention(t *testing.T) {
	shape := AttentionShape{Batch: 2, Heads: 4, KVHeads: 2, Seq: 9, HeadDim: 5, Causal: true}
	whole := declareBackward(t, shape, tensor.F32)
	shape.Seq, shape.KVSeq = 4, 9
	late := declareBackward(t, shape, tensor.F32)
	copy(late.K.Tensor.F32(), whole.K.Tensor.F32())
	copy(late.V.Tensor.F32(), whole.V.Tensor.F32())
	for head := range 8 {
		copy(late.Q.Tensor.F32()[head*4*5:][:4*5], whole.Q.Tensor.F32()[(head*9+5)*5:])
		copy(late.DO.Tensor.F32()[head*4*5:][:4*5], whole.DO.Tensor.F32()[(head*9+5)*5:])
		clear(whole.DO.Tensor.F32()[head*9*5:][:5*5])
	}
	rng := rand.New(rand.NewPCG(1, 1))
	want, got := whole.Expect(rng), late.Expect(rng)
	require.Len(t, got[0].Rows, 8*4)
	for i, row := range got[0].Rows {
		require.InDeltaSlice(t, want[0].Rows[i/4*9+5+i%4].Want, row.Want, 1e-12)
	}
	for output := 1; output <= 2; output++ {
		require.InDeltaMapValues(t, expectedValues(want[output]), expectedValues(got[output]), 1e-12)
	}
	require.EqualValues(t, 8*(6+7+8+9)*4*5, (&attentionForwardOp{late.AttentionShape}).Work(tensor.F32).FLOPs)
	require.EqualValues(t, 4*(2*8*4*5+2*4*9*5+8*4), (&attentionForwardOp{late.AttentionShape}).Work(tensor.F32).Bytes)
}

func TestEqualQueriesGiveWhatEachWouldAlone(t *testing.T) {
	for _, causal := range []bool{false, true} {
		p := declareBackward(t, AttentionShape{Batch: 1, Heads: 3, KVHeads: 1, Seq: 40, KVSeq: 47, HeadDim: 6, Causal: causal, Scale: 30}, tensor.F32)
		r, rng := attentionReference{p.AttentionShape, p.Q, p.K, p.V, p.DO}, rand.New(rand.NewPCG(1, 1))
		keys := []int{0, 5, 8, 30, 46}
		head := &headSums{dk: newMatrix(len(keys), 6), dv: newMatrix(len(keys), 6)}
		r.sumKeyGradients(r.repeatQueries(rng, 0, 5), keySums{keys, map[int]*headSums{0: head}})
		alone := p.Expect(rng)
		for i, key := range keys {
			require.InDeltaSlice(t, alone[1].Rows[key].Want, head.dk.row(i), 1e-9)
			require.InDeltaSlice(t, alone[2].Rows[key].Want, head.dv.row(i), 1e-9)
		}
		require.Positive(t, math.Abs(head.dv.row(0)[0]))
	}
}

func TestEverySliceHasAChance(t *testing.T) {
	seen := map[int]bool{}
	for seed := range uint64(300) {
		for _, count := range []int{1, 4} {
			for _, slice := range choose(rand.New(rand.NewPCG(seed, 0)), 20, count) {
				seen[100*count+slice] = true
			}
		}
	}
	require.Len(t, seen, 2*20)
}

func TestEveryQueryOfASampledCaseHasAChance(t *testing.T) {
	r := attentionReference{AttentionShape: AttentionShape{Batch: 2, Heads: 3, KVHeads: 1, Seq: 50, KVSeq: 1 << 17, HeadDim: 128, Causal: true}}
	for _, products := range []float64{outProducts, queryGradientProducts} {
		seen := map[int]bool{}
		for seed := range uint64(2000) {
			queries := r.chooseQueries(rand.New(rand.NewPCG(seed, 0)), products)
			require.Less(t, len(queries), 15)
			for _, query := range queries {
				seen[query] = true
			}
		}
		require.Len(t, seen, 2*3*50)
	}
}

// The hash is that of a released series.
func TestKVSeqAtItsDefaultKeepsTheSeries(t *testing.T) {
	for _, more := range []string{"", `, "kv_seq": 128`} {
		spec := job.Spec{ID: job.ID{DType: "f32"}, Op: "attention-forward", Params: json.RawMessage(`{"batch": 1, "heads": 8, "seq": 128, "head_dim": 64` + more + `}`)}
		require.NoError(t, Define(&spec))
		require.Equal(t, "11fa98a74ffa121d", spec.Definition)
	}
}

func TestImpossibleKVSeq(t *testing.T) {
	for want, shape := range map[string]AttentionShape{
		"kv_seq (3) must be at least seq (4)":  {KVSeq: 3},
		"kv_chunks (2) must divide kv_seq (7)": {KVSeq: 7, KVChunks: 2},
		"the packed layout needs kv_seq":       {KVSeq: 7, Layout: LayoutPacked},
		"2^44":                                 {KVSeq: 1 << 50},
	} {
		shape.Batch, shape.Heads, shape.Seq, shape.HeadDim = 1, 1, 4, 8
		require.ErrorContains(t, shape.Normalize(tensor.BF16), want)
	}
}

// BenchmarkCheck times a large case's reference, and the two passes of its checksums.
func BenchmarkCheck(b *testing.B) {
	for name, spec := range map[string]struct{ op, params string }{
		"backward-16k":  {"attention-backward", `{"batch": 1, "heads": 32, "kv_heads": 4, "seq": 16384, "head_dim": 128, "causal": true}`},
		"backward-128k": {"attention-backward", `{"batch": 1, "heads": 4, "kv_heads": 1, "seq": 131072, "head_dim": 128}`},
		"decode-128k":   {"attention-forward", `{"batch": 2, "heads": 32, "kv_heads": 8, "seq": 1, "kv_seq": 131072, "head_dim": 128}`},
		"product-16k":   {"matmul", `{"m": 16384, "n": 16384, "k": 16384}`},
	} {
		b.Run(name, func(b *testing.B) {
			op, err := Parse(job.Spec{ID: job.ID{DType: "f16"}, Op: spec.op, Params: json.RawMessage(spec.params)})
			require.NoError(b, err)
			var set tensor.Set
			problem := op.Declare(&set, tensor.F16)
			require.NoError(b, set.Allocate(1, tensor.Guarded))
			for b.Loop() {
				for _, e := range problem.Expect(rand.New(rand.NewPCG(1, 1))) {
					e.Reader()
					e.Reader()
				}
			}
			require.NoError(b, set.Free())
		})
	}
}
