package decode

import (
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
)

// attention is the scratch of Attend. The cache is cut into chunks, so that more threads
// than KV heads have work; each chunk has a softmax of its own, and a last pass joins them.
type attention struct {
	chunks int
	// sums is [Heads][chunks][HeadDim], and softmaxes is [Heads][chunks].
	sums      []float32
	softmaxes []softmax
	// scores is each thread's [Group][chunkLen].
	scores [][]float32
}

// softmax is what normalizes one chunk: its largest logit, and its weights' total relative to that.
type softmax struct{ largest, total float32 }

func (t *Tuned) initAttention() {
	chunks := round.Pieces(t.Positions(), chunkLen)
	t.attention = attention{chunks: chunks, sums: make([]float32, t.QWidth()*chunks), softmaxes: make([]softmax, t.Heads*chunks)}
	for range t.threads.Threads() {
		t.attention.scores = append(t.attention.scores, make([]float32, t.Group()*chunkLen))
	}
}

// Attend implements gpu.DecodeSteps.
func (t *Tuned) Attend(y, keys, values, qkv gpu.Address) {
	a, cache := &t.attention, t.appendToCache(t.DecodeShape, keys, values, qkv)
	t.products.shares.each(t.KVHeads*a.chunks, func(thread, i int) { t.attendChunk(cache, i/a.chunks, i%a.chunks, a.scores[thread]) })
	out := t.floats(y, t.QWidth())
	for head := range t.Heads {
		t.joinChunks(out[head*t.HeadDim:][:t.HeadDim], head, a.scores[0])
	}
}

func (t *Tuned) attendChunk(cache layerCache, kvHead, chunk int, scores []float32) {
	a, firstHead, scale := &t.attention, kvHead*t.Group(), float32(t.AttentionScale())
	at, rows := t.CacheAt(0, kvHead, chunk*chunkLen), min(chunkLen, t.Positions()-chunk*chunkLen)
	t.dotRows(&scores[0], &cache.queries[firstHead*t.HeadDim], &cache.keys[at], t.Group(), rows, t.HeadDim)
	for i := range t.Group() {
		weights, slot := scores[i*chunkLen:][:rows], (firstHead+i)*a.chunks+chunk
		s := softmax{largest: scale * slices.Max(weights)}
		t.exponentiate(&weights[0], round.Pieces(rows, vectorLen)*vectorLen, scale, -s.largest)
		for _, weight := range weights {
			s.total += weight
		}
		a.softmaxes[slot] = s
		clear(a.sums[slot*t.HeadDim:][:t.HeadDim])
	}
	t.addRows(&a.sums[(firstHead*a.chunks+chunk)*t.HeadDim], &scores[0], &cache.values[at], t.Group(), rows, t.HeadDim, a.chunks*t.HeadDim)
}

func (t *Tuned) joinChunks(out []float32, head int, weight []float32) {
	a := &t.attention
	softmaxes, largest, total := a.softmaxes[head*a.chunks:][:a.chunks], math.Inf(-1), 0.0
	for _, s := range softmaxes {
		largest = max(largest, float64(s.largest))
	}
	for _, s := range softmaxes {
		total += float64(s.total) * math.Exp(float64(s.largest)-largest)
	}
	clear(out)
	for chunk, s := range softmaxes {
		weight[0] = float32(math.Exp(float64(s.largest)-largest) / total)
		t.addRows(&out[0], &weight[0], &a.sums[(head*a.chunks+chunk)*t.HeadDim], 1, 1, t.HeadDim, 0)
	}
}
