package supervise

import (
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

// tail follows what a round's quickest turns leave out. Other programs lengthen either side's samples alike, but a kernel
// that is slow in only some calls lengthens its own.
type tail struct {
	// inTurns is how far the log ratio of a pair's means lay from that of its quickest samples, and ofTurns how far the latter lay from its round's.
	inTurns, ofTurns lean
	rounds           float64
}

// shows reports whether the quickest turns miss a difference between the sides. Being wrong costs only precision.
// Disturbed turns come in runs, so those must lean further, but no further than one round's could: a slow kernel has so
// few turns that it would be found the same first.
func (t *tail) shows() bool {
	return t.rounds > 0 && (t.inTurns.beyond(3) || t.ofTurns.beyond(min(4, math.Sqrt(t.ofTurns.pairs/t.rounds))))
}

// lean sums up a log ratio over all pairs of turns so far.
type lean struct{ pairs, sum, squares float64 }

func (l *lean) add(x float64) { l.pairs, l.sum, l.squares = l.pairs+1, l.sum+x, l.squares+x*x }

func (l *lean) beyond(standardErrors float64) bool {
	const least = 0.01
	return math.Abs(l.sum) > max(standardErrors*math.Sqrt(l.squares), least*l.pairs)
}

// quickest gives the logarithms of a side's quickest turns, in order. Whatever disturbs a turn makes it slower, and
// the sides have had the same moments to choose from.
func quickest(turns []protocol.Report) []float64 {
	const fewest, share = 3, 3
	logs := make([]float64, len(turns))
	for i, turn := range turns {
		logs[i] = math.Log(turn.Seconds)
	}
	slices.Sort(logs)
	return logs[:min(len(logs), max(fewest, len(logs)/share))]
}

// quickRatio is the median log ratio of the sides' quickest turns, rank by rank.
func quickRatio(base, head []protocol.Report) float64 {
	ratios := quickest(head)
	for i, b := range quickest(base) {
		ratios[i] -= b
	}
	return stats.Median(ratios)
}

// steady reports whether a side's quickest turns agree, but for one lucky one.
func steady(turns []protocol.Report) bool {
	const agreement = 0.015
	logs := quickest(turns)
	return logs[len(logs)-1]-logs[1] <= agreement
}

// pairTimes gives both results their times from the turns: the quick ratio, about the geometric mean of the sides' own
// medians. If earlier rounds have shown a tail, the times are the means, which are noisier. A round has no say in how
// it is read, so identical code stays as likely to win as to lose.
func pairTimes(base, head *job.Result, turns [2][]protocol.Report, seen *tail, where string) {
	results := [2]*job.Result{base, head}
	for _, r := range results {
		// The turns repeat one input, so they must not count for a kernel that profits from that.
		if r.Seconds == nil || r.Conditions.Notes[job.NoteInputs] != "" {
			return
		}
	}
	var meanRatios []float64
	var means [2]float64
	for i, b := range turns[0] {
		h := turns[1][i]
		if b.Seconds <= 0 || h.Seconds <= 0 {
			return
		}
		b.Mean, h.Mean = max(b.Mean, b.Seconds), max(h.Mean, h.Seconds)
		meanRatios = append(meanRatios, math.Log(h.Mean)-math.Log(b.Mean))
		means[0], means[1] = means[0]+b.Mean/float64(len(turns[0])), means[1]+h.Mean/float64(len(turns[0]))
	}
	level, ratio := (math.Log(*base.Seconds)+math.Log(*head.Seconds))/2, quickRatio(turns[0], turns[1])
	times := [2]float64{math.Exp(level - ratio/2), math.Exp(level + ratio/2)}
	if seen.shows() {
		times, where = means, where+", by mean times"
	}
	seen.rounds++
	for i, meanRatio := range meanRatios {
		pairRatio := math.Log(turns[1][i].Seconds) - math.Log(turns[0][i].Seconds)
		seen.inTurns.add(meanRatio - pairRatio)
		seen.ofTurns.add(pairRatio - ratio)
	}
	for side, r := range results {
		// Cycles are counted, and need no pairing.
		switch seconds := times[side]; r.Timer {
		case job.TimerWall:
			r.Seconds, r.WallSeconds = &seconds, &seconds
		case job.TimerDevice:
			r.Seconds, r.DeviceSeconds = &seconds, &seconds
		}
		r.Conditions.Note(job.NoteTurns, where)
	}
}
