package abtest

import (
	"math"
	"slices"
)

// Pair is one round: the seconds that one fresh process of each side measured.
// A pair with a time that is not positive and finite uses up its round and counts for nothing.
type Pair struct{ Base, Head float64 }

// Judge weighs all pairs so far, in the order of their rounds. It may be called
// after every round. Once a finding is Done, further pairs do not change it.
func (r Rule) Judge(pairs []Pair) Finding {
	r = r.withDefaults()
	pairs = pairs[:min(len(pairs), r.MaxRounds)]
	if n := r.FewestRounds(); len(pairs) >= n && constant(pairs[:n]) {
		shift := math.Log(pairs[0].Head) - math.Log(pairs[0].Base)
		return r.conclude(evidence{shift: shift, low: shift, high: shift, above: shift > 0, below: shift < 0}, true)
	}
	if r.InTurns {
		pairs = levelled(pairs)
	}
	looks := r.looks()
	last := looks[len(looks)-1]
	looks = slices.DeleteFunc(looks, func(l look) bool { return l.rounds > len(pairs) })
	if len(looks) == 0 {
		return r.conclude(noEvidence(middle(differences(logTimes(pairs)))), false)
	}
	for _, l := range looks[:len(looks)-1] {
		// The interval costs far more than the three tests that show whether it is needed.
		if test := newSwapTest(logTimes(pairs[:l.rounds])); r.mayGiveUp(l) || test.mayDecide(l, r.margin()) {
			if f := r.weigh(test, l, last); f.Done {
				return f
			}
		}
	}
	l := looks[len(looks)-1]
	return r.weigh(newSwapTest(logTimes(pairs[:l.rounds])), l, last)
}

func (r Rule) weigh(test *swapTest, l, last look) Finding {
	e := test.weigh(l, r.margin())
	return r.conclude(e, l == last || r.mayGiveUp(l) && r.futile(e, l, last))
}

// levelled divides each pair by its geometric mean, which swapping the pair leaves as it is. The test is then one of the
// signed ranks of the ratios. Otherwise a machine whose speed moves between rounds would leave it little but their signs.
func levelled(pairs []Pair) []Pair {
	pairs = slices.Clone(pairs)
	for i, p := range pairs {
		if p.usable() {
			pairs[i] = Pair{math.Sqrt(p.Base / p.Head), math.Sqrt(p.Head / p.Base)}
		}
	}
	return pairs
}

func (p Pair) usable() bool { return usable(p.Base) && usable(p.Head) }

func constant(pairs []Pair) bool {
	return pairs[0].usable() && !slices.ContainsFunc(pairs, func(p Pair) bool { return p != pairs[0] })
}

func logTimes(pairs []Pair) (base, head []float64) {
	base, head = make([]float64, 0, len(pairs)), make([]float64, 0, len(pairs))
	for _, p := range pairs {
		if p.usable() {
			base, head = append(base, math.Log(p.Base)), append(head, math.Log(p.Head))
		}
	}
	return base, head
}
