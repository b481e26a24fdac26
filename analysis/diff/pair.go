package diff

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/job"
)

// side is the results that stand for one side of a pair. Its Stored is the last of them, or the zero value if there are none.
type side struct {
	Stored
	results []Stored
}

// sideOf takes a wrong answer over any right one, and else the most reliable results that are like the last.
func sideOf(results []Stored) side {
	for _, wanted := range []func(Stored) bool{wrong, trusted, func(r Stored) bool { return !r.Conditions.Emulated }, func(Stored) bool { return true }} {
		kept := slices.DeleteFunc(slices.Clone(results), func(r Stored) bool { return !wanted(r) })
		if len(kept) > 0 {
			newest := *last(kept)
			return side{newest, slices.DeleteFunc(kept, func(r Stored) bool { return r.Status == job.OK && unlike(r, newest, false) != "" })}
		}
	}
	return side{}
}

func trusted(r Stored) bool { return !r.Suspect && !r.Conditions.Throttled && !r.Conditions.Emulated }

// values lists a figure in the given one's unit.
func (s side) values(like job.Figure) (values []float64) {
	for _, r := range s.results {
		values = append(values, valuesLike(r.Measured(), like)...)
	}
	return values
}

func valuesLike(figures []job.Figure, like job.Figure) (values []float64) {
	for _, f := range figures {
		if f.Name != like.Name {
			continue
		}
		if value, convertible := f.In(like.Unit); convertible {
			values = append(values, value)
		}
	}
	return values
}

// unlike says why the figures of two right answers cannot be compared, if they cannot.
func unlike(base, head Stored, betweenMachines bool) string {
	b, h := base.Conditions, head.Conditions
	switch {
	case b.Emulated || h.Emulated:
		return "an emulated device gave a result, whose figures mean nothing"
	case base.Definition != head.Definition:
		return "the case's operation or parameters differ"
	case b.Reference != h.Reference:
		return "the operation's reference differs"
	case differs(base.Work.FLOPs, head.Work.FLOPs) || differs(base.Work.Bytes, head.Work.Bytes):
		return "the FLOPs or bytes of one iteration differ"
	case b.Settings != h.Settings:
		return fmt.Sprintf("the settings are %s at the base and %s at the head", cmp.Or(b.Settings, "the defaults"), cmp.Or(h.Settings, "the defaults"))
	case differs(base.Timer, head.Timer):
		return fmt.Sprintf("the timer is %s at the base and %s at the head", base.Timer, head.Timer)
	case !betweenMachines && differs(b.Device, h.Device):
		return fmt.Sprintf("the chip is %s at the base and %s at the head", b.Device, h.Device)
	default:
		return ""
	}
}

// differs reports whether two facts are both known, and not the same.
func differs[T comparable](a, b T) bool { return a != b && a != *new(T) && b != *new(T) }

// caveats lists what else than the code may have moved a figure.
func caveats(base, head Stored) (remarks []string) {
	b, h := base.Conditions, head.Conditions
	for _, fact := range [][3]string{
		{"chip", b.Device, h.Device}, {"OS", b.OS, h.OS}, {"driver", b.Driver, h.Driver}, {"toolchain", b.Toolchain, h.Toolchain}, {"kfarm", b.Version, h.Version},
	} {
		if differs(fact[1], fact[2]) {
			remarks = append(remarks, fmt.Sprintf("%s: %s, then %s", fact[0], fact[1], fact[2]))
		}
	}
	if !trusted(base) || !trusted(head) {
		remarks = append(remarks, "a side was throttled, or its machine's canary was bad")
	}
	return remarks
}

func (p pair) compare(rule abtest.Rule) []api.DiffComparison {
	base, head := sideOf(p.base), sideOf(p.head)
	named := head
	if head.Status == "" {
		named = base
	}
	row := api.DiffComparison{
		Comparison: api.Comparison{ID: named.ID, Machine: named.Machine, MinEffect: p.suite.MinEffect(named.Stored)},
		Suite:      p.suite.Name, Settings: named.Conditions.Settings,
		BaseStatus: base.Status, HeadStatus: head.Status, BaseResult: base.ResultID, HeadResult: head.ResultID,
	}
	if p.suite.BetweenMachines {
		row.BaseMachine = base.Machine
	}
	// whole is a row about the benchmark, with what either side has of its main figure.
	whole := func(change api.Change, outcome job.Status, reason string) []api.DiffComparison {
		if figures := slices.Concat(head.Measured(), base.Measured()); len(figures) > 0 {
			describe(&row.Comparison, figures[0], base, head)
		}
		row.Change, row.Outcome, row.Reason = change, cmp.Or(string(outcome), string(change)), reason
		if p.unmatched && outcome == "" && !wrong(base.Stored) {
			row.Outcome = api.Unmatched
		}
		return []api.DiffComparison{row}
	}
	absent := func(s side) bool { return s.Status == "" || s.Status == job.Unsupported }
	ofBase := fmt.Sprintf("the base is %s: %s", base.Status, base.Reason)
	switch {
	case absent(base) && absent(head):
		return nil
	case head.Status != job.OK && !absent(head) && base.Status == head.Status:
		return whole(api.Incomplete, head.Status, head.Reason+" (the base is "+string(base.Status)+" too)")
	case head.Status != job.OK && !absent(head):
		return whole(api.Incomplete, head.Status, head.Reason)
	case p.mended && wrong(base.Stored):
		return whole(api.New, "", ofBase)
	case p.mended:
		return whole(api.Incomplete, "", ofBase)
	case absent(head) && base.Status != job.OK:
		return whole(api.Vanished, "", ofBase)
	case absent(head) && p.suite.Succession.Retires(base.Name, base.Variant, base.DType):
		return whole(api.Vanished, "", "retired")
	case absent(head):
		return whole(api.Vanished, "", cmp.Or(head.Reason, "only the base has it"))
	case absent(base):
		return whole(api.New, "", "only the head has it")
	case wrong(base.Stored):
		return whole(api.New, "", ofBase)
	case base.Status != job.OK:
		return whole(api.Incomplete, "", ofBase)
	case len(base.Measured())+len(head.Measured()) == 0 && !base.Conditions.Emulated && !head.Conditions.Emulated:
		return nil
	}
	if reason := unlike(base.Stored, head.Stored, p.suite.BetweenMachines); reason != "" {
		return whole(api.Incomplete, "", "not compared: "+reason)
	}
	if len(base.Figures())+len(head.Figures()) == 0 {
		return whole(api.Incomplete, "", "not compared: nothing says which way its figures improve")
	}
	rule.MinEffect = row.MinEffect
	return p.compareFigures(row, base, head, rule)
}

