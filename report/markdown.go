package report

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// openRows is the longest table of unremarkable results that is not folded away.
const openRows = 20

// Markdown is the report for a pull request, the worst results first.
func Markdown(d Document) string { return MarkdownWithin(d, math.MaxInt) }

// MarkdownWithin leaves out the least important lines to fit in limit bytes, and says how many.
func MarkdownWithin(d Document, limit int) string {
	entries := d.entries()
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.rank(), b.rank()) })
	write := func(lines int) string {
		notes := min(lines, len(d.Notes))
		text := markdownHeader(d, d.Notes[:notes]) + markdownTables(entries[:lines-notes])
		if lines > 0 {
			text += markdownReproduce(d.Results)
		}
		if left := len(d.Notes) + len(entries) - lines; left > 0 {
			text += fmt.Sprintf("\n%d more lines did not fit here. The command's own output has them all.\n", left)
		}
		return text
	}
	all := len(d.Notes) + len(entries)
	if text := write(all); len(text) <= limit {
		return text
	}
	return write(max(0, sort.Search(all, func(lines int) bool { return len(write(lines)) > limit })-1))
}

// rank orders entries so that any change comes before the results that are simply fine.
func (e entry) rank() int {
	switch change := e.comparison.Change; {
	case e.severity() < notMeasured:
		return int(e.severity())
	case change == api.Faster, change == api.New, change == api.Vanished:
		return int(notMeasured)
	default:
		return int(fine)
	}
}

func markdownHeader(d Document, notes []string) string {
	run := d.Run
	about := "Suite " + literal(run.Suite)
	if run.ID != 0 && d.URL != "" {
		about = fmt.Sprintf("[Run %d](<%s>) of %s", run.ID, d.URL, literal(run.Suite))
	} else if run.ID != 0 {
		about = fmt.Sprintf("Run %d of %s", run.ID, literal(run.Suite))
	}
	add := func(applies bool, words string) {
		if applies {
			about += words
		}
	}
	add(run.Commit != "" && !editsItsBase(run), " at "+literal(fmt.Sprintf("%.12s", run.Commit)))
	add(run.Dirty, " with uncommitted changes")
	add(run.Branch != "", " on "+literal(run.Branch))
	add(run.BaseCommit != "", ", against "+literal(fmt.Sprintf("%.12s", run.BaseCommit)))
	text := fmt.Sprintf("### %s\n\n%s\n", d.Headline(), strings.TrimSpace(about+". "+Sensitivity(d.Comparisons)))
	if d.Title != "" {
		text += "\n" + literal(d.Title) + "\n"
	}
	if len(notes) > 0 {
		text += "\n"
	}
	for _, note := range notes {
		text += "- " + literal(note) + "\n"
	}
	return text
}

func markdownTables(entries []entry) string {
	usual := slices.IndexFunc(entries, func(e entry) bool { return e.rank() == int(fine) })
	if usual < 0 || len(entries)-usual <= openRows {
		return markdownTable(entries)
	}
	return markdownTable(entries[:usual]) +
		fmt.Sprintf("\n<details><summary>%d results with nothing to note</summary>\n%s\n</details>\n", len(entries)-usual, markdownTable(entries[usual:]))
}

func markdownTable(entries []entry) string {
	if len(entries) == 0 {
		return ""
	}
	table := Table{Header: []string{
		"Benchmark", "Variant", "Type", "Machine", "Back end", "Outcome", "Figure", "Base", "Value", "Change", "Interval", "Could see", "Rounds", "TFLOPS", "GB/s", "Notes",
	}}
	for _, e := range entries {
		r, c, outcome, rounds := e.result, e.comparison, e.outcome(), ""
		if e.severity() <= regressed {
			outcome = "**" + outcome + "**"
		}
		if c.Rounds > 0 {
			rounds = strconv.Itoa(c.Rounds)
		}
		table.Add(literal(e.Name), literal(e.Variant), literal(e.DType), literal(e.machine), literal(e.Backend), outcome,
			literal(figureName(c)), quantity(amount(c.BaseValue, c.Unit)), quantity(e.headValue()), estimate(c), interval(c),
			optional(c.Detectable, percent), rounds, optional(r.TFLOPs, figure), optional(r.GBps, figure), markdownNotes(e))
	}
	table.DropEmptyColumns()
	var text strings.Builder
	for _, cells := range append([][]string{table.Header, slices.Repeat([]string{"---"}, len(table.Header))}, table.Rows...) {
		text.WriteString("\n| " + strings.Join(cells, " | ") + " |")
	}
	return text.String() + "\n"
}

// plainAmount matches a number whose unit, which may be a user's text, cannot be markup.
var plainAmount = regexp.MustCompile(`^-?[0-9.]*( [A-Za-zµ/]+)?$`)

func quantity(text string) string {
	if plainAmount.MatchString(text) {
		return text
	}
	return literal(text)
}

func remarks(e entry) string {
	// The reason already holds the regression.
	e.result.Regression, e.result.Reason = "", e.reason()
	return strings.Join(slices.DeleteFunc([]string{e.result.Reason, notes(e.result)}, func(s string) bool { return s == "" }), "; ")
}

// literal makes a user's text code, in which nothing is markup, a link or a mention.
func literal(text string) string {
	text = job.CleanText(Printable(text), 500)
	if strings.TrimSpace(text) == "" {
		return ""
	}
	// Renderers disagree on how a pipe is escaped within backticks in a table, and backticks allow no entities.
	if strings.Contains(text, "|") || strings.Contains(text, "##[") {
		return "<code>" + entities(text) + "</code>"
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if strings.Trim(text, "` ") != text {
		text = " " + text + " "
	}
	return fence + text + fence
}

func entities(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if r < unicode.MaxASCII && (unicode.IsPunct(r) || unicode.IsSymbol(r)) {
			fmt.Fprintf(&escaped, "&#%d;", r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
