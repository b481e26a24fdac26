package formats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// github-action-benchmark reads a list of named values, and keeps those of every run in data.js.
var (
	gabCustom = jsonFormat("gab-custom", func(j intake.JSON) bool {
		// A list with any of these is in our own format, and reading it here would drop them.
		return j.IsArray() && j.Has("name", "value") && !j.HasAny("commit", "date", "machine", "status", "seconds", "better", "variant", "dtype", "max_error", "cycles")
	}, readGabCustom)
	gabData = jsonFormat("gab-data", func(j intake.JSON) bool { return j.Has("entries") && j.HasAny("benches", "repoUrl") }, readGabData)
)

type gabBench struct {
	Name  scalar  `json:"name"`
	Value *number `json:"value"`
	Unit  string  `json:"unit"`
}

func (b gabBench) measurement(in *source, better Direction) (Measurement, error) {
	// Old releases left a Go benchmark's other columns in its unit, after a tab.
	unit, _, _ := strings.Cut(cmp.Or(b.Unit, in.Unit), "\t")
	if b.Value == nil {
		// JavaScript writes NaN as null.
		return untimed(string(b.Name), job.Crashed, "the harness gave no value"), nil
	}
	if unit == "" {
		return Measurement{}, missingUnit(string(b.Name))
	}
	m := untimed(string(b.Name), job.OK, "")
	m.setValue(float64(*b.Value), unit, better)
	return m, checkUnit(unit, column{header: m.Name})
}

func missingUnit(name string) error {
	return fmt.Errorf("%.80q has no unit; put one in the file, or give it with --unit", name)
}

func readGabCustom(benches []gabBench, in *source, out *collector) error {
	for _, b := range benches {
		m, err := b.measurement(in, in.Better)
		if err != nil {
			return err
		}
		if err := out.add(m); err != nil {
			return err
		}
	}
	return nil
}

type gabHistory struct {
	Entries map[string][]gabRun `json:"entries"`
}

type gabRun struct {
	Commit struct {
		ID string `json:"id"`
	} `json:"commit"`
	Date    scalar     `json:"date"`
	Tool    string     `json:"tool"`
	Benches []gabBench `json:"benches"`
}

// gabDefaultChart is the chart's name when the workflow gives none.
const gabDefaultChart = "Benchmark"

func readGabData(history gabHistory, in *source, out *collector) error {
	for _, chart := range slices.Sorted(maps.Keys(history.Entries)) {
		for _, run := range history.Entries[chart] {
			if err := run.read(chart, in, out); err != nil {
				return fmt.Errorf("%.80q at commit %.12q: %w", chart, run.Commit.ID, err)
			}
		}
	}
	return nil
}

func (run gabRun) read(chart string, in *source, out *collector) error {
	date, err := notation.Dates{}.Parse(string(run.Date))
	if err != nil {
		return err
	}
	origin := out.origin(Origin{Commit: run.Commit.ID, Date: date})
	better := cmp.Or(map[string]Direction{"customBiggerIsBetter": Higher, "customSmallerIsBetter": Lower}[run.Tool], in.Better)
	for _, b := range run.Benches {
		if run.Tool == "pytest" && b.Unit == "iter/sec" && b.Value != nil {
			b.Value, b.Unit = new(1 / *b.Value), "s"
		}
		m, err := b.measurement(in, better)
		if err != nil {
			return err
		}
		m.Origin = origin
		if chart != gabDefaultChart {
			m.Name = joinName(chart, m.Name)
		}
		if err := out.add(m); err != nil {
			return err
		}
	}
	return nil
}
