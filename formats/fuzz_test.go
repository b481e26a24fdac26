package formats_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/job"
)

// fuzz seeds a parser with its fixtures. Whatever it then accepts must keep Report's promises.
func fuzz(f *testing.F, format string) {
	options := formats.Options{Format: format}
	for _, seed := range fixtures(f) {
		report, err := parse(seed.input, seed.options)
		require.NoError(f, err)
		if format == "" || report.Format == format {
			f.Add(seed.input)
		}
	}
	if format == "regex" {
		options.Patterns = []job.Pattern{{Match: tablePattern}}
	}
	require.NoError(f, options.Validate())
	f.Fuzz(func(t *testing.T, input []byte) {
		if report, err := parse(input, options); err == nil {
			requirePromises(t, report)
		}
	})
}

func FuzzDetection(f *testing.F)       { fuzz(f, "") }
func FuzzCatch2Console(f *testing.F)   { fuzz(f, "catch2-console") }
func FuzzCatch2XML(f *testing.F)       { fuzz(f, "catch2-xml") }
func FuzzCriterionJSON(f *testing.F)   { fuzz(f, "criterion-json") }
func FuzzCriterionText(f *testing.F)   { fuzz(f, "criterion-text") }
func FuzzCSV(f *testing.F)             { fuzz(f, "csv") }
func FuzzGabCustom(f *testing.F)       { fuzz(f, "gab-custom") }
func FuzzGabData(f *testing.F)         { fuzz(f, "gab-data") }
func FuzzGoBench(f *testing.F)         { fuzz(f, "go-bench") }
func FuzzGoogleBenchmark(f *testing.F) { fuzz(f, "google-benchmark") }
func FuzzHyperfine(f *testing.F)       { fuzz(f, "hyperfine") }
func FuzzJSONLines(f *testing.F)       { fuzz(f, "jsonl") }
func FuzzLlamaBench(f *testing.F)      { fuzz(f, "llama-bench") }
func FuzzNvbench(f *testing.F)         { fuzz(f, "nvbench") }
func FuzzPytestBenchmark(f *testing.F) { fuzz(f, "pytest-benchmark") }
func FuzzBencher(f *testing.F)         { fuzz(f, "bencher") }
func FuzzCutlass(f *testing.F)         { fuzz(f, "cutlass") }
func FuzzJUnit(f *testing.F)           { fuzz(f, "junit") }
func FuzzNcu(f *testing.F)             { fuzz(f, "ncu") }
func FuzzNsys(f *testing.F)            { fuzz(f, "nsys") }
func FuzzRocprof(f *testing.F)         { fuzz(f, "rocprof") }
func FuzzTestBackendOps(f *testing.F)  { fuzz(f, "test-backend-ops") }
func FuzzRegex(f *testing.F)           { fuzz(f, "regex") }
