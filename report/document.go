package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// Document is all that a report in a file can say of a run.
type Document struct {
	// Run has no number, and little but its suite, for what ran without a farm.
	Run api.Run
	// Title, if set, tells the report from others that are shown beside it.
	Title string
	// URL is the run's page, if it has one.
	URL string
	// Verdict is empty while the run is open.
	Verdict     job.Verdict
	Notes       []string
	Results     []job.Result
	Comparisons []api.Comparison
	// Strict makes an inconclusive comparison a failure.
	Strict bool
}

// Passed reports whether the command exits with 0.
func (d Document) Passed() bool {
	return d.Verdict == job.VerdictPass || d.Verdict == job.VerdictInconclusive && !d.Strict
}

// Headline is the verdict and the counts. It holds none of a user's text.
func (d Document) Headline() string {
	return Summary(cmp.Or(d.Verdict, "not ended"), d.Results) + ChangeCounts(d.Comparisons)
}

// entry is one figure of a benchmark on one machine. A vanished one has no result, and one that was not compared no comparison.
type entry struct {
	job.ID
	machine    string
	result     job.Result
	comparison api.Comparison
	// further marks the second and later compared figures of one result.
	further bool
}

func (d Document) entries() []entry {
	type key struct {
		job.ID
		machine string
	}
	entries, index := make([]entry, len(d.Results)), map[key]int{}
	for i, r := range d.Results {
		entries[i], index[key{r.ID, r.Machine}] = entry{ID: r.ID, machine: r.Machine, result: r}, i
	}
	for _, c := range d.Comparisons {
		switch i, found := index[key{c.ID, c.Machine}]; {
		// A case that was edited is both new and vanished under one name, and its result is the new one's.
		case !found || c.Change == api.Vanished && entries[i].result.Status == job.OK:
			entries = append(entries, entry{ID: c.ID, machine: c.Machine, comparison: c, further: found})
		case entries[i].comparison.Change == "":
			entries[i].comparison = c
		default:
			result := entries[i].result
			result.Regression = ""
			entries = append(entries, entry{ID: c.ID, machine: c.Machine, result: result, comparison: c, further: true})
		}
	}
	return entries
}

func byDevice(entries []entry) [][]entry {
	return groupBy(entries, func(e entry) [2]string { return [2]string{e.machine, e.Backend} })
}

// severity is what an entry means for the verdict. The worst sorts first.
type severity int

const (
	wrong severity = iota
	missing
	regressed
	undecided
	notMeasured
	fine
)

func (e entry) severity() severity {
	switch tally := job.TallyOf([]job.Result{e.result}); {
	case e.result.Status == "", tally.Unsupported > 0:
		return notMeasured
	case tally.Wrong > 0:
		return wrong
	case tally.Missing > 0, e.comparison.Change == api.Incomplete:
		return missing
	case tally.Regressed > 0, e.comparison.Change == api.Slower:
		return regressed
	case e.comparison.Change == api.Inconclusive:
		return undecided
	default:
		return fine
	}
}

// outcome is the one word for an entry.
func (e entry) outcome() string {
	switch status := e.result.Status; {
	case status != job.OK && status != "":
		return string(status)
	case e.result.Regression != "" && e.comparison.Change != api.Slower:
		return string(job.VerdictRegressed)
	default:
		return cmp.Or(string(e.comparison.Change), string(status))
	}
}

func (e entry) reason() string {
	return cmp.Or(e.result.Reason, e.result.Regression, e.comparison.Reason)
}

// headValue shows the figure that was compared, or else the result's main one.
func (e entry) headValue() string {
	if c := e.comparison; c.Figure != "" {
		return amount(c.HeadValue, c.Unit)
	}
	if e.result.Seconds != nil {
		return duration(*e.result.Seconds)
	}
	return mainFigure(e.result)
}

// oneLine is a comparison in a few words.
func oneLine(c api.Comparison) string {
	text := string(c.Change)
	if c.Ratio != nil {
		text += fmt.Sprintf(": %s in %d rounds", strings.TrimSpace(figureName(c)+" "+estimate(c)), c.Rounds)
	} else if c.Rounds > 0 {
		text += fmt.Sprintf(": %s from %s to %s in %d rounds", c.Figure, amount(c.BaseValue, c.Unit), amount(c.HeadValue, c.Unit), c.Rounds)
	}
	if span := interval(c); span != "" {
		text += ", interval " + span
	}
	if c.Detectable != nil {
		text += ", could see " + percent(*c.Detectable)
	}
	return text
}
