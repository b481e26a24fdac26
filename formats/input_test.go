package formats_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
)

type options = formats.Options

const catch2Banner = "k is a Catch2 v3.5.2 host application.\n"

func catch2Heading(name string) string {
	dashes := strings.Repeat("-", 79) + "\n"
	return dashes + name + "\n" + dashes + "k.cpp:1\n" + strings.Repeat(".", 79) + "\n\n"
}

func TestReadings(t *testing.T) {
	const sample = `{"iters":[1],"times":[5]}`
	for _, c := range []struct {
		name, input string
		options     options
		want        string
	}{
		{"semicolons and decimal commas", "Results of March;;\n\nName;Time (ms)\na;1,5\nb;1.234\n", options{}, "a | ok | 0.0015 s\nb | ok | 1.234 s"},
		{"the decimal mark given", "name;ms\na;1,234\n", options{Decimal: "comma"}, "a | ok | 0.001234 s"},
		{"tabs and units in cells", "benchmark\ttime\na\t1 234.5 µs\n", options{}, "a | ok | 0.0012345 s"},
		{"a stray byte in a log line", "building caf\xe9, 1 of 2\nBenchmarkB 10 7 ns/op\n\x00\x00", options{}, "BenchmarkB | ok | 7e-09 s"},
		{"a stray byte in a failure's message", "{\"name\":\"a\",\"status\":\"failed\",\"reason\":\"got \xff\"}", options{}, "a | incorrect | got \uFFFD"},
		{"an escape that never ends", "\x1b]0;title\nname,s\n\x1b[1mé\x1b[m,1\n", options{}, "é | ok | 1 s"},
		{"both spellings of an accent", "name,s\ncaf\u00e9,1\ncafe\u0301,3\n", options{}, "café | ok | 2 s | [1 3]"},
		{"the unit given", "name,value\na,3\n", options{Unit: "MB", Better: formats.Lower}, "a | ok | value=3 MB lower"},
		{"repeated rows", "name,run,time_ms\na,1,1\na,2,3\n", options{}, "a | ok | 0.002 s | [0.001 0.003]"},
		{"runs that take turns", "commit,name,s\nc1,a,1\nc2,a,5\nc1,a,2\nc1,b,7\nc2,b,8\nc1,b,9\nc1,a,3\n", options{},
			"a | ok | 2 s | [1 2 3] | c1,,\na | ok | 5 s | c2,,\nb | ok | 8 s | [7 9] | c1,,\nb | ok | 8 s | c2,,"},
		{"an export of history", "measured_at,commit_sha,name,variant,seconds,tflops,gbps\n2024-03-14 12:00:00+00,c1,gemm,tuned,0.5,2,\n", options{},
			"gemm | ok | as tuned, | 0.5 s | 2 TFLOP/s | c1,, | 2024-03-14T12:00:00Z"},
		{"one date shows the order", "date,a (s)\n01/02/2024,1\n13/02/2024,2\n", options{}, "a | ok | 1 s | 2024-02-01T00:00:00Z\na | ok | 2 s | 2024-02-13T00:00:00Z"},
		{"a column of remarks", "```\ncommit,a （ms）,remarks\nc1,2,checked\n```\n", options{}, "a | ok | 0.002 s | c1,,\nnote: the column \"remarks\" has no numbers, and was left out"},
		{"the order given", "date,a\n01/02/2024,1\n", options{Dates: "mdy", Unit: "s"}, "a | ok | 1 s | 2024-01-02T00:00:00Z"},
		{"a negative time", `{"name":"a","seconds":-1}`, options{}, "a | crashed | the harness gave the impossible time -1 s"},
		{"a time that is NaN", `{"name":"a","samples":[1,-nan]}`, options{}, "a | crashed | the harness gave the impossible time NaN s"},
		{"a value that is infinite", `[{"name":"a","value":inf,"unit":"x"}]`, options{}, "a | crashed | the harness gave no finite value\nnote: a: value is +Inf, and was left out"},
		{"NUL in a name", `{"name":"a\u0000b","seconds":1}`, options{}, "a\uFFFDb | ok | 1 s"},
		{"a name like a numbered one", `[{"name":"a #2","value":1,"unit":"s"},{"name":"a","value":2,"unit":"s"},{"name":"a","value":3,"unit":"s"}]`, options{},
			"a #2 | ok | 1 s\na | ok | 2 s\na #3 | ok | 3 s"},
		{"output between items, comments and a trailing comma", "[ // runs\n{\"name\":\"a\",\"seconds\":1}setting up: {3}\n,/* b */{\"name\":\"b\",\"seconds\":2},\n]", options{},
			"a | ok | 1 s\nb | ok | 2 s"},
		{"two harnesses", "test a ... bench: 5 ns/iter (+/- 1)\nBenchmarkB 10 7 ns/op\n", options{},
			"a | ok | 5e-09 s\nnote: read as criterion-text; what looks like go-bench was left out, and --format go-bench reads it"},
		{"Criterion's folder", sample, options{Path: "/src/target/criterion/fft/1024/new/sample.json"}, "fft/1024 | ok | 5e-09 s | [5e-09]"},
		{"Criterion's folder, moved", sample, options{Path: `C:\out\fft\new\sample.json`}, "fft | ok | 5e-09 s | [5e-09]"},
		{"Criterion killed", "Benchmarking a: Warming up for 3.0000 s\n", options{}, "a | lost | the output ends before its result"},
		{"Catch2 killed", catch2Banner + catch2Heading("a"), options{},
			"a | lost | the output ends before Catch2's totals\ntest cases | lost | the output ends before Catch2's totals"},
		{"Catch2 with nothing to say", "All tests passed (9 assertions in 4 test cases)\n", options{},
			"test cases | ok | passed=4 side | failed=0 side | skipped=0 side | failed as expected=0 side"},
		{"Catch2's expected failure", catch2Banner + catch2Heading("a") + "k.cpp:2: FAILED:\n\n" + catch2Heading("b") + "k.cpp:3: SKIPPED:\n\ntest cases: 2 | 1 skipped | 1 failed as expected\n", options{},
			"a | ok\nb | unsupported | k.cpp:3: skipped\ntest cases | ok | passed=0 side | failed=0 side | skipped=1 side | failed as expected=1 side"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, got, _ := strings.Cut(reading(t, []byte(c.input), c.options), "\n")
			assert.Equal(t, c.want+"\n", got)
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		input   string
		options options
		want    string
	}{
		{" \n", options{}, "no results found: the input is empty"},
		{"hello\n", options{}, `starts with "hello", is in none of the known formats`},
		{"hello", options{Format: "go-bench"}, "read as go-bench: no results found"},
		{"hello", options{Format: "jmh"}, `format is "jmh", and must be one of bencher, catch2-console`},
		{`{"context":{"num_cpus":2},"benchmarks":[]}`, options{}, "no results found"},
		{`{"benchmarks":[{"name":"a","real_time":1,"time_unit":"days"}]}`, options{}, `"days" is not a unit of time`},
		{`{"median":{"point_estimate":0.04}}`, options{}, "relative changes"},
		{`{"iters":[0],"times":[5]}`, options{}, "a sample has 0 iterations"},
		{`{"iters":[1,2],"times":[5]}`, options{}, "1 times for 2 counts"},
		{"{\"name\":\"a\",\"seconds\":1}\n{\"na", options{}, "line 2: the JSON is cut short"},
		{"{\"name\":\"a\",\"seconds\":1}\n{\"name\":\"b\",\"scs\":1}", options{}, `line 2: "b/scs=1" has none of seconds`},
		{"log\n{\"name\":\"a\",\n\"seconds\":1 234}", options{}, "line 3: bad JSON"},
		{`{"name":"a","samples":[1,oops,3]}`, options{}, "bad JSON"},
		{`{"name":"a","samples":7}`, options{}, `"samples" is of type number, and must be an array`},
		{`{"name":"a","status":"great"}`, options{}, `the status "great"`},
		{`[{"name":"a","value":1}]`, options{}, "--unit"},
		{"name,value\na,1\n", options{}, `line 2: "a" has no unit`},
		{"date,a\n2024-01-31,1\n", options{}, "--unit"},
		{"name,ms\na,\"1,234\"\n", options{}, `line 2: ms: "1,234" could be 1234 or 1.234`},
		{"name;ms\na;1.234\n", options{}, "--decimal"},
		{"name,ms\na,1,5\n", options{}, "line 2: the row has 3 cells, and the header 2"},
		{"commit,value,unit\nc1,1,ms\n", options{}, "none for the name"},
		{"name,ms" + strings.Repeat(",x", 5000) + "\n" + strings.Repeat("a,1\n", 500), options{}, "far shorter than the header"},
		{"name,ms\na,fast\n", options{}, `"fast" is not a number`},
		{"name,ms,commit\na,1,c1\nb,2", options{}, "line 3: the last row is cut short"},
		{"name,value,unit\na,1,MB\na,2,J\n", options{}, `both in "MB" and in "J"`},
		{"date,a (s)\n01/02/2024,1\n", options{}, "--dates"},
		{"unix_ms,a\n1.7E+12,1\n", options{}, "with all its digits"},
		{"unix_ms,a,a\n1700000000000,1,2\n", options{}, `two columns are called "a"`},
		{"goos: linux\nBenchmarkA-8 \t 100\t 52", options{}, "line 2: the result of \"BenchmarkA-8\" is cut short"},
		{"a time: [1 ns 2 ns 3 ns]\nb time: [1 ns 2", options{}, "line 2: the time is cut short"},
		{"a 1", options{Patterns: []job.Pattern{{Match: `(?P<name>`}}}, "the pattern: error parsing regexp"},
		{"a 1", options{Patterns: []job.Pattern{{Match: `(?P<ms>\d)`}}}, "needs a group for the name"},
		{"a 1", options{Patterns: []job.Pattern{{Match: `(?P<name>\w)`}}}, "needs a group for a figure"},
		{"a 1", options{Patterns: []job.Pattern{{Match: `(?P<name>z) (?P<ms>\d)`}}}, "matches none of the 1 lines"},
		{"a 1", options{Format: "regex"}, "needs a pattern"},
		{fmt.Sprintf(`{"name":"%s","seconds":1}`, strings.Repeat("a", 5000)), options{}, "longer than the limit of 4096 bytes"},
	} {
		_, err := parse([]byte(c.input), c.options)
		assert.ErrorContains(t, err, c.want, "%.80q", c.input)
	}
}

func TestBytesThatAreNotUTF8NeverChangeAResult(t *testing.T) {
	timed := options{Patterns: []job.Pattern{{Match: `^(?P<name>\w+) (?P<time>\d+ [µm]s)`}}}
	for _, c := range []struct {
		name, input string
		options     options
		place       string
	}{
		{"a name", "name,s\na,1\ncaf\xe9,2\n", options{}, "line 3"},
		{"a coloured name", "name,s\n\x1b[1mcaf\xe9\x1b[m,2\n", options{}, "line 2"},
		{"a name in JSON", "{\"name\":\"caf\xe9\",\"seconds\":1}", options{}, "line 1"},
		{"a unit", "name,time\na,2 \xb5s\n", options{}, "line 2"},
		{"a unit in a header", "name,gflops,time (\xb5s)\na,1,2\n", options{}, "line 1"},
		{"a machine", "name,s,machine\na,1,b\xfcro\n", options{}, "line 2"},
		{"a row that a pattern would pass over", "a 1 ms\nb 2 \xb5s\n", timed, "line 2"},
		{"UTF-16 without a mark", "n\x00a\x00m\x00e\x00,\x00s\x00\n\x00a\x00,\x001\x00\n\x00", options{}, "line 1, line 2"},
		{"gzip", "\x1f\x8b\x08", options{}, "line 1"},
	} {
		_, err := formats.Read(strings.NewReader(c.input), c.options)
		assert.ErrorContains(t, err, c.place+`: the text is not UTF-8; convert it, as with "iconv`, c.name)
	}

	_, err := formats.ReadPrinted(strings.NewReader("a 1 ms\n"), strings.NewReader("b 2 \xb5s\n"), timed)
	require.ErrorContains(t, err, "standard error, line 1: the text is not UTF-8")
	_, err = formats.ReadSeries(strings.NewReader("[\n{\"name\": \"caf\xe9\", \"values\": []}]"))
	require.ErrorContains(t, err, "line 2: the text is not UTF-8")
}

func TestLongNamesStayDistinct(t *testing.T) {
	long := strings.Repeat("é", 1000)
	report, err := parse([]byte("name,s\n"+long+"a,1\n"+long+"b,2\n"), options{})
	require.NoError(t, err)
	requirePromises(t, report)
	require.Len(t, report.Measurements, 2)
	assert.LessOrEqual(t, len(report.Measurements[0].Name), 1000)
}

func TestAFilePastTheLimitIsNotRead(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "sparse"))
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	require.NoError(t, file.Truncate(formats.MaxBytes+1))

	_, err = formats.Read(file, options{})
	require.ErrorContains(t, err, "larger than the limit of 256 MiB")
	position, err := file.Seek(0, io.SeekCurrent)
	require.NoError(t, err)
	assert.Zero(t, position)
}

func TestATablePastTheLimitIsRefused(t *testing.T) {
	testenv.Slow(t)
	const columns = 1000
	header := "commit"
	for i := range columns {
		header += fmt.Sprintf(",b%d", i)
	}
	rows := strings.Repeat("c"+strings.Repeat(",1", columns)+"\n", formats.MaxMeasurements/columns+1)
	_, err := parse([]byte(header+"\n"+rows), options{Format: "csv", Unit: "s"})
	require.ErrorContains(t, err, "more than the limit of 16000000 results")
}