func (p pair) compareFigures(row api.DiffComparison, base, head side, rule abtest.Rule) (rows []api.DiffComparison) {
	find := func(s side, name string) (job.Figure, bool) {
		figures := s.Figures()
		if i := slices.IndexFunc(figures, func(f job.Figure) bool { return f.Name == name }); i >= 0 {
			return figures[i], true
		}
		return job.Figure{}, false
	}
	add := func(figure job.Figure, change api.Change, reason string) *api.DiffComparison {
		rows = append(rows, row)
		added := &rows[len(rows)-1]
		describe(&added.Comparison, figure, base, head)
		added.Change, added.Outcome, added.Reason = change, string(change), reason
		return added
	}
	for _, figure := range head.Figures() {
		former, found := find(base, figure.Name)
		_, convertible := former.In(figure.Unit)
		switch {
		case !found:
			add(figure, api.New, "only the head has this figure")
		case !convertible:
			add(figure, api.Incomplete, fmt.Sprintf("not compared: its unit is %q at the base and %q at the head", former.Unit, figure.Unit))
		case former.Better != figure.Better:
			add(figure, api.Incomplete, fmt.Sprintf("not compared: %s is better at the base, and %s at the head", former.Better, figure.Better))
		case !restatesTime(figure, base, head, rule.MinEffect):
			p.judge(add(figure, api.Inconclusive, strings.Join(caveats(base.Stored, head.Stored), "; ")), figure, base, head, rule)
		}
	}
	for _, figure := range base.Figures() {
		if _, found := find(head, figure.Name); !found {
			add(figure, api.Vanished, "only the base has this figure")
		}
	}
	return rows
}

// restatesTime reports whether a figure is a rate that tells nothing new, because rate times time is the same work on both sides.
func restatesTime(rate job.Figure, base, head side, minEffect float64) bool {
	time := head.Figures()[0]
	if !rate.IsRate() || time.Name != job.FigureSeconds && time.Name != job.FigureCycles {
		return false
	}
	baseTime, baseRate := valuesLike(base.Figures(), time), valuesLike(base.Figures(), rate)
	return len(baseTime) > 0 && math.Abs(math.Log(time.Value*rate.Value/(baseTime[0]*baseRate[0]))) < math.Log1p(minEffect)
}

func (p pair) judge(row *api.DiffComparison, figure job.Figure, base, head side, rule abtest.Rule) {
	// The sides' values come first, and then each series' history.
	sets := [][]float64{row.BaseSamples, row.HeadSamples}
	for _, id := range slices.Compact([]int64{base.SeriesID, head.SeriesID}) {
		sets = append(sets, valuesLike(p.suite.Histories[id], figure))
	}
	scale := job.ScaleOf(figure.Better, sets[:2]...)
	costs := make([][]float64, len(sets))
	for i, values := range sets {
		for _, value := range values {
			// A value of the history may lie below the sides' scale.
			if cost := scale.Cost(value); cost > 0 && !math.IsInf(cost, 1) {
				costs[i] = append(costs[i], cost)
			}
		}
	}
	f := rule.Unpaired(costs[0], costs[1], costs[2:]...)
	if trusted(base.Stored) && trusted(head.Stored) {
		row.Change, row.Outcome = api.Change(f.Change), string(f.Change)
	}
	row.Detectable = job.Finite(f.Detectable)
	if scale.Proportional() {
		if row.Ratio = job.Finite(f.Ratio); f.Low > 0 {
			row.Low, row.High = job.Finite(f.Low), job.Finite(f.High)
		}
	}
}

func describe(c *api.Comparison, figure job.Figure, base, head side) {
	measured := func(s side) (samples []float64, median *float64) {
		if samples = s.values(figure); len(samples) == 0 || s.Conditions.Emulated {
			return nil, nil
		}
		return samples, new(stats.Median(samples))
	}
	c.Figure, c.Unit, c.Better = figure.Name, figure.Unit, figure.Better
	c.BaseSamples, c.BaseValue = measured(base)
	c.HeadSamples, c.HeadValue = measured(head)
	if figure.Name == job.FigureSeconds {
		c.BaseSeconds, c.HeadSeconds = c.BaseValue, c.HeadValue
	}
}
