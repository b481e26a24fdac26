package formats

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
)

func matching(expressions ...string) (patterns []job.Pattern) {
	for _, expression := range expressions {
		patterns = append(patterns, job.Pattern{Match: expression})
	}
	return patterns
}

// briefly gives each measurement as "name [variant dtype] figures", or with its status in place of the figures.
func briefly(report Report) (rows []string) {
	for _, m := range report.Measurements {
		row := m.Name
		if labels := strings.TrimSpace(m.Variant + " " + m.DType); labels != "" {
			row += " [" + labels + "]"
		}
		for i, figure := range []*float64{m.Seconds, m.Cycles, m.TFLOPs()} {
			if figure != nil {
				row += fmt.Sprintf(" %.6g %s", *figure, []string{"s", "cycles", "TFLOP/s"}[i])
			}
		}
		if m.Status != job.OK {
			row += " " + string(m.Status)
		}
		rows = append(rows, row)
	}
	return rows
}

const (
	timeLine    = `^(?P<name>\w+): (?P<s>\S*) s`
	cyclesLine  = `^cycles (?P<cycles>\d+) in (?P<name>\w+)`
	catch2Fails = `
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~
tests is a Catch2 v3.4.0 host application.

cycles 100 in good
cycles 5 in bad
-------------------------------------------------------------------------------
bad
-------------------------------------------------------------------------------
tests.cpp:9
...............................................................................

tests.cpp:11: FAILED:
  REQUIRE( 1 == 2 )

===============================================================================
test cases: 2 | 1 passed | 1 failed
`
)

func TestPatterns(t *testing.T) {
	for name, c := range map[string]struct {
		stdout, stderr string
		options        Options
		want           []string
	}{
		"duplicates stay apart": {"a: 1 s\na: 3 s", "", Options{Patterns: matching(timeLine)}, []string{"a 1 s", "a #2 3 s"}},
		"so do two patterns' times": {"a: 1 s\na took 3", "", Options{Patterns: matching(timeLine, `(?P<name>\w+) took (?P<seconds>\d)`)},
			[]string{"a 1 s", "a #2 3 s"}},
		"repeats are pooled":   {"a: 1 s\na: 3 s\na: 4 s", "", Options{Patterns: matching(timeLine), Repeats: true}, []string{"a 3 s"}},
		"a repeat's number":    {"a 1 1\na 2 3", "", Options{Patterns: []job.Pattern{{Match: `(?P<name>a) (?P<run>\d) (?P<s>\d)`, Repeats: true}}}, []string{"a 2 s"}},
		"otherwise it is kept": {"a 1 1\na 2 3", "", Options{Patterns: matching(`(?P<name>a) (?P<run>\d) (?P<s>\d)`)}, []string{"a/run=1 1 s", "a/run=2 3 s"}},
		"a rate on its own line": {"a: 1 s\na at 7\na: 2 s\na at 8", "", Options{Patterns: matching(timeLine, `(?P<name>\w+) at (?P<tflops>\d)`)},
			[]string{"a 1 s 7 TFLOP/s", "a #2 2 s 8 TFLOP/s"}},
		"templates": {"8 4 1500", "", Options{Variables: map[string]string{"t": "f16"}, Patterns: []job.Pattern{
			{Match: `(?P<B>\d) (?P<S>\d) (?P<value>\d+)`, Name: "b${B}s$S", Variant: "mine", DType: "$t", Unit: "ms"}}}, []string{"b8s4 [mine f16] 1.5 s"}},
		"sections": {"early: 9 s\n# x 64 f16\na: 1 s\n# y 32 f32\na: 2 s", "a: 3 s",
			Options{Patterns: matching(timeLine), Section: `^# (?P<name>\w) (?P<n>\d+) (?P<dtype>\w+)`},
			[]string{"early 9 s", "x/n=64/a [f16] 1 s", "y/n=32/a [f32] 2 s", "a 3 s"}},
		"a section in a name": {"== x\na: 1 s", "", Options{Patterns: []job.Pattern{{Match: timeLine, Name: "$name of $section"}}, Section: `^== (.*)`},
			[]string{"a of x 1 s"}},
		"only a variant": {"cpu 2", "", Options{Patterns: matching(`(?P<variant>\w+) (?P<s>\d)`)}, []string{"result [cpu] 2 s"}},

		"figures that are blank": {"a: 1 s\nb: n/a s\nc:  s\nd: nan s\ne: 0 s", "", Options{Patterns: matching(timeLine)},
			[]string{"a 1 s", "b unsupported", "c lost", "d crashed", "e lost"}},
		"marked as failed": {"a: 1 s (0 failed)\nb: 1 s  FAILED\nfailed: 2 s\nc: 1 s, check failed\nd MISMATCH\nFAILED: 0\nit failed to pin", "dlopen FAILED",
			Options{Patterns: matching(timeLine)}, []string{"a 1 s", "b incorrect", "failed 2 s", "c incorrect", "failed line incorrect"}},
		"a verdict on another line": {"a is off\na: 1 s\nb: 2 s\nc: 3 s\nc is off", "",
			Options{Patterns: []job.Pattern{{Match: timeLine}, {Match: `(?P<name>\w+) is off`, Status: "incorrect"}}}, []string{"a incorrect", "b 2 s", "c incorrect"}},

		"beside Catch2":           {catch2Fails, "", Options{Patterns: matching(cyclesLine)}, []string{"bad incorrect", "test cases incorrect", "good 100 cycles"}},
		"beside a named format":   {`{"name": "a", "seconds": 1}`, "cycles 7 in a", Options{Format: "jsonl", Patterns: matching(cyclesLine)}, []string{"a 1 s 7 cycles"}},
		"alone, if asked":         {"{\"name\": \"a\", \"seconds\": 1}\ncycles 7 in b", "", Options{Format: "regex", Patterns: matching(cyclesLine)}, []string{"b 7 cycles"}},
		"no line is read twice":   {"BenchmarkA 10 5 ns/op\n", "", Options{Patterns: matching(`Benchmark(?P<name>\w+) \d+ (?P<ns>\d+)`)}, []string{"A 5e-09 s"}},
		"no table is guessed":     {"name,ms\nx,1\ncycles 7 in a", "", Options{Patterns: matching(cyclesLine)}, []string{"a 7 cycles"}},
		"noise beside a document": {"[{\"name\": \"a\",\n\"seconds\": 1}]", `{"name": "log", "seconds": 9}`, Options{}, []string{"a 1 s"}},
		"a format on stderr":      {"starting", "BenchmarkA 10 5 ns/op\n", Options{}, []string{"BenchmarkA 5e-09 s"}},
	} {
		t.Run(name, func(t *testing.T) {
			report, err := ReadPrinted(strings.NewReader(c.stdout), strings.NewReader(c.stderr), c.options)
			require.NoError(t, err)
			require.Equal(t, c.want, briefly(report))
		})
	}
}

