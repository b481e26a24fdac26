package ipu

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kernelfarm/kernelfarm/internal/testenv/seeded"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// Were these cut further, the chunked suite would time the same graph under several names.
func TestTheLargestChunkedCaseKeepsItsChunks(t *testing.T) {
	shape := op.AttentionShape{Batch: 1, Heads: 8, KVHeads: 8, Seq: 2048, HeadDim: 128, QChunks: 2, KVChunks: 2}
	const backwardTensors = 8 * 8 * 2048 * 128 * 2
	cut, err := chooseBlocking(shape, float64(modelCard.memoryBytes()-backwardTensors))
	require.NoError(t, err)
	assert.Equal(t, blocking{2, 2}, cut)
}

func TestBlockingFitsWithinChunksInTheFewestSteps(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		small := func(name string, most int) int { return rapid.IntRange(1, most).Draw(t, name) }
		s := op.AttentionShape{
			Batch: small("batch", 8), KVHeads: small("kv heads", 3), HeadDim: small("head dim", 64),
			QChunks: small("q chunks", 3), KVChunks: small("kv chunks", 4),
		}
		s.Heads, s.Seq = s.KVHeads*small("group", 3), s.QChunks*s.KVChunks*small("rest", 12)
		room := float64(int(1) << small("log room", 26))

		cut, err := chooseBlocking(s, room)
		if err != nil {
			require.Greater(t, blocking{s.Seq, s.Seq}.workingBytes(s), room)
			return
		}
		allowed := func(b blocking) bool {
			divides := s.Seq%b.queries == 0 && s.Seq%b.keys == 0
			return divides && b.queries%s.QChunks == 0 && b.keys%s.KVChunks == 0 && b.workingBytes(s) <= room
		}
		require.True(t, allowed(cut), "%+v", cut)
		for queries := 1; queries <= s.Seq; queries++ {
			for keys := 1; queries*keys < cut.queries*cut.keys; keys++ {
				require.False(t, allowed(blocking{queries, keys}), "%d by %d has fewer steps than %+v", queries, keys, cut)
			}
		}
	})
}
