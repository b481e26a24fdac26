package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/analysis/search"
	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/report"
)

// replayOutcome is that of a search over a recorded space. Rows are numbered from 0.
type replayOutcome struct {
	Rows   int   `json:"rows"`
	Tried  []int `json:"tried"`
	Failed int   `json:"failed"`
	// Best is nil if every try failed.
	Best  *replayedRow `json:"best"`
	Score float64      `json:"score"`
}

type replayedRow struct {
	Row     int           `json:"row"`
	Config  search.Config `json:"config"`
	Seconds float64       `json:"seconds"`
}

func (t *tuneFlags) runReplay(g *globals) error {
	outcome, err := t.replayed()
	if err != nil {
		return err
	}
	return g.Print(outcome, outcome.String())
}

func (t *tuneFlags) replayed() (*replayOutcome, error) {
	if t.replay == "" {
		return nil, badinput.Errorf("--replay must name a recorded space")
	}
	rows, err := readTrials(t.replay)
	if err != nil {
		return nil, badTable(t.replay, err)
	}
	recording, err := search.NewRecording(rows)
	if err != nil {
		return nil, badTable(t.replay, err)
	}
	options := search.Options{Seed: t.seed}
	for _, path := range t.priors {
		prior, err := readTrials(path)
		if err != nil {
			return nil, badTable(path, err)
		}
		if len(prior) > 0 && !shareParameter(rows, prior) {
			return nil, badTable(path, errors.New("none of its columns is a parameter of "+t.replay))
		}
		options.Priors = append(options.Priors, prior)
	}
	outcome := &replayOutcome{Rows: len(rows), Tried: recording.Replay(options, t.budget, 1)}
	outcome.Score = recording.Score(outcome.Tried)
	trials := recording.Rows(outcome.Tried)
	if best := search.Best(trials); best >= 0 {
		outcome.Best = &replayedRow{outcome.Tried[best], trials[best].Config, trials[best].Cost}
	}
	for _, trial := range trials {
		if trial.Failed {
			outcome.Failed++
		}
	}
	return outcome, nil
}

func (r *replayOutcome) String() string {
	text := fmt.Sprintf("Tried %d of %d configurations, of which %d failed.\n", len(r.Tried), r.Rows, r.Failed)
	if r.Best == nil {
		return text
	}
	var values []string
	for _, name := range slices.Sorted(maps.Keys(r.Best.Config)) {
		values = append(values, name+"="+r.Best.Config[name])
	}
	return text + fmt.Sprintf("Best: row %d, at try %d: %s\nIt takes %.6g ms, which is %.1f%% of the optimum's speed.\n",
		r.Best.Row, slices.Index(r.Tried, r.Best.Row)+1, report.Printable(strings.Join(values, " ")), r.Best.Seconds*1e3, 100*r.Score)
}

func readTrials(path string) ([]search.Trial, error) {
	tries, err := formats.ReadRecordedSpace(path)
	trials := make([]search.Trial, len(tries))
	for i, try := range tries {
		trials[i] = search.Trial{Config: try.Config, Cost: try.Seconds, Failed: try.Seconds == 0}
	}
	return trials, err
}

func shareParameter(a, b []search.Trial) bool {
	names := search.Config{}
	for _, trial := range a {
		maps.Copy(names, trial.Config)
	}
	for _, trial := range b {
		for name := range trial.Config {
			if names[name] != "" {
				return true
			}
		}
	}
	return false
}

func badTable(path string, err error) error {
	return badinput.Errorf("%s", report.Printable(fmt.Sprintf("%s: %v", path, err)))
}