func TestPatternMistakesAreNamed(t *testing.T) {
	for message, c := range map[string]struct {
		stdout, stderr string
		options        Options
	}{
		"pattern 2: error parsing regexp":    {"", "", Options{Patterns: matching(timeLine, "(")}},
		"the pattern uses $n, which is no":   {"", "", Options{Patterns: []job.Pattern{{Match: timeLine, Name: "$n"}}}},
		`the status "bad" is none`:           {"", "", Options{Patterns: []job.Pattern{{Match: timeLine, Status: "bad"}}}},
		"section needs a pattern":            {"", "", Options{Section: "x"}},
		"the patterns match none of the 2":   {"x", "y", Options{Patterns: matching(timeLine, cyclesLine)}},
		"standard error, line 2":             {"a: 1 s", "\nb: soon s", Options{Patterns: matching(timeLine)}},
		"read as google-benchmark":           {"a: 1 s", "", Options{Format: "google-benchmark", Patterns: matching(timeLine)}},
		"the XML is cut short":               {"<Catch2TestRun>\n<TestCase name=\"a\">\ncycles 1 in a\n", "", Options{Patterns: matching(cyclesLine)}},
		"no results found: the input is emp": {"", "name,ms\nnoise,1", Options{}},
	} {
		_, err := ReadPrinted(strings.NewReader(c.stdout), strings.NewReader(c.stderr), c.options)
		require.ErrorContains(t, err, message)
	}
}

func TestStandardErrorIsReadOnlyIfNeeded(t *testing.T) {
	_, err := ReadPrinted(strings.NewReader(`{"name": "a", "seconds": 1}`), iotest.ErrReader(errors.New("too large")), Options{})
	require.NoError(t, err)
}
