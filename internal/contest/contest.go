// Package contest judges a job of a run with a gate by the rounds that it has had. It only computes.
package contest

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/kernelfarm/kernelfarm/internal/abtest"
	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/job"
	"github.com/kernelfarm/kernelfarm/internal/stats"
)

// Terms are what a job is judged by.
type Terms struct {
	Spec job.Spec
	Gate api.Gate
	// Jobs counts those of the whole run. Each has an equal share of the run's chance of a false alarm.
	Jobs      int
	MaxRounds int
	MinEffect func(name string) float64
	// History gives a result's stored times, oldest first. Only api.GateHistory uses it.
	History func(name string) ([]float64, error)
}

// Judgement is the outcome of a job: the head's results, and a comparison for each that has a time on either side.
type Judgement struct {
	Results     []job.Result
	Comparisons []api.Comparison
}

// Judge takes all of a job's rounds so far, vetted. It returns nil if the job needs another.
func (t Terms) Judge(rounds []job.Result) (*Judgement, error) {
	c := contest{Terms: t}
	for _, round := range rounds {
		if c.head.add(t.Spec, round); round.Base != nil {
			c.base.add(*t.Spec.Base, *round.Base)
		}
	}
	if failed := c.head.failed; failed != nil && len(rounds) > 1 {
		return &Judgement{Results: []job.Result{*failed}}, nil
	}
	// A command's results, which are not known in advance, split their job's share.
	for _, r := range c.head.first {
		if r.Seconds != nil {
			c.family += t.Jobs
		}
	}
	for _, first := range c.head.first {
		if done, err := c.judge(first); err != nil || !done {
			return nil, err
		}
	}
	for _, id := range c.head.strays {
		c.Results = append(c.Results, *c.head.track(id).instead)
	}
	c.listVanished()
	return &c.Judgement, nil
}

type contest struct {
	Terms
	Judgement
	head, base side
	family     int
}

// judge adds the outcome of one of the head's results, unless it needs another round.
func (c *contest) judge(first job.Result) (done bool, err error) {
	head := c.head.track(first.ID)
	if head.instead != nil {
		c.Results = append(c.Results, *head.instead)
		if r := head.instead; givesOnlyFigures(r) {
			c.Comparisons = append(c.Comparisons, api.Comparison{ID: r.ID, Change: api.Inconclusive, Reason: "it gives figures but no time, and only times are compared"})
		}
		return true, nil
	}
	comparison := api.Comparison{ID: first.ID, MinEffect: c.MinEffect(first.Name), HeadSamples: secondsOf(head.timed)}
	rule := abtest.Rule{MinEffect: comparison.MinEffect, Family: c.family, MaxRounds: c.MaxRounds}
	// With fewer, a head could be any amount slower and still not fail.
	rule.MaxRounds = max(rule.MaxRounds, rule.FewestMaxRounds())
	switch {
	case c.Gate == api.GateHistory:
		done, err = c.againstHistory(&comparison, rule)
	case c.Spec.Base == nil && c.Spec.Workspace == nil:
		// The worker's own kernels belong to neither side.
		c.Results = append(c.Results, first)
		return true, nil
	default:
		done = c.againstBase(&comparison, rule)
	}
	if err != nil || !done {
		return false, err
	}
	comparison.BaseSeconds, comparison.HeadSeconds = median(comparison.BaseSamples), median(comparison.HeadSamples)
	result := typical(head.timed)
	if comparison.Change == api.Slower && result.Regression == "" {
		result.Regression = fmt.Sprintf("%.1f%% slower than the base", 100*(*comparison.Ratio-1))
	}
	c.Results, c.Comparisons = append(c.Results, result), append(c.Comparisons, comparison)
	return true, nil
}

// givesOnlyFigures tells a benchmark that prints just a rate, and so could get slower unseen, from a test.
func givesOnlyFigures(untimed *job.Result) bool {
	_, countsTests := untimed.Metrics["passed"]
	return untimed.Op == job.CommandOp && untimed.Status == job.OK && len(untimed.Metrics) > 0 && !countsTests
}

