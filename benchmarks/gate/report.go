package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/kernelfarm/kernelfarm/internal/stats"
)

func describeSeries(out io.Writer, name string, all []series) {
	var noises []float64
	for _, s := range all {
		noises = append(noises, s.noise)
	}
	fmt.Fprintf(out, "%s: %d benchmarks, median noise %.1f%%, %d with at most %.0f%%\n",
		name, len(all), 100*stats.Median(noises), len(quiet(all)), 100*quietNoise)
}

func printScores(out io.Writer, e experiment, s scores) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\tidentical:\t\tinconclusive\t\t10%% slower:\t\t\t5%%, quiet:\t\t1%% slower:\n", e.name)
	fmt.Fprintln(table, "\truns fail\trounds\truns\tresults\tcaught\tsame\trounds\tcaught\trounds\tfails")
	for i, g := range e.gates {
		identical, ten, five, one := s.identical[i], s.slower10[i], s.quietSlower5[i], s.slower1[i]
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", g.name,
			percent(identical.failedRuns, identical.runs), identical.meanRounds(),
			percent(identical.inconclusiveRuns, identical.runs), percent(identical.inconclusive, identical.results),
			percent(ten.failedRuns, ten.runs), percent(ten.same, ten.results), ten.meanRounds(),
			percent(five.failedRuns, five.runs), five.meanRounds(),
			percent(one.failedRuns, one.runs))
	}
	return table.Flush()
}

func percent(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f%%", 100*float64(part)/float64(whole))
}

func (t tally) meanRounds() string {
	if t.results == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f", float64(t.rounds)/float64(t.results))
}
