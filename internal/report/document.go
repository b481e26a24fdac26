package report

import (
	"cmp"
	"fmt"

	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/job"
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

// entry is one benchmark on one machine. A vanished one has no result, and one that was not compared no comparison.
type entry struct {
	job.ID
	machine    string
	result     job.Result
	comparison api.Comparison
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
		// A case that was edited is both new and vanished under one name, and its time is the new one's.
		if i, found := index[key{c.ID, c.Machine}]; found && (c.Change != api.Vanished || entries[i].result.Seconds == nil) {
			entries[i].comparison = c
		} else {
			entries = append(entries, entry{ID: c.ID, machine: c.Machine, comparison: c})
		}
	}
	return entries
}

func byDevice(entries []entry) [][]entry {
	return groupBy(entries, func(e entry) [2]string { return [2]string{e.machine, e.Backend} })
}

// standing is what an entry means for the verdict, the worst first.
type standing int

const (
	wrong standing = iota
	missing
	regressed
	undecided
	notMeasured
	fine
)

func (e entry) standing() standing {
	switch tally := job.TallyOf([]job.Result{e.result}); {
	case e.result.Status == "", tally.Unsupported > 0:
		return notMeasured
	case tally.Wrong > 0:
		return wrong
	case tally.Missing > 0:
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

func (e entry) headSeconds() *float64 { return cmp.Or(e.comparison.HeadSeconds, e.result.Seconds) }

// oneLine is a comparison in a few words.
func oneLine(c api.Comparison) string {
	text := string(c.Change)
	if c.Ratio != nil {
		text += fmt.Sprintf(": %s in %d rounds", difference(*c.Ratio), c.Rounds)
	}
	if span := interval(c); span != "" {
		text += ", interval " + span
	}
	if c.Detectable != nil {
		text += ", could see " + percent(*c.Detectable)
	}
	return text
}
