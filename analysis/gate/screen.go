package gate

import (
	"maps"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// screen compares the head's figures with stored results. If those show every figure to be unchanged, the job is decided
// without running the base. If one figure stays in doubt, screening ends, and paired rounds judge the whole job.
func (c *Comparator) screen(records Records) (cleared bool, err error) {
	if !c.screening {
		return false, nil
	}
	rows := c.judged()
	same, waiting := map[*series]api.Comparison{}, false
	// A job without a figure is never cleared, since stored results cannot show that it should have none.
	c.screening = len(rows) > 0
	if c.screening && c.Compare != nil {
		c.screening, err = c.knowsBase(records, rows)
		if err != nil || !c.screening {
			return false, err
		}
	}
	for _, w := range rows {
		rule, _ := c.rule(w, 1)
		for i, head := range w.figures {
			if head.Better == "" {
				c.screening = c.screening && i > 0
				continue
			}
			if c.stored[head] == nil {
				if c.stored[head], err = records.History(w.id, head.Figure); err != nil {
					return false, err
				}
			}
			switch comparison, done := screenFigure(rule, head, c.stored[head]); {
			case !done:
				waiting = true
			case comparison.Change == api.Same:
				same[head] = comparison
			default:
				c.screening = false
			}
		}
		if !c.screening {
			return false, nil
		}
	}
	if waiting || !c.screening {
		return false, nil
	}
	c.decided = same
	return true, nil
}

// knowsBase reports whether the base commit itself has stored results for exactly the head's figures. Results of its
// ancestors are not enough: the base may have been faster than they were, or have given more results.
func (c *Comparator) knowsBase(records Records, rows []*row) (bool, error) {
	stored, err := records.AtBase()
	atBase, atHead := map[StoredFigure]bool{}, map[StoredFigure]bool{}
	for _, f := range stored {
		if c.Spec.Command.AsksFor(f.ID) {
			atBase[f] = true
		}
	}
	for _, w := range rows {
		for _, s := range w.figures {
			if s.Better != "" {
				atHead[StoredFigure{w.id, s.Name}] = true
			}
		}
	}
	return maps.Equal(atBase, atHead), err
}

func screenFigure(rule abtest.Rule, head *series, stored []float64) (comparison api.Comparison, done bool) {
	scale := job.ScaleOf(head.Better, stored, head.values)
	costs := func(values []float64) []float64 {
		converted := make([]float64, len(values))
		for i, value := range values {
			converted[i] = scale.Cost(value)
		}
		return converted
	}
	var used int
	rounds, finding := firstDecision(len(head.values), func(n int) (f abtest.Finding) {
		f, used = rule.Screen(costs(stored), costs(head.values[:n]))
		return f
	})
	describe(&comparison, head.Figure, stored[len(stored)-used:], head.values[:rounds])
	record(&comparison, rounds, finding, scale)
	comparison.Reason = "stored results cleared it, so the base was not measured"
	return comparison, finding.Done
}
