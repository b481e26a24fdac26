package formats_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/formats"
)

// BenchmarkParse shows linear time: a kind's MB/s is about the same at both sizes. It includes detection.
func BenchmarkParse(b *testing.B) {
	const columns = 100
	header := "unix_ms,commit"
	for i := range columns {
		header += fmt.Sprintf(",array/copy/%d", i)
	}
	for _, kind := range []struct {
		name, head, row, tail string
		resultsInRow          int
	}{
		{"text", "pkg: example.com/k\n", "BenchmarkCopy/%d-8 \t 3000000\t 43.6 ns/op\t 343.87 MB/s\t 0 B/op\n", "", 1},
		{"json", `{"benchmarks": [`, `{"name": "copy/%d", "run_type": "iteration", "iterations": 7150, "real_time": 8.857e+04, "cpu_time": 8.845e+04, "time_unit": "ns"},` + "\n", "]}", 1},
		{"xml", "<Catch2TestRun>\n", `<TestCase name="%d"><BenchmarkResults name="copy" samples="100"><mean value="173592"/></BenchmarkResults><OverallResult success="true"/></TestCase>` + "\n", "</Catch2TestRun>", 2},
		{"csv-results", "date,commit,name,value,unit\n", "2024-03-14T12:00:00Z,fab7e8d77372f2e11d82d9bd786bed5974b07bb3,copy/%d,18407.5,ns\n", "", 1},
		{"csv-runs", header + "\n", "17%011d,fab7e8d77372f2e11d82d9bd786bed5974b07bb3" + strings.Repeat(",263456.5", columns) + "\n", "", columns},
	} {
		for _, megabytes := range []int{10, 100} {
			b.Run(fmt.Sprintf("%s/%dMB", kind.name, megabytes), func(b *testing.B) {
				input, rows := []byte(kind.head), 0
				for ; len(input) < megabytes*1e6; rows++ {
					input = fmt.Appendf(input, kind.row, rows)
				}
				input = append(input, kind.tail...)
				b.SetBytes(int64(len(input)))
				for b.Loop() {
					report, err := parse(input, formats.Options{})
					require.NoError(b, err)
					require.Equal(b, rows*kind.resultsInRow, len(report.Measurements))
				}
			})
		}
	}
}

// BenchmarkTables reads 100,000 rows of each kind of table, detection included.
func BenchmarkTables(b *testing.B) {
	const rows = 100_000
	for _, kind := range []struct{ name, head, row string }{
		{"csv", "kernel,M,N,time_ms,TFLOPS\n", "gemm,%d,512,0.125,26.84\n"},
		{"markdown", "| op | size | time (ms) |\n|--|--|--|\n", "| gemm | %d | 0.125 |\n"},
		{"aligned", "kernel    size    time (ms)\n", "gemm    %6d        0.125\n"},
		{"jsonl", "", `{"name": "gemm", "size": %d, "seconds": 0.125}` + "\n"},
		{"ncu", `"ID","Process ID","Kernel Name","Metric Name","Metric Unit","Metric Value"` + "\n", `"0","41","k%d","Duration","us","12.5"` + "\n"},
		{"google-console", "Benchmark  Time  CPU  Iterations\n", "copy/%d    41.5 ns    41.4 ns    16900000\n"},
		{"test-backend-ops", "", "  ADD(type=f32,n=%d):    5000 runs -   2.00 us/run -   24 kB/run -   11.44 GB/s\n"},
	} {
		b.Run(kind.name, func(b *testing.B) {
			input := []byte(kind.head)
			for i := range rows {
				input = fmt.Appendf(input, kind.row, i)
			}
			for b.Loop() {
				report, err := parse(input, formats.Options{})
				require.NoError(b, err)
				require.Equal(b, rows, len(report.Measurements))
			}
		})
	}
}
