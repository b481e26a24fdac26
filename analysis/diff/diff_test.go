package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

func timed(name string, seconds float64, edits ...func(*Stored)) Stored {
	r := Stored{Result: job.Result{ID: job.ID{Name: name, Backend: "cpu"}, Machine: "m", Status: job.OK, Op: job.CommandOp}}
	r.Seconds, r.Timer = &seconds, job.TimerWall
	for _, edit := range edits {
		edit(&r)
	}
	return r
}

func ended(status job.Status) func(*Stored) {
	return func(r *Stored) { r.Status, r.Reason, r.Seconds = status, "because", nil }
}

func metric(value float64, unit string, better job.Direction) func(*Stored) {
	return func(r *Stored) {
		r.Metrics, r.Units = map[string]float64{"x": value}, map[string]job.Unit{"x": {Unit: unit, Better: better}}
	}
}

func compare(s Suite) []api.DiffComparison {
	s.MinEffect = func(Stored) float64 { return 0.03 }
	all, _ := Compare([]Suite{s})
	return all
}

func summary(s Suite) (lines []string) {
	for _, c := range compare(s) {
		line := []string{c.Name, c.Outcome}
		if c.Ratio != nil {
			line = append(line, fmt.Sprintf("%s %.3g", c.Figure, *c.Ratio))
		}
		lines = append(lines, strings.Join(line, " "))
	}
	return lines
}

func TestWorstFirst(t *testing.T) {
	elsewhere := func(r *Stored) { r.Machine = "other" }
	require.Equal(t, []string{
		"flaky incorrect", "far crashed", "lost lost", "gone vanished", "worst slower seconds 3", "worse slower seconds 1.5",
		"hot inconclusive seconds 9", "unclear inconclusive seconds 1.1", "retried inconclusive seconds 1", "better faster seconds 0.5",
		"added new", "mended new", "away unmatched",
	}, summary(Suite{
		Base: []Stored{
			timed("better", 2), timed("worse", 2), timed("worst", 1), timed("unclear", 1), timed("gone", 1), timed("flaky", 1), timed("lost", 1),
			timed("mended", 0, ended(job.Incorrect)), timed("hot", 1), timed("retried", 1), timed("never", 0, ended(job.Unsupported)),
		},
		Head: []Stored{
			timed("better", 1), timed("worse", 3), timed("worst", 3), timed("unclear", 1.1), timed("added", 1), timed("mended", 1),
			timed("flaky", 0, ended(job.Incorrect)), timed("flaky", 1), timed("lost", 0, ended(job.Lost)), timed("never", 0, ended(job.Unsupported)),
			timed("hot", 9, func(r *Stored) { r.Conditions.Throttled = true }),
			timed("retried", 1), timed("retried", 5, func(r *Stored) { r.Suspect = true }), timed("retried", 0, ended(job.Lost)),
			timed("away", 1, elsewhere), timed("far", 0, elsewhere, ended(job.Crashed)),
		},
	}))
}

func TestUnlikeThingsAreNotCompared(t *testing.T) {
	known := func(r *Stored) { r.Work.FLOPs, r.Conditions.Device = 1, "M1" }
	for reason, edit := range map[string]func(*Stored){
		"emulated":                   func(r *Stored) { r.Conditions.Emulated = true },
		"parameters differ":          func(r *Stored) { r.Definition = "edited" },
		"reference differs":          func(r *Stored) { r.Conditions.Reference = "edited" },
		"FLOPs or bytes":             func(r *Stored) { r.Work.FLOPs = 2 },
		"and threads=1 at the head":  func(r *Stored) { r.Conditions.Settings = "threads=1" },
		"timer is wall at the base":  func(r *Stored) { r.Timer = job.TimerDevice },
		"chip is M1 at the base and": func(r *Stored) { r.Conditions.Device = "M2" },
	} {
		all := compare(Suite{Base: []Stored{timed("k", 1, known)}, Head: []Stored{timed("k", 2, known, edit)}})
		require.Len(t, all, 1, reason)
		require.Equal(t, api.Incomplete, all[0].Change, reason)
		require.Nil(t, all[0].Ratio, reason)
		require.Contains(t, all[0].Reason, reason)
	}
	driver := func(version string) func(*Stored) { return func(r *Stored) { r.Conditions.Driver = version } }
	require.Equal(t, "driver: 1, then 2", compare(Suite{Base: []Stored{timed("k", 1, driver("1"))}, Head: []Stored{timed("k", 2, driver("2"))}})[0].Reason)
}

