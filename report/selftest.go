package report

import (
	"fmt"

	"github.com/kernelfarm/kernelfarm/analysis/gate"
)

// SelfTest is the report on the gate's own error rates.
func SelfTest(s gate.SelfTest) string {
	table := Table{Header: []string{"OUTCOME", "COUNT", "RATE", "95% INTERVAL"}}
	add := func(outcome, unit string, r gate.Rate) {
		table.Add(outcome, fmt.Sprintf("%d of %d %s", r.Count, r.Of, unit), percent(r.Rate), percent(r.Low)+" to "+percent(r.High))
	}
	add("identical code failed", "runs", s.FalseAlarms)
	add("a planted "+difference(s.Slowdown)+" was caught", "results", s.Planted)
	add("identical code was inconclusive", "results", s.Undecided)
	return table.String()
}
