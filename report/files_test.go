package report_test

import (
	"encoding/xml"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	rawhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/perf/benchfmt"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/report"
)

var oddNames = []string{
	"@everyone #1 https://example.invalid", "<img src=x onerror=y></code></details>", "[a](b) ![c](d) **e** :tada: $x$", "a | @b", `a \| <b> \\| @c`,
	"`a` `` @b `", " padded ", "two\n\n# lines\r", "bell\x07 nul\x00 \x1b[31m", "]]> &amp; \"q\" 'r'", "::error::x", "##[error]x", `end\`,
	"a b", "a%20b", "a\u00a0b\u2028c", "日本語 🚀",
}

func named(name string) job.ID {
	return job.ID{Name: name, Variant: "tuned", DType: "f32", Backend: "cpu"}
}

func ended(name string, status job.Status, reason string) job.Result {
	r := job.Result{ID: named(name), Machine: "mac", Status: status, Reason: reason}
	if status == job.OK {
		r.Seconds = new(0.0000025)
	}
	return r
}

func changed(name string, change api.Change, ratio float64) api.Comparison {
	c := api.Comparison{ID: named(name), Machine: "mac", Change: change}
	if ratio > 0 {
		c.Ratio, c.Low, c.High, c.Detectable, c.Rounds = &ratio, new(ratio-0.02), new(ratio+0.02), new(0.04), 2
		c.Figure, c.Unit = job.FigureSeconds, "s"
		c.BaseValue, c.HeadValue, c.BaseSamples, c.HeadSamples = new(0.01), new(0.01*ratio), []float64{0.009, 0.011}, []float64{0.009 * ratio, 0.011 * ratio}
	}
	return c
}

func gateDocument() report.Document {
	d := report.Document{
		Run: api.Run{ID: 12, Suite: "mine", Commit: "abc", BaseCommit: "def"}, URL: "https://farm.invalid/runs/12", Verdict: job.VerdictIncorrect,
		Comparisons: []api.Comparison{
			changed("same", api.Same, 1), changed("unsure", api.Inconclusive, 1.03), changed("slow", api.Slower, 1.1),
			changed("fast", api.Faster, 0.5), changed("added", api.New, 0), changed("gone", api.Vanished, 0),
		},
	}
	for _, c := range d.Comparisons[:5] {
		d.Results = append(d.Results, ended(c.Name, job.OK, ""))
	}
	d.Results = append(d.Results, ended("odd", job.Unsupported, "no f32"), ended("away", job.Lost, "offline"), ended("nan", job.Incorrect, "NaN in row 3"))
	return d
}

// oddDocument has each odd name wherever a user's text can be.
func oddDocument(name string) report.Document {
	r := ended(name, job.OK, "")
	r.Variant, r.DType, r.Machine, r.Regression = name, name, name, name
	return report.Document{Run: api.Run{Suite: name, Branch: name}, Title: name, Verdict: job.VerdictRegressed, Notes: []string{name}, Results: []job.Result{r}}
}

type junitProblem struct {
	Message string `xml:"message,attr"`
}

type junit struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
	Cases    []struct {
		Name    string        `xml:"name,attr"`
		Time    string        `xml:"time,attr"`
		Failure *junitProblem `xml:"failure"`
		Error   *junitProblem `xml:"error"`
		Skipped *junitProblem `xml:"skipped"`
	} `xml:"testsuite>testcase"`
}

func readJUnit(t *testing.T, d report.Document) (parsed junit, outcomes map[string]string) {
	require.NoError(t, xml.Unmarshal([]byte(report.JUnit(d)), &parsed))
	outcomes = map[string]string{}
	for _, c := range parsed.Cases {
		name := strings.TrimSuffix(c.Name, " tuned f32")
		outcomes[name] = "passed"
		for kind, problem := range map[string]*junitProblem{"failure": c.Failure, "error": c.Error, "skipped": c.Skipped} {
			if problem != nil {
				outcomes[name] = kind + " " + problem.Message
			}
		}
	}
	return parsed, outcomes
}

func TestAnEditedCaseIsListedAsNewAndAsVanished(t *testing.T) {
	text := report.Markdown(report.Document{
		Results:     []job.Result{ended("k", job.OK, "")},
		Comparisons: []api.Comparison{changed("k", api.New, 0), changed("k", api.Vanished, 0)},
	})
	require.Contains(t, text, "| new |")
	require.Contains(t, text, "| vanished |")
}

func TestResultsThatWereNotComparedAreNamed(t *testing.T) {
	d := gateDocument()
	require.Empty(t, report.Uncompared(d.Results, d.Comparisons))
	d.Results = append(d.Results, job.Result{ID: named("rate"), Status: job.OK}, ended("built in", job.OK, ""))
	require.Contains(t, report.Uncompared(d.Results, d.Comparisons), "2 of the results, such as rate")
}

func TestJUnit(t *testing.T) {
	d := gateDocument()
	parsed, outcomes := readJUnit(t, d)
	require.Equal(t, map[string]string{
		"same": "passed", "fast": "passed", "added": "passed", "gone": "skipped vanished", "odd": "skipped unsupported: no f32",
		"slow":   "failure slower: +10.0% in 2 rounds, interval +8.0% to +12.0%, could see 4.0%",
		"unsure": "skipped inconclusive: +3.0% in 2 rounds, interval +1.0% to +5.0%, could see 4.0%",
		"away":   "error lost: offline", "nan": "failure incorrect: NaN in row 3",
	}, outcomes)
	require.Equal(t, []int{9, 2, 1, 3}, []int{parsed.Tests, parsed.Failures, parsed.Errors, parsed.Skipped})
	require.Equal(t, "0.0000025", parsed.Cases[0].Time)
	require.Contains(t, report.JUnit(d), `<property name="ratio" value="1.1">`)

	d.Strict = true
	_, outcomes = readJUnit(t, d)
	require.Contains(t, outcomes["unsure"], "failure inconclusive")

	_, outcomes = readJUnit(t, report.Document{Verdict: job.VerdictIncomplete, Notes: []string{"no machine matches"}})
	require.Equal(t, map[string]string{"verdict": "error incomplete: nothing was measured; no machine matches"}, outcomes)
	parsed, _ = readJUnit(t, report.Document{Verdict: job.VerdictPass, Results: d.Results[:1]})
	require.Equal(t, []int{1, 0, 0}, []int{parsed.Tests, parsed.Failures, parsed.Errors})

	for _, name := range oddNames {
		parsed, _ := readJUnit(t, oddDocument(name))
		require.Equal(t, report.Printable(name+" "+name+" "+name), parsed.Cases[0].Name)
		require.NotContains(t, report.JUnit(oddDocument(name)), "##[")
	}
	parsed, _ = readJUnit(t, oddDocument("\xff\uffff"))
	require.Len(t, parsed.Cases, 1)
}

func render(t *testing.T, markdown string) string {
	var page strings.Builder
	require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(rawhtml.WithUnsafe())).Convert([]byte(markdown), &page))
	return page.String()
}

var code = regexp.MustCompile(`<code>([^<]*)</code>`)

func firstCells(page string) (cells []string) {
	for _, match := range regexp.MustCompile(`<tr>\s*<td>`+code.String()).FindAllStringSubmatch(page, -1) {
		cells = append(cells, html.UnescapeString(match[1]))
	}
	return cells
}

func TestMarkdown(t *testing.T) {
	markdown := report.Markdown(gateDocument())
	page := render(t, markdown)
	require.Equal(t, []string{"nan", "away", "slow", "unsure", "fast", "added", "gone", "same", "odd"}, firstCells(page))
	require.Contains(t, page, `<a href="https://farm.invalid/runs/12">Run 12</a>`)
	for _, text := range []string{
		"### incorrect: 5 ok, 1 unsupported, 1 lost, 1 incorrect; 1 slower, 1 faster, 1 same, 1 inconclusive, 1 new, 1 vanished",
		"| **slower** | 10.0 ms | 11.0 ms | +10.0% | +8.0% to +12.0% | 4.0% | 2 |", "against `def`", "could have been seen is 4.0%", "`NaN in row 3`",
	} {
		require.Contains(t, markdown, text)
	}
}

func TestEveryReportShowsAFigureInItsOwnTerms(t *testing.T) {
	rate := api.Comparison{
		ID: named("k"), Machine: "mac", Figure: "decode", Unit: "tokens/s", Better: job.Higher, Change: api.Slower, Rounds: 2,
		Ratio: new(2.0), Low: new(1.6), High: new(2.5), BaseValue: new(300.0), HeadValue: new(150.0), BaseSamples: []float64{300}, HeadSamples: []float64{150},
	}
	memory := api.Comparison{ID: named("k"), Machine: "mac", Figure: "peak", Unit: "<b>", Change: api.Incomplete, BaseValue: new(0.0)}
	d := report.Document{
		Run: api.Run{Suite: "mine"}, Verdict: job.VerdictIncomplete,
		Results: []job.Result{ended("k", job.OK, "")}, Comparisons: []api.Comparison{changed("k", api.Same, 1), rate, memory},
	}
	require.Regexp(t, `decode +300 tokens/s +150 tokens/s +-50.0% +-60.0% to -37.5% .* slower`, report.Comparisons(d.Comparisons))
	require.Contains(t, report.Markdown(d), "| **slower** | `decode` | 300 tokens/s | 150 tokens/s | -50.0% |")
	require.Contains(t, report.Markdown(d), "| **incomplete** | `peak` | `0 <b>` |")
	require.Contains(t, report.JUnit(d), `tests="3" failures="1" errors="1"`)
	require.Contains(t, report.Benchstat(d), " 1 150 decode-tokens/s\n")
}

func TestNamesAreTextInMarkdown(t *testing.T) {
	plain := code.ReplaceAllString(render(t, report.Markdown(oddDocument("plain"))), "")
	for _, name := range oddNames {
		markdown := report.Markdown(oddDocument(name))
		page := render(t, markdown)
		require.Equal(t, plain, code.ReplaceAllString(page, ""), "%q changed what is outside code", name)
		require.Equal(t, []string{report.Printable(name)}, firstCells(page))
		require.NotContains(t, markdown, "##[")
	}
}

func TestALongReportKeepsWhatMatters(t *testing.T) {
	d := report.Document{Run: api.Run{Suite: "mine"}, Verdict: job.VerdictIncorrect}
	for i := range 3000 {
		d.Results = append(d.Results, ended(fmt.Sprint("case-", i), job.OK, ""))
	}
	d.Results = append(d.Results, ended(strings.Repeat("é", 100_000), job.Crashed, "signal"))
	require.Len(t, firstCells(render(t, report.Markdown(d))), 3001)

	markdown := report.MarkdownWithin(d, 20_000)
	require.InDelta(t, 19_950, len(markdown), 50)
	rows := firstCells(render(t, markdown))
	require.True(t, strings.HasPrefix(rows[0], "éé"))
	require.Contains(t, markdown, fmt.Sprintf("</details>\n\n%d more lines did not fit", 3001-len(rows)))
}

// readBenchstat gives the nanoseconds of each "MACHINE SIDE NAME".
func readBenchstat(t *testing.T, d report.Document) map[string][]float64 {
	times := map[string][]float64{}
	reader := benchfmt.NewReader(strings.NewReader(report.Benchstat(d)), "report")
	for reader.Scan() {
		result, ok := reader.Result().(*benchfmt.Result)
		require.True(t, ok, "%v", reader.Result())
		require.Equal(t, "cpu", result.GetConfig("backend"))
		require.Equal(t, "ns/op", result.Values[0].OrigUnit)
		key := result.GetConfig("machine") + " " + result.GetConfig("side") + " " + result.Name.String()
		times[key] = append(times[key], result.Values[0].OrigValue)
	}
	require.NoError(t, reader.Err())
	return times
}

func TestBenchstat(t *testing.T) {
	const tail = "/variant=tuned/dtype=f32"
	base := []float64{9e6, 11e6}
	require.Equal(t, map[string][]float64{
		"mac base Mine/same" + tail: base, "mac head Mine/same" + tail: base,
		"mac base Mine/unsure" + tail: base, "mac head Mine/unsure" + tail: {9.27e6, 11.33e6},
		"mac base Mine/slow" + tail: base, "mac head Mine/slow" + tail: {9.9e6, 12.1e6},
		"mac base Mine/fast" + tail: base, "mac head Mine/fast" + tail: {4.5e6, 5.5e6},
		"mac head Mine/added" + tail: {2500},
	}, readBenchstat(t, gateDocument()))
	require.Contains(t, report.Benchstat(gateDocument()), "# BenchmarkMine/gone"+tail+" vanished\n")

	d := report.Document{Run: api.Run{Suite: "mine"}, Results: []job.Result{ended("emulated", job.OK, "")}}
	d.Results[0].Conditions.Emulated = true
	for _, name := range oddNames {
		r := ended(name, job.OK, "")
		r.Samples = []float64{1, 2, 3}
		d.Results = append(d.Results, r)
	}
	var names []string
	for key, times := range readBenchstat(t, d) {
		require.Equal(t, []float64{2500}, times, "a process is one sample")
		name, err := url.PathUnescape(strings.TrimSuffix(strings.TrimPrefix(key, "mac  Mine/"), tail))
		require.NoError(t, err)
		names = append(names, name)
	}
	require.ElementsMatch(t, oddNames, names)
}
