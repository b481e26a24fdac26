// Command steps scores the step detector, beside a peer, on series whose steps are known.
//
//	go run ./benchmarks/steps [-draws 100] [-labelled FILE.json] HISTORY.csv...
//
// Each draw resamples the noise of real histories, in any format that "kfarm import" reads, and puts steps into it.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/analysis/steps"
	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/report"
)

type options struct {
	draws, blockLength, levelReach int
	seed                           uint64
	labelledFile                   string
}

func main() {
	var o options
	flag.IntVar(&o.draws, "draws", 100, "how many draws of 256 series to make")
	flag.Uint64Var(&o.seed, "seed", 1000, "seed of the first draw; the detector was tuned on 1 to 10")
	flag.IntVar(&o.blockLength, "block", 5, "points of noise that are resampled together, at most 100")
	flag.IntVar(&o.levelReach, "reach", 10, "noise is the distance from the median within so many points")
	flag.StringVar(&o.labelledFile, "labelled", "", `also score this JSON array of {"values", "labels": {"injected"}}`)
	flag.Parse()
	if err := run(o, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "steps:", err)
		os.Exit(2)
	}
}

func run(o options, histories []string) error {
	if len(histories) == 0 || o.draws < 1 || o.levelReach < 1 || o.blockLength < 1 || o.blockLength > shortestHistory {
		return errors.New("give at least one history; -draws and -reach must be positive, and -block from 1 to 100")
	}
	draws, err := makeDraws(o, histories)
	if err != nil {
		return err
	}
	table := report.Table{Header: []string{"SERIES", "DETECTOR", "F1", "WORST", "STEP-FREE FLAGGED", "WORST", "IN RANGE", "A SERIES"}}
	addRows(&table, fmt.Sprint(o.draws, " draws"), draws)
	if o.labelledFile != "" {
		series, err := readLabelled(o.labelledFile)
		if err != nil {
			return err
		}
		addRows(&table, "labelled", [][]labelled{series})
	}
	_, err = os.Stdout.WriteString(table.String())
	return err
}

func makeDraws(o options, histories []string) ([][]labelled, error) {
	var sources []noise
	for _, path := range histories {
		more, err := readNoise(path, o.levelReach)
		if err != nil {
			return nil, err
		}
		sources = append(sources, more...)
	}
	draws := make([][]labelled, o.draws)
	for i := range draws {
		draws[i] = draw(sources, o.blockLength, o.seed+uint64(i))
	}
	return draws, nil
}

func readLabelled(path string) (series []labelled, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(content, &series); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(series) == 0 || slices.ContainsFunc(series, func(s labelled) bool { return len(s.Values) < 2 || slices.Min(s.Values) <= 0 }) {
		return nil, fmt.Errorf("%s: it needs series, each of at least two values, all above 0", path)
	}
	return series, nil
}

func addRows(table *report.Table, what string, draws [][]labelled) {
	for _, detector := range []struct {
		name string
		find func([]float64) []steps.Step
	}{{"kfarm", steps.Find}, {"optimal partitioning", partition}} {
		var f1s, flagged []float64
		var last score
		var hits, inRange, series, allFlagged int
		start := time.Now()
		for _, one := range draws {
			last = scoreOf(detector.find, one)
			f1s, flagged = append(f1s, last.f1()), append(flagged, float64(last.flagged))
			hits, inRange, series, allFlagged = hits+last.hits, inRange+last.inRange, series+len(one), allFlagged+last.flagged
		}
		table.Add(what, detector.name, fmt.Sprintf("%.3f", stats.Median(f1s)), fmt.Sprintf("%.3f", slices.Min(f1s)),
			fmt.Sprintf("%.1f of %d", float64(allFlagged)/float64(len(draws)), last.stepFree), fmt.Sprint(slices.Max(flagged)),
			fmt.Sprintf("%.1f%%", 100*float64(inRange)/float64(hits)), fmt.Sprintf("%.2f ms", 1e3*time.Since(start).Seconds()/float64(series)))
	}
}
