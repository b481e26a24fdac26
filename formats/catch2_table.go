package formats

import (
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// catch2Table reads the console's table of benchmarks. Each has a row of counts that ends in the
// estimated length of the whole run, a row of means and a row of deviations. Under --benchmark-no-analysis
// the first row ends in the mean. Columns move with the console's width, so rows are read from the right.
type catch2Table struct {
	path       string
	noAnalysis bool
	// nameWidth is where a name wraps.
	nameWidth int
	inHeader  bool
	finished  []Measurement

	// These describe the benchmark being read.
	name     string
	lastFull bool
	counted  bool
	outcome  *Measurement
}

func isCatch2TableHeader(line string) bool {
	return strings.HasPrefix(line, "benchmark name ") && strings.Contains(line, " samples ")
}

func newCatch2Table(path, header string) *catch2Table {
	t := &catch2Table{path: path, noAnalysis: strings.HasSuffix(header, " mean"), inHeader: true}
	const gap, rightAligned = 3, 5
	t.nameWidth = strings.Index(header, "samples") - gap
	if t.noAnalysis {
		t.nameWidth -= rightAligned
	}
	return t
}

func (t *catch2Table) endsAt(line string) bool {
	return !t.inHeader && (isRule(line, "-") || isRule(line, "=")) || isCatch2Totals(line) || isCatch2Banner(line) ||
		strings.HasSuffix(line, ": FAILED:") || strings.HasSuffix(line, ": SKIPPED:") ||
		strings.HasSuffix(line, ": PASSED:") || strings.HasSuffix(line, ": warning:")
}

func (t *catch2Table) line(line string) error {
	if t.inHeader {
		t.inHeader = !isRule(line, "-")
		return nil
	}
	if before, message, failed := strings.Cut(line, "Benchmark failed ("); failed {
		if t.outcome != nil {
			t.finish()
		}
		if name, counted := cutCounts(cutDurations(before)); counted {
			before = name
		}
		t.extend(before)
		t.counted, t.outcome = true, new(untimed("", job.Crashed, strings.TrimSuffix(message, ")")))
		return nil
	}
	rest, durations := cutDurations(line)
	name, counted := cutCounts(rest, durations)
	switch {
	case line == "" && (t.outcome != nil || !t.counted):
		t.finish()
	case counted:
		if t.counted {
			t.finish()
		}
		t.extend(name)
		t.counted = true
		if t.noAnalysis && len(durations) == 1 {
			t.outcome = new(timed("", durations[0], nil))
		}
	case len(durations) == 3 && t.counted:
		t.extend(rest)
		if t.outcome == nil {
			t.outcome = new(timed("", durations[0], nil))
		}
	case t.counted && t.outcome == nil:
		// The benchmark's own output; without analysis, the mean follows it.
		if t.noAnalysis && len(durations) == 1 {
			t.outcome = new(timed("", durations[0], nil))
		}
	default:
		t.nameAlone(line)
	}
	return checkNameLength(t.name)
}

// nameAlone reads the first lines of a long name, and a name that the benchmark's own output follows.
func (t *catch2Table) nameAlone(line string) {
	// Version 2 hangs its hyphen past the width.
	if end := t.nameWidth + 1; len(line) > end {
		if !strings.HasPrefix(line[end:], " ") || !strings.HasPrefix(line[end+1:], " ") {
			return
		}
		line = line[:end]
	}
	if t.outcome != nil && t.noAnalysis {
		t.finish()
	}
	t.extend(line)
}

func (t *catch2Table) extend(piece string) {
	piece = strings.TrimSpace(piece)
	if piece != "" {
		t.name, t.lastFull = unwrapCatch2(t.name, piece, t.lastFull), len(piece) >= t.nameWidth
	}
}

func (t *catch2Table) finish() {
	if t.counted {
		m := untimed("", job.Lost, "the output ends before its mean")
		if t.outcome != nil {
			m = *t.outcome
		}
		m.Name = joinName(t.path, t.name)
		t.finished = append(t.finished, m)
	}
	t.name, t.counted, t.outcome = "", false, nil
}

func (t *catch2Table) close() []Measurement {
	t.finish()
	return t.finished
}

// unwrapCatch2 joins two lines of a name. Catch2 wraps at a space, which it drops, or beside
// punctuation; a word that fills the line it cuts with a hyphen.
func unwrapCatch2(first, second string, firstIsFull bool) string {
	switch {
	case first == "":
		return second
	case firstIsFull && strings.HasSuffix(first, "-"):
		return first[:len(first)-1] + second
	case strings.ContainsAny(first[len(first)-1:], `/\=*.`), strings.HasPrefix(second, "<"),
		strings.HasSuffix(first, "::"), strings.HasSuffix(first, "-") && !strings.HasSuffix(first, " -"):
		return first + second
	default:
		return first + " " + second
	}
}

func cutLastField(text string) (before, field string) {
	text = strings.TrimRight(text, " \t")
	at := strings.LastIndexAny(text, " \t") + 1
	return text[:at], text[at:]
}

// cutDurations takes up to three durations off the end of a row, and gives them in seconds.
func cutDurations(row string) (rest string, seconds []float64) {
	for len(seconds) < 3 {
		before, unit := cutLastField(row)
		before, text := cutLastField(before)
		if unit == "m" {
			unit = "min"
		}
		parsed := notation.ParseUnit(unit)
		if parsed.Kind != notation.Time {
			break
		}
		value, err := notation.PointNumber(text)
		if err != nil {
			break
		}
		row, seconds = before, slices.Insert(seconds, 0, parsed.Convert(value))
	}
	return row, seconds
}

// cutCounts takes the counts of samples and iterations off what precedes a row's durations.
func cutCounts(rest string, durations []float64) (name string, ok bool) {
	rest, iterations := cutLastField(rest)
	gap := strings.HasSuffix(rest, "  ") || strings.HasSuffix(rest, "\t")
	rest, samples := cutLastField(rest)
	return rest, len(durations) <= 1 && gap && isCount(samples) && isCount(iterations)
}