func TestFigures(t *testing.T) {
	const unchanged = "k inconclusive seconds 1"
	for want, metrics := range map[string][2]func(*Stored){
		"k slower x 2": {metric(10, "tokens/s", job.Higher), metric(5, "tokens/s", job.Higher)},
		"k slower x 3": {metric(1, "GB", job.Lower), metric(3000, "MB", job.Lower)},
		"k slower":     {metric(0, "", job.Lower), metric(4, "", job.Lower)},
		"k incomplete": {metric(1, "GB", job.Lower), metric(1, "J", job.Lower)},
		"k vanished":   {metric(1, "GB", job.Lower), func(*Stored) {}},
	} {
		require.Equal(t, []string{want, unchanged}, summary(Suite{Base: []Stored{timed("k", 1, metrics[0])}, Head: []Stored{timed("k", 1, metrics[1])}}))
	}
	require.Equal(t, []string{"k slower seconds 2"}, summary(Suite{
		Base: []Stored{timed("k", 1, metric(10, "tokens/s", job.Higher))}, Head: []Stored{timed("k", 2, metric(5, "tokens/s", job.Higher))},
	}), "a rate that restates the time")
}

func TestRenamesAndHistory(t *testing.T) {
	parsed, err := suite.Parse("s", "{suite: s, renamed: {old: new}, benchmarks: [{name: new, command: x}]}")
	require.NoError(t, err)
	history := func(values ...float64) (figures []job.Figure) {
		for _, value := range values {
			figures = append(figures, job.Figure{Name: job.FigureSeconds, Unit: "s", Value: value})
		}
		return figures
	}
	noisy := func(r *Stored) { r.SeriesID = 1 }
	require.Equal(t, []string{"new slower seconds 1.08", "noisy inconclusive seconds 1.3", "steady same seconds 1"}, summary(Suite{
		Succession: parsed.Succession,
		Base:       []Stored{timed("old", 1), timed("noisy", 1, noisy), timed("steady", 1)},
		Head:       []Stored{timed("new", 1.08), timed("noisy", 1.3, noisy), timed("steady", 1)},
		Histories:  map[int64][]job.Figure{0: history(1, 1.001, 1, 1.001, 1, 1.001, 1, 1.08), 1: history(1, 1.3, 1, 1.3, 1, 1.3, 1)},
	}))
}

func TestCommandsThatFailAsAWhole(t *testing.T) {
	in := func(jobID int64) func(*Stored) {
		return func(r *Stored) { r.Command, r.JobID = job.ID{Name: "k", Backend: "cpu"}, jobID }
	}
	lost, crashed := timed("k", 0, in(1), ended(job.Lost)), timed("k", 0, in(1), ended(job.Crashed))
	row, rowOfTheLost := timed("k/a", 1, in(2)), timed("k/a", 1, in(1))
	const compared = "k/a inconclusive seconds 1"
	for name, c := range map[string]struct {
		base, head []Stored
		want       []string
	}{
		"another run makes a loss good": {[]Stored{lost, row}, []Stored{lost, row}, []string{compared}},
		"its own rows do not":           {[]Stored{row}, []Stored{rowOfTheLost, lost}, []string{"k lost", compared}},
		"a crash stays":                 {[]Stored{row}, []Stored{crashed, row}, []string{"k crashed", compared}},
		"a lost base":                   {[]Stored{lost}, []Stored{row}, []string{"k incomplete", "k/a new"}},
		"a mended one":                  {[]Stored{crashed}, []Stored{row}, []string{"k new", "k/a new"}},
	} {
		require.Equal(t, c.want, summary(Suite{Base: c.base, Head: c.head}), name)
	}
}
