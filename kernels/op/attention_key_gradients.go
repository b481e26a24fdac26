package op

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// One row of dK or dV depends on the softmax of every query that sees the key, so it costs a
// whole head's forward pass. Where that is too much, the chosen head's queries are rewritten
// as random picks from a few of them. Equal queries share their logits, and one pass
// over the keys then serves them all. dO stays as it was, so no two rows of dQ are alike.
const (
	// headBudget is the most multiply-adds that one KV head may cost with its queries as they are.
	headBudget = 6 * referenceBudget
	// keyProducts is what the reference spends on a pair.
	keyProducts = 6
	// fewestDistinctQueries keeps it unlikely that a kernel which mixes two queries up finds them equal.
	fewestDistinctQueries = 8
	// mostKeyElements bounds the part of one head's dK that is checked.
	mostKeyElements = 1 << 20
)

// keyGradients gives chosen rows of dK and dV, from chosen KV heads.
func (r attentionReference) keyGradients(rng *rand.Rand, dk, dv HeadView) (dkRows, dvRows []Row) {
	kvHeads, dim := r.Batch*r.KVHeads, float64(r.HeadDim)
	headCost := dim * (keyProducts*r.pairs()/float64(kvHeads) + keepingCost*float64(r.Keys()))
	distinct := r.groupLen()
	if headCost > headBudget {
		distinct = min(distinct, max(fewestDistinctQueries, int(headBudget/(keyProducts*dim*float64(r.Keys())))))
	}
	sums := keySums{keys: choose(rng, r.Keys(), mostKeyElements/r.HeadDim), ofHead: map[int]*headSums{}}
	var equals [][]int
	for _, kvHead := range chooseSlices(rng, kvHeads, headCost) {
		head := &headSums{dk: newMatrix(len(sums.keys), r.HeadDim), dv: newMatrix(len(sums.keys), r.HeadDim)}
		sums.ofHead[kvHead] = head
		for i, key := range sums.keys {
			dkRows = append(dkRows, Row{r.keyAt(dk, kvHead, key), head.dk.row(i)})
			dvRows = append(dvRows, Row{r.keyAt(dv, kvHead, key), head.dv.row(i)})
		}
		equals = append(equals, r.repeatQueries(rng, kvHead, distinct)...)
	}
	r.sumKeyGradients(equals, sums)
	return dkRows, dvRows
}

// sumKeyGradients adds to sums what sets of equal queries give. A set's last query leads it.
func (r attentionReference) sumKeyGradients(equals [][]int, sums keySums) {
	ledBy := map[int][]int{}
	for _, queries := range equals {
		ledBy[queries[len(queries)-1]] = queries
	}
	r.inBatches(slices.Sorted(maps.Keys(ledBy)), func(_ int, batch []int) {
		sets := make([]equalQueries, len(batch))
		for i, leader := range batch {
			sets[i].queries = ledBy[leader]
		}
		r.attendEqualQueries(batch, sets)
		r.addKeyGradients(batch, sets, sums)
	})
}

// repeatQueries leaves a KV head with at most so many distinct queries. It returns the sets
// of equal ones, each in the order of their positions, so that the last sees the most keys.
func (r attentionReference) repeatQueries(rng *rand.Rand, kvHead, distinct int) [][]int {
	sets, first := make([][]int, distinct), kvHead*r.groupLen()
	for i := range r.groupLen() {
		original := i
		if i >= distinct {
			original = rng.IntN(distinct)
			r.q.Tensor.Copy(r.queryAt(r.q, first+i), tensor.Span{Offset: r.queryAt(r.q, first+original), Len: r.HeadDim})
		}
		sets[original] = append(sets[original], first+i)
	}
	for _, set := range sets {
		slices.SortFunc(set, func(a, b int) int { return cmp.Compare(a%r.Seq, b%r.Seq) })
	}
	return sets
}

// equalQueries is queries with the same vector, and what the forward pass gave each.
type equalQueries struct {
	queries          []int
	logSums, rowSums []float64
}

// attendEqualQueries is the forward pass. A query's softmax is that of its set's leader, stopped early.
func (r attentionReference) attendEqualQueries(leaders []int, sets []equalQueries) {
	weights, outs, dOut := make([]runningSoftmax, len(sets)), newMatrix(len(sets), r.HeadDim), make([]float64, r.HeadDim)
	r.eachPair(leaders, func(i, position int, logit float64, _, value []float64) {
		weights[i].addRow(outs.row(i), logit, value)
		set := &sets[i]
		for _, query := range set.queries[len(set.logSums):] {
			if r.Visible(query%r.Seq) > position+1 {
				break
			}
			r.readQuery(dOut, r.dOut, query)
			set.logSums = append(set.logSums, weights[i].logSum())
			set.rowSums = append(set.rowSums, dot(dOut, outs.row(i))/weights[i].total)
		}
	})
}

// keySums is dK and dV at the chosen keys of the chosen KV heads.
type keySums struct {
	keys   []int
	ofHead map[int]*headSums
}

type headSums struct {
	sync.Mutex
	dk, dv matrix
}

// addKeyGradients goes from the last key to the first, so a set's queries join as they come to see
// the key. It keeps the sums of their dO and of their row sums, weighted as the newest one's softmax is.
func (r attentionReference) addKeyGradients(leaders []int, sets []equalQueries, sums keySums) {
	kvHead, queries := leaders[0]/r.groupLen(), r.readQueries(r.q, leaders)
	head := sums.ofHead[kvHead]
	joined, dOuts, rowSums := make([]int, len(sets)), newMatrix(len(sets), r.HeadDim), make([]float64, len(sets))
	work := newMatrix(5, r.HeadDim)
	key, value, dOut, dk, dv := work.row(0), work.row(1), work.row(2), work.row(3), work.row(4)
	for n, position := range slices.Backward(sums.keys) {
		r.k.Tensor.Read(key, r.keyAt(r.k, kvHead, position))
		r.v.Tensor.Read(value, r.keyAt(r.v, kvHead, position))
		clear(dk)
		clear(dv)
		for i, set := range sets {
			next := len(set.queries) - 1 - joined[i]
			for ; next >= 0 && r.Visible(set.queries[next]%r.Seq) > position; next-- {
				if joined[i]++; joined[i] > 1 {
					shrink := math.Exp(set.logSums[next] - set.logSums[next+1])
					scale(dOuts.row(i), shrink)
					rowSums[i] *= shrink
				}
				r.readQuery(dOut, r.dOut, set.queries[next])
				addScaled(dOuts.row(i), 1, dOut)
				rowSums[i] += set.rowSums[next]
			}
			if joined[i] > 0 {
				weight := math.Exp(r.Scale*dot(queries.row(i), key) - set.logSums[next+1])
				addScaled(dv, weight, dOuts.row(i))
				addScaled(dk, r.Scale*weight*(dot(dOuts.row(i), value)-rowSums[i]), queries.row(i))
			}
		}
		head.Lock()
		addScaled(head.dk.row(n), 1, dk)
		addScaled(head.dv.row(n), 1, dv)
		head.Unlock()
	}
}
