package report

import (
	"fmt"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
)

// Undecided says how a comparison stands, in a line for the run and one for each estimate.
func Undecided(rounds api.Rounds, planned int) []string {
	lines := []string{fmt.Sprintf("%d of %d jobs undecided", rounds.Undecided, planned)}
	for _, e := range rounds.Estimates {
		c := api.Comparison{Figure: e.Figure, Better: e.Better, Ratio: e.Ratio, Low: e.Low, High: e.High}
		change := strings.TrimSpace(figureName(c) + " " + estimate(c))
		if bounds := interval(c); bounds != "" {
			change += " (" + bounds + ")"
		}
		// The estimate comes first, since a terminal cuts a long line.
		lines = append(lines, Printable(fmt.Sprintf("  %s by round %d: %s: %s", change, e.Rounds, e.Machine, e.ID)))
	}
	return lines
}
