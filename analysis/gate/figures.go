package gate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/job"
)

// compareAll compares every figure of the head, unless one needs another round.
func (c *Comparator) compareAll() (all []api.Comparison, done bool) {
	rows := c.judged()
	family := c.family(rows)
	for _, w := range rows {
		comparisons, done := c.compareRow(w, family)
		if !done {
			return nil, false
		}
		all = append(all, comparisons...)
	}
	// If the head has no figure and the base never ran, nothing above would notice that the head has dropped its results.
	if len(rows) == 0 && c.base.rounds > 0 && c.base.ran == 0 && c.Spec.Timer != job.TimerNone {
		comparison, done := c.unpaired(c.Spec.ID)
		comparison.ID = c.Spec.ID
		if !done || comparison.Change == api.Incomplete {
			return []api.Comparison{comparison}, done
		}
	}
	return all, true
}

// family counts the tests that share the run's chance of a false alarm. A command's figures are not known in advance, so
// they split their job's share.
func (c *Comparator) family(rows []*row) (tests int) {
	for _, w := range rows {
		for _, s := range w.figures {
			if better, _ := c.direction(w, s); better != "" {
				tests += c.Jobs
			}
		}
	}
	return tests
}

func (c *Comparator) rule(w *row, family int) (_ abtest.Rule, remark string) {
	rule := abtest.Rule{Family: family, InTurns: c.inTurns}
	rule.MinEffect, remark = c.MinEffect(w.id.Name)
	// With fewer rounds, a head could be any amount slower and still not fail.
	rule.MaxRounds = max(c.MaxRounds, rule.FewestMaxRounds())
	return rule, remark
}

// direction says which way a figure improves. The base's word counts, since a head that could reverse it would pass however
// bad it was.
func (c *Comparator) direction(w *row, head *series) (better job.Direction, remark string) {
	base := c.base.byID[w.id].figure(head.Name)
	if base == nil || base.Better == "" || base.Better == head.Better || c.Compare.AcceptLoosened {
		return head.Better, ""
	}
	return base.Better, fmt.Sprintf("%s is better, as at the base; --accept-loosened accepts the head's change of that", base.Better)
}

func (c *Comparator) compareRow(w *row, family int) (comparisons []api.Comparison, done bool) {
	rule, effectRemark := c.rule(w, family)
	base := c.base.byID[w.id]
	var undirected []string
	for _, head := range w.figures {
		figure := head.Figure
		var remark string
		figure.Better, remark = c.direction(w, head)
		if figure.Better == "" {
			undirected = append(undirected, head.Name)
			continue
		}
		if c.restatesTime(w, head, rule.MinEffect) {
			continue
		}
		comparison, decided := c.decided[head]
		if !decided {
			comparison, done = c.compareFigure(w, head, figure, rule)
			if !done {
				return nil, false
			}
		}
		comparison.ID, comparison.MinEffect = w.id, rule.MinEffect
		if comparison.Rounds > 0 {
			c.decided[head] = comparison
			comparison.Reason = joinRemarks(comparison.Reason, effectRemark, remark)
		}
		comparisons = append(comparisons, comparison)
	}
	if len(comparisons) == 0 {
		reason := fmt.Sprintf(`nothing says which way %s improves: give it a unit such as cycles or GB/s, or add "better: lower" or "better: higher" to the benchmark`,
			strings.Join(undirected, " or "))
		comparisons = append(comparisons, api.Comparison{ID: w.id, Change: api.Incomplete, Reason: job.CleanReason(reason)})
	}
	return append(comparisons, c.droppedFigures(w, base)...), true
}

func joinRemarks(remarks ...string) string {
	return strings.Join(slices.DeleteFunc(remarks, func(remark string) bool { return remark == "" }), "; ")
}

// droppedFigures returns a comparison for each figure that the base's row has and the head's lacks.
func (c *Comparator) droppedFigures(head, base *row) (dropped []api.Comparison) {
	if base == nil {
		return nil
	}
	for _, s := range base.figures {
		if s.Better == "" || head.figure(s.Name) != nil || head.timed() && base.timed() && s.IsRate() && c.givesFormula(s.Name) {
			continue
		}
		comparison := api.Comparison{ID: head.id, Change: api.Vanished, Reason: "retired"}
		if !c.Succession.Retires(head.id.Name, s.Name) {
			comparison.Change, comparison.Dropped = api.Incomplete, true
			comparison.Reason = job.CleanReason(fmt.Sprintf("the base gives its %s, and the head does not. If that is deliberate, add to the suite file: retired: [%q]",
				s.Name, head.id.Name+":"+s.Name))
		}
		describe(&comparison, s.Figure, s.given(), nil)
		dropped = append(dropped, comparison)
	}
	return dropped
}

// givesFormula reports whether the head's suite computes a rate, which then replaces a printed one.
func (c *Comparator) givesFormula(figure string) bool {
	command := c.Spec.Command
	return figure == job.FigureTFLOPs && command.FLOPs != "" || figure == job.FigureGBps && command.Bytes != ""
}

