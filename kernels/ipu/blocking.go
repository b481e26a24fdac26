package ipu

import "github.com/kernelfarm/kernelfarm/kernels/op"

// blocking counts the equal blocks that flash attention cuts queries and keys into.
type blocking struct{ queries, keys int }

// workingCopies is how many times a step's f32 blocks must fit. The backward pass has
// about four copies live, and Poplar needs as much again for code, exchange and partial sums.
const workingCopies = 8

// logitBytes is the size of the f32 logits of one pair of blocks, over all heads.
func (b blocking) logitBytes(s op.AttentionShape) float64 {
	return 4 * float64(s.Batch*s.Heads) * float64(s.Seq/b.queries) * float64(s.Keys()/b.keys)
}

// workingBytes estimates the memory that a step needs.
func (b blocking) workingBytes(s op.AttentionShape) float64 {
	rows := s.Batch * (s.Heads*(s.Seq/b.queries) + s.KVHeads*(s.Keys()/b.keys))
	return workingCopies * (b.logitBytes(s) + 4*float64(rows)*float64(s.HeadDim))
}

// chooseBlocking keeps the job's chunks if they fit in room. Otherwise it cuts
// them further, into the fewest steps that do, and of those the smallest.
func chooseBlocking(s op.AttentionShape, room float64) (blocking, error) {
	finest := blocking{s.Seq, s.Keys()}
	if needed := finest.workingBytes(s); needed > room {
		return finest, tooLarge(needed - room)
	}
	best, keyCuts := finest, divisors(s.Keys()/s.KVChunks)
	for _, queryCuts := range divisors(s.Seq / s.QChunks) {
		for _, cuts := range keyCuts {
			b := blocking{s.QChunks * queryCuts, s.KVChunks * cuts}
			steps, fewest := b.queries*b.keys, best.queries*best.keys
			if b.workingBytes(s) <= room && (steps < fewest || steps == fewest && b.workingBytes(s) < best.workingBytes(s)) {
				best = b
			}
		}
	}
	return best, nil
}

func divisors(n int) []int {
	var found []int
	for d := 1; d*d <= n; d++ {
		if n%d == 0 {
			found = append(found, d, n/d)
		}
	}
	return found
}
