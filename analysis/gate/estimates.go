package gate

import (
	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// Estimates says how the first of the job's undecided figures stand, after a call of Judge that wanted another round.
func (c *Comparator) Estimates() (estimates []api.Estimate) {
	rows := c.judged()
	family := c.family(rows)
	// A command may have thousands of figures that compareAll has not reached.
	weighed, mostWeighed := 0, 5*api.MaxEstimates
	for _, w := range rows {
		rule, _ := c.rule(w, family)
		for _, head := range w.figures {
			base := c.base.byID[w.id].figure(head.Name)
			better, _ := c.direction(w, head)
			if _, decided := c.decided[head]; decided || base == nil || better == "" || c.restatesTime(w, head, rule.MinEffect) {
				continue
			}
			if _, convertible := base.In(head.Unit); !convertible {
				continue
			}
			baseValues, headValues := c.pairs(base, head)
			scale := job.ScaleOf(better, baseValues, headValues)
			if len(baseValues) == 0 || !scale.Proportional() {
				continue
			}
			if weighed++; weighed > mostWeighed {
				return estimates
			}
			f := rule.Judge(costs(scale, baseValues, headValues, 1))
			// A self-test goes on until its planted slowdown is decided too.
			if f.Done && c.Gate != api.GateSelfTest {
				continue
			}
			estimates = append(estimates, api.Estimate{
				ID: w.id, Figure: head.Name, Better: better, Rounds: len(baseValues), Ratio: positive(f.Ratio), Low: positive(f.Low), High: positive(f.High),
			})
			if len(estimates) == api.MaxEstimates {
				return estimates
			}
		}
	}
	return estimates
}

func costs(scale job.Scale, base, head []float64, slowdown float64) []abtest.Pair {
	pairs := make([]abtest.Pair, len(base))
	for i := range pairs {
		pairs[i] = abtest.Pair{Base: scale.Cost(base[i]), Head: scale.Cost(head[i]) * slowdown}
	}
	return pairs
}