// restatesTime reports whether a figure is a rate that tells nothing new, because rate times time is the same work on both sides.
// A program that runs for a fixed time does less work when it gets slower, and only its rate shows that.
func (c *Comparator) restatesTime(w *row, rate *series, minEffect float64) bool {
	if !rate.IsRate() || !w.timed() {
		return false
	}
	time, base := w.figures[0], c.base.byID[w.id]
	baseTime, baseRate := base.figure(time.Name), base.figure(rate.Name)
	if baseTime == nil || baseRate == nil {
		return baseRate == nil
	}
	work := func(time, rate *series, unit string) float64 {
		var products []float64
		for round, value := range rate.values {
			if value, convertible := (job.Figure{Value: value, Unit: rate.Unit}).In(unit); convertible && rate.has(round) && time.has(round) {
				products = append(products, value*time.values[round])
			}
		}
		return *cmp.Or(median(products), new(math.NaN()))
	}
	return math.Abs(math.Log(work(time, rate, rate.Unit)/work(baseTime, baseRate, rate.Unit))) < math.Log1p(minEffect)
}

// compareFigure judges a figure by the rounds in which both sides gave it.
func (c *Comparator) compareFigure(w *row, head *series, figure job.Figure, rule abtest.Rule) (comparison api.Comparison, done bool) {
	baseRow := c.base.byID[w.id]
	base := baseRow.figure(head.Name)
	if base == nil {
		comparison, done = c.unpaired(w.id)
		describe(&comparison, figure, nil, head.given())
		return comparison, done
	}
	if _, convertible := base.In(head.Unit); !convertible {
		comparison.Change = api.New
		if !c.Succession.Retires(w.id.Name, head.Name) {
			comparison.Change, comparison.Dropped = api.Incomplete, true
			comparison.Reason = job.CleanReason(fmt.Sprintf("its unit is %q at the base and %q at the head. If that is deliberate, add to the suite file: retired: [%q]",
				base.Unit, head.Unit, w.id.Name+":"+head.Name))
		}
		describe(&comparison, figure, nil, head.given())
		return comparison, true
	}
	baseValues, headValues := c.pairs(base, head)
	scale := job.ScaleOf(figure.Better, baseValues, headValues)
	rounds, finding := decide(rule, scale, baseValues, headValues, 1)
	if c.Gate == api.GateSelfTest {
		_, planted := decide(rule, scale, baseValues, headValues, api.SelfTestSlowdown)
		comparison.Planted, finding.Done = api.Change(planted.Change), finding.Done && planted.Done
	}
	if !finding.Done {
		if !c.exhausted(base, len(baseValues)) {
			return comparison, false
		}
		comparison = c.withoutBase(cmp.Or(baseRow.failure, c.base.failure), true)
		describe(&comparison, figure, nil, head.given())
		return comparison, true
	}
	describe(&comparison, figure, baseValues[:rounds], headValues[:rounds])
	record(&comparison, rounds, finding, scale)
	return comparison, true
}

// pairs lists the values of the rounds in which both sides gave a figure, in the head's unit.
func (c *Comparator) pairs(base, head *series) (baseValues, headValues []float64) {
	// The first pair follows the builds and always has the same order, so it is not used.
	for round := 1; round < len(base.values); round++ {
		if base.has(round) && head.has(c.firstPair+round) {
			value, _ := job.Figure{Value: base.values[round], Unit: base.Unit}.In(head.Unit)
			baseValues, headValues = append(baseValues, value), append(headValues, head.values[c.firstPair+round])
		}
	}
	return baseValues, headValues
}

func decide(rule abtest.Rule, scale job.Scale, base, head []float64, slowdown float64) (rounds int, finding abtest.Finding) {
	pairs := costs(scale, base, head, slowdown)
	return firstDecision(len(pairs), func(n int) abtest.Finding { return rule.Judge(pairs[:n]) })
}

// firstDecision finds where the rule stopped. A command's decided results go on being measured beside its undecided ones.
func firstDecision(most int, judge func(rounds int) abtest.Finding) (rounds int, finding abtest.Finding) {
	finding = judge(most)
	if finding.Done {
		most = sort.Search(most, func(n int) bool { return n > 0 && judge(n).Done })
	}
	return most, finding
}

// describe says which figure a comparison is of, and what each side gave.
func describe(c *api.Comparison, figure job.Figure, base, head []float64) {
	c.Figure, c.Unit, c.Better = figure.Name, job.CleanReason(figure.Unit), figure.Better
	c.BaseSamples, c.HeadSamples, c.BaseValue, c.HeadValue = base, head, median(base), median(head)
	if figure.Name == job.FigureSeconds {
		c.BaseSeconds, c.HeadSeconds = c.BaseValue, c.HeadValue
	}
}

func record(c *api.Comparison, rounds int, f abtest.Finding, scale job.Scale) {
	c.Change, c.Rounds, c.Detectable = api.Change(f.Change), rounds, job.Finite(f.Detectable)
	if scale.Proportional() {
		c.Ratio, c.Low, c.High = positive(f.Ratio), positive(f.Low), positive(f.High)
	}
}

// regression says how a slower comparison's figure changed.
func regression(c api.Comparison) string {
	if c.Figure == job.FigureSeconds && c.Ratio != nil {
		return fmt.Sprintf("%.1f%% slower than the base", 100*(*c.Ratio-1))
	}
	return strings.TrimSpace(fmt.Sprintf("%s went from %.4g to %.4g %s", c.Figure, *c.BaseValue, *c.HeadValue, c.Unit))
}

func positive(x float64) *float64 {
	if x <= 0 {
		return nil
	}
	return job.Finite(x)
}

func median(samples []float64) *float64 {
	if len(samples) == 0 {
		return nil
	}
	return new(stats.Median(samples))
}
