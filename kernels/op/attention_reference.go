package op

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/parallel"
)

// runningSoftmax takes logits one at a time. The zero value has seen none.
type runningSoftmax struct{ peak, total float64 }

// add returns the logit's weight, which is not yet divided by total, and what earlier weights must be multiplied by.
func (s *runningSoftmax) add(logit float64) (weight, shrink float64) {
	weight, shrink = 1, 1
	switch {
	case s.total == 0:
		s.peak = logit
	case logit > s.peak:
		shrink, s.peak = math.Exp(s.peak-logit), logit
	default:
		weight = math.Exp(logit - s.peak)
	}
	s.total = s.total*shrink + weight
	return weight, shrink
}

// addRow keeps sum the weighted sum of the rows so far.
func (s *runningSoftmax) addRow(sum []float64, logit float64, row []float64) {
	weight, shrink := s.add(logit)
	scale(sum, shrink)
	addScaled(sum, weight, row)
}

func (s *runningSoftmax) logSum() float64 { return s.peak + math.Log(s.total) }

// queryAt is the offset of a query's row, given its RowIndex.
func (s AttentionShape) queryAt(v HeadView, query int) int {
	return v.At(query/s.Seq/s.Heads, query/s.Seq%s.Heads, query%s.Seq)
}

// keyAt is the offset of a key's row. KV heads are counted through the whole batch.
func (s AttentionShape) keyAt(v HeadView, kvHead, key int) int {
	return v.At(kvHead/s.KVHeads, kvHead%s.KVHeads, key)
}

func (s AttentionShape) readQuery(dst []float64, v HeadView, query int) {
	v.Tensor.Read(dst, s.queryAt(v, query))
}

// groupLen is the number of queries that share a KV head. Their RowIndexes are adjacent.
func (s AttentionShape) groupLen() int { return s.Group() * s.Seq }

// attentionReference computes attention in float64 for chosen queries, which it names by their RowIndex.
// It decodes keys as it goes, so its memory does not grow with the sequence.
type attentionReference struct {
	AttentionShape
	q, k, v, dOut HeadView
}

func (s AttentionShape) queryCost(products float64) float64 {
	return float64(s.HeadDim) * (products*s.pairs()/s.queryRows() + keepingCost)
}

// chooseQueries spreads over all heads the queries that the budget allows, at so many products a pair.
func (r attentionReference) chooseQueries(rng *rand.Rand, products float64) []int {
	all := int(r.queryRows())
	queries := chooseSlices(rng, all, r.queryCost(products))
	if r.Causal && len(queries) >= 3 && len(queries) < all && rng.IntN(all) >= len(queries) {
		// The very first row is far larger than most, and in a small sample would hide their errors. So it gets only the chance that any row has.
		queries[0] = r.Seq - 1
		slices.Sort(queries)
	}
	return slices.Compact(queries)
}

// inBatches calls body, on all cores, for runs of sorted queries that share a KV head. first is a run's place in queries.
func (r attentionReference) inBatches(queries []int, body func(first int, batch []int)) {
	// Decoding a key costs about as much as two queries do.
	longest := min(32, max(4, len(queries)/(2*runtime.GOMAXPROCS(0))))
	starts := []int{0}
	for i, query := range queries {
		if first := starts[len(starts)-1]; i-first == longest || query/r.groupLen() != queries[first]/r.groupLen() {
			starts = append(starts, i)
		}
	}
	starts = append(starts, len(queries))
	parallel.For(len(starts)-1, func(n int) { body(starts[n], queries[starts[n]:starts[n+1]]) })
}

func (r attentionReference) readQueries(v HeadView, queries []int) matrix {
	m := newMatrix(len(queries), r.HeadDim)
	for i, query := range queries {
		r.readQuery(m.row(i), v, query)
	}
	return m
}

// eachPair calls visit for each key that batch[i] sees, in the order of the keys.
func (r attentionReference) eachPair(batch []int, visit func(i, position int, logit float64, key, value []float64)) {
	queries, kvHead := r.readQueries(r.q, batch), batch[0]/r.groupLen()
	visible := make([]int, len(batch))
	for i, query := range batch {
		visible[i] = r.Visible(query % r.Seq)
	}
	key, value := make([]float64, r.HeadDim), make([]float64, r.HeadDim)
	for position := range slices.Max(visible) {
		r.k.Tensor.Read(key, r.keyAt(r.k, kvHead, position))
		r.v.Tensor.Read(value, r.keyAt(r.v, kvHead, position))
		for i := range batch {
			if position < visible[i] {
				visit(i, position, r.Scale*dot(queries.row(i), key), key, value)
			}
		}
	}
}

// queryGradients gives chosen rows of dQ, and a row's mean sum of the squares of the terms that cancel in it.
func (r attentionReference) queryGradients(rng *rand.Rand, dq HeadView) (rows []Row, termSquares float64) {
	queries := r.chooseQueries(rng, queryGradientProducts)
	rows, squares := make([]Row, len(queries)), make([]float64, len(queries))
	r.inBatches(queries, func(first int, batch []int) {
		// With weights p and terms t = p·(dO·v), dQ = scale·(Σ t·k − Σ t · Σ p·k).
		weights, terms, squares := make([]runningSoftmax, len(batch)), make([]float64, len(batch)), squares[first:]
		dOut, byTerm, byWeight := r.readQueries(r.dOut, batch), newMatrix(len(batch), r.HeadDim), newMatrix(len(batch), r.HeadDim)
		r.eachPair(batch, func(i, _ int, logit float64, key, value []float64) {
			weight, shrink := weights[i].add(logit)
			term := weight * dot(dOut.row(i), value)
			terms[i], squares[i] = terms[i]*shrink+term, squares[i]*shrink*shrink+term*term
			scale(byTerm.row(i), shrink)
			scale(byWeight.row(i), shrink)
			addScaled(byTerm.row(i), term, key)
			addScaled(byWeight.row(i), weight, key)
		})
		for i, query := range batch {
			factor := r.Scale / weights[i].total
			addScaled(byTerm.row(i), -terms[i]/weights[i].total, byWeight.row(i))
			scale(byTerm.row(i), factor)
			rows[first+i], squares[i] = Row{r.queryAt(dq, query), byTerm.row(i)}, squares[i]*factor*factor
		}
	})
	for _, sum := range squares {
		termSquares += sum / float64(len(squares))
	}
	return rows, termSquares
}
