package attention

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kernelfarm/kernelfarm/internal/testenv/seeded"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/pool"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

func machineWith(t *testing.T, threads int) Machine {
	m := Machine{isa.Available()[0], pool.New(threads), UsualSizes}
	t.Cleanup(m.Pool.Close)
	return m
}

func TestEveryKernelsBlocksCoverTheSequenceWithoutStraddlingAChunk(t *testing.T) {
	m := machineWith(t, 5)
	seeded.Check(t, func(t *rapid.T) {
		s := op.AttentionShape{Batch: 1, Heads: rapid.IntRange(1, 20).Draw(t, "heads"), HeadDim: 8}
		s.QChunks, s.KVChunks = rapid.IntRange(1, 5).Draw(t, "q chunks"), rapid.IntRange(1, 5).Draw(t, "kv chunks")
		s.Seq = s.QChunks * s.KVChunks * rapid.IntRange(1, 400).Draw(t, "multiple")
		require.NoError(t, s.Normalize(tensor.F32))
		tilings := []tiling{newForward(m, s, tensor.F32).tiling}
		for _, stage := range []op.Stage{op.StageAll, op.StageDQ, op.StageDKV} {
			tilings = append(tilings, newBackward(m, &op.AttentionBackward{AttentionShape: s, DType: tensor.F32}, stage, false).tiling)
		}
		check := func(b blocks, chunks int) {
			end, chunkLen := 0, s.Seq/chunks
			for i := range b.count {
				block := b.at(i)
				require.Equal(t, end, block.start)
				require.True(t, block.len() > 0 && block.len() <= b.size)
				require.Equal(t, block.start/chunkLen, (block.end-1)/chunkLen)
				require.Equal(t, [2]int{i, i}, [2]int{b.holding(block.start), b.holding(block.end - 1)})
				end = block.end
			}
			require.Equal(t, s.Seq, end)
		}
		for _, tiles := range tilings {
			check(tiles.queries, s.QChunks)
			check(tiles.keys, s.KVChunks)
		}
	})
}

func TestBackwardIsFusedInWholeHeadsOrSplitOnesAsThreadsAndMemoryAllow(t *testing.T) {
	m := machineWith(t, 4)
	for _, c := range []struct{ heads, seq, passes, keyTasks int }{{64, 1024, 1, 1}, {16, 1024, 1, 2}, {1, 1024, 1, 16}, {1, 1 << 20, 2, 1}} {
		s := op.AttentionShape{Batch: 1, Heads: c.heads, Seq: c.seq, HeadDim: 64}
		require.NoError(t, s.Normalize(tensor.F32))
		p := &op.AttentionBackward{AttentionShape: s, DType: tensor.F16, Stage: op.StageAll}
		passes := choosePasses(m, p)
		require.Equal(t, [2]int{c.passes, c.keyTasks}, [2]int{len(passes), passes[0].keyTasks}, "%+v", c)
	}
}