func (c *contest) againstHistory(comparison *api.Comparison, rule abtest.Rule) (done bool, err error) {
	if comparison.BaseSamples, err = c.History(comparison.Name); err != nil {
		return false, err
	}
	rounds, finding := firstDecision(len(comparison.HeadSamples), func(n int) abtest.Finding {
		return rule.JudgeHistory(comparison.BaseSamples, comparison.HeadSamples[:n])
	})
	comparison.HeadSamples = comparison.HeadSamples[:rounds]
	if record(comparison, rounds, finding); finding.Change == abtest.Inconclusive && comparison.Detectable == nil {
		comparison.Reason = fmt.Sprintf("it needs %d stored results from this machine, at or before the fork point", rule.FewestHistory())
	}
	return finding.Done, nil
}

func (c *contest) againstBase(comparison *api.Comparison, rule abtest.Rule) (done bool) {
	base := c.base.track(comparison.ID)
	if base.absent() {
		comparison.Change = api.New
		return true
	}
	if base.instead != nil {
		comparison.Change = api.Inconclusive
		comparison.Reason = job.CleanReason(fmt.Sprintf("the base failed (%s): %s", base.instead.Status, base.instead.Reason))
		return true
	}
	// Round 0 follows the builds and always has the same order, so its times are not used.
	baseTimes, headTimes := secondsOf(base.timed[1:]), comparison.HeadSamples[1:]
	rounds, finding := decide(rule, baseTimes, headTimes, 1)
	comparison.BaseSamples, comparison.HeadSamples = baseTimes[:rounds], headTimes[:rounds]
	record(comparison, rounds, finding)
	if c.Gate != api.GateSelfTest {
		return finding.Done
	}
	_, planted := decide(rule, baseTimes, headTimes, api.SelfTestSlowdown)
	comparison.Planted = api.Change(planted.Change)
	return finding.Done && planted.Done
}

// listVanished adds the results that had a time at the base, and that a head which did not fail lacks.
func (c *contest) listVanished() {
	for _, base := range c.base.first {
		if base.Seconds != nil && c.head.track(base.ID).absent() {
			reason := c.head.byName[0][base.Name].Reason
			c.Comparisons = append(c.Comparisons, api.Comparison{ID: base.ID, Change: api.Vanished, Reason: reason, BaseSeconds: base.Seconds})
		}
	}
}

func decide(rule abtest.Rule, base, head []float64, slowdown float64) (rounds int, finding abtest.Finding) {
	pairs := make([]abtest.Pair, len(base))
	for i := range pairs {
		pairs[i] = abtest.Pair{Base: base[i], Head: head[i] * slowdown}
	}
	return firstDecision(len(pairs), func(n int) abtest.Finding { return rule.Judge(pairs[:n]) })
}

// firstDecision finds where the rule stopped. A command's decided results go on being measured beside its undecided ones.
func firstDecision(most int, judge func(rounds int) abtest.Finding) (rounds int, finding abtest.Finding) {
	if finding = judge(most); finding.Done {
		most = sort.Search(most, func(n int) bool { return n > 0 && judge(n).Done })
	}
	return most, finding
}

func record(c *api.Comparison, rounds int, f abtest.Finding) {
	c.Change, c.Rounds = api.Change(f.Change), rounds
	c.Ratio, c.Low, c.High, c.Detectable = positive(f.Ratio), positive(f.Low), positive(f.High), job.Finite(f.Detectable)
	if len(c.BaseSamples) == 0 {
		c.Ratio = nil
	}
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

// typical is the round with the middle time, which stands for the head in history.
func typical(rounds []job.Result) job.Result {
	sorted := slices.SortedStableFunc(slices.Values(rounds), func(a, b job.Result) int { return cmp.Compare(*a.Seconds, *b.Seconds) })
	result := sorted[(len(sorted)-1)/2]
	result.Twin = rounds[0].Twin
	return result
}
