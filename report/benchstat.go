package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kernelfarm/kernelfarm/job"
)

// Benchstat is Go's benchmark format. A line is one process: a plain result gives one, and a comparison one for each
// round of each side. The samples within a process are left out, since benchstat would take them for independent.
func Benchstat(d Document) string {
	var text strings.Builder
	// The commit is not written as a key, which would keep benchstat from setting two files side by side.
	fmt.Fprintf(&text, "# %s\n", Printable(strings.TrimSpace(d.Headline()+" "+d.Run.Commit)))
	for _, group := range byDevice(d.entries()) {
		fmt.Fprintf(&text, "\nmachine: %s\nbackend: %s\n", benchmarkWord(group[0].machine), benchmarkWord(group[0].Backend))
		if len(d.Comparisons) > 0 {
			text.WriteString("side: base\n")
			for _, e := range group {
				writeValues(&text, benchmarkName(d.Run.Suite, e.ID), e.comparison.Figure, e.comparison.Unit, e.comparison.BaseSamples)
			}
			text.WriteString("side: head\n")
		}
		for _, e := range group {
			writeHead(&text, benchmarkName(d.Run.Suite, e.ID), e)
		}
	}
	return text.String()
}

func writeHead(text *strings.Builder, name string, e entry) {
	switch r, c := e.result, e.comparison; {
	case r.Status != job.OK:
		fmt.Fprintf(text, "# %s %s\n", name, e.outcome())
	case c.Change != "":
		fmt.Fprintf(text, "# %s %s\n", name, Printable(oneLine(c)))
	}
	switch r := e.result; {
	case r.Status != job.OK, r.Conditions.Emulated:
	case len(e.comparison.HeadSamples) > 0:
		writeValues(text, name, e.comparison.Figure, e.comparison.Unit, e.comparison.HeadSamples)
	case !e.further:
		for _, f := range r.Figures() {
			writeValues(text, name, f.Name, f.Unit, []float64{f.Value})
		}
	}
}

// writeValues puts a metric's name in its unit, which is all that the format has to tell two metrics apart.
func writeValues(text *strings.Builder, name, figure, unit string, values []float64) {
	scale := 1.0
	switch figure {
	case job.FigureSeconds:
		scale, unit = 1e9, "ns/op"
	case job.FigureCycles, job.FigureTFLOPs, job.FigureGBps, unit:
	default:
		unit = strings.TrimSuffix(figure+"-"+unit, "-")
	}
	for _, value := range values {
		fmt.Fprintf(text, "%s 1 %s %s\n", name, strconv.FormatFloat(value*scale, 'g', 12, 64), benchmarkWord(unit))
	}
}

// benchmarkName starts with the suite, since the format wants a capital there and a result's name must keep its case.
func benchmarkName(suite string, id job.ID) string {
	first, size := utf8.DecodeRuneInString(suite)
	suite = string(unicode.ToUpper(first)) + suite[size:]
	return "Benchmark" + benchmarkWord(suite+"/"+id.Name+"/variant="+id.Variant+"/dtype="+id.DType)
}

// benchmarkWord writes what would end a name as URLs do, so that different names stay different.
func benchmarkWord(text string) string {
	var word strings.Builder
	for _, r := range text {
		if r != '%' && r != '#' && !unicode.IsSpace(r) && unicode.IsPrint(r) {
			word.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&word, "%%%02X", b)
		}
	}
	return word.String()
}
