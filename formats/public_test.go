package formats_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
)

// publicFolder holds real harnesses' output under their own licences, so it is not part of the repository.
func publicFolder(t *testing.T, name string) string {
	t.Helper()
	folder := filepath.Join(filepath.Dir(testenv.Root(t)), "shared", name)
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("the public samples are absent: %v", err)
	}
	return folder
}

func parseFile(t *testing.T, path string, options formats.Options) (formats.Report, error) {
	t.Helper()
	input, err := os.ReadFile(path)
	require.NoError(t, err)
	options.Path = path
	return parse(input, options)
}

// What expected.json says in its notes. Every other file passes, with nothing skipped.
var publicTallies = map[string]job.Tally{
	"google-benchmark/cuda-prefetch-errors.json": {OK: 23, Wrong: 1},
	"google-benchmark/arrow-aggregates.json":     {OK: 2},
	"google-benchmark/upstream-bigo-rms.json":    {OK: 14},
	"criterion-text/bencher-panic-at-end.txt":    {OK: 4, Wrong: 1},
	"go-bench/fiber-duplicate-names.txt":         {OK: 4},
	"catch2-xml/macos-arm64-v3.15.xml":           {OK: 30 + 1},
	"catch2-xml/linux-2022.xml":                  {OK: 36 + 1},
	"catch2-xml/selftest-verdicts.xml":           {OK: 12, Wrong: 5, Unsupported: 2},
	"catch2-console/v2-wrapped-name.txt":         {OK: 6 + 3 + 1},
	"llama-bench/metal-m4-pro.md":                {OK: 6},
	"nvbench/axes-schema-1.0.json":               {OK: 25, Unsupported: 3},
	"nvbench/types-schema-1.0.json":              {OK: 14},
	"nvbench/throughput-2021.json":               {OK: 2},
	"nvbench/cub-scan-oom-2021.json":             {OK: 8, Wrong: 6, Unsupported: 22},
	"reports/zero-baseline-run1.json":            {OK: 1, Missing: 1},
	"reports/go-verbose-count.txt":               {OK: 1},
}

// The values of the last measurement's metrics, in the files that have no times.
var publicMetrics = map[string][]float64{
	"catch2-console/selftest-verdicts.txt": {327, 71, 7, 14},
	"catch2-console/selftest-aborted.txt":  {27, 3, 0, 3},
	"gab-custom/smaller-no-time.json":      {100},
	"gab-custom/bigger-no-time.json":       {150},
	"reports/rate-scale-run1.json":         {2147483648},
	"reports/rate-scale-run2.json":         {2147483648},
}

func TestPublicSamples(t *testing.T) {
	folder := publicFolder(t, "formats")
	listing, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	require.NoError(t, err)
	var samples []struct {
		File, Format string
		Checks       []struct {
			NameContains string  `json:"name_contains"`
			Seconds      float64 `json:"seconds"`
			Tolerance    float64 `json:"rel_tol"`
		}
	}
	require.NoError(t, json.Unmarshal(listing, &samples))
	require.NotEmpty(t, samples)
	for _, sample := range samples {
		t.Run(sample.File, func(t *testing.T) {
			report, err := parseFile(t, filepath.Join(folder, sample.File), formats.Options{})
			if sample.File == "criterion-json/change-estimates.json" {
				require.ErrorIs(t, err, formats.ErrNoResults)
				return
			}
			require.NoError(t, err)
			requirePromises(t, report)
			assert.Equal(t, sample.Format, report.Format)
			for _, check := range sample.Checks {
				assert.True(t, slices.ContainsFunc(report.Measurements, func(m formats.Measurement) bool {
					return strings.Contains(m.Name, check.NameContains) && m.Seconds != nil && math.Abs(*m.Seconds/check.Seconds-1) <= check.Tolerance
				}), "%+v is not among\n%s", check, strings.Join(lines(report), "\n"))
			}
			if len(sample.Checks) == 0 {
				assert.False(t, slices.ContainsFunc(report.Measurements, func(m formats.Measurement) bool { return m.Seconds != nil }))
			}
			checkPublicNotes(t, sample.File, report)
		})
	}
}

func checkPublicNotes(t *testing.T, file string, report formats.Report) {
	t.Helper()
	switch tally, listed := publicTallies[file]; {
	case listed:
		assert.Equal(t, tally, report.Tally())
	case strings.Contains(file, "selftest"):
		assert.Equal(t, job.Incorrect, report.Measurements[len(report.Measurements)-1].Status)
	default:
		assert.Equal(t, job.Tally{OK: len(report.Measurements)}, report.Tally())
	}
	if want, listed := publicMetrics[file]; listed {
		var values []float64
		for _, metric := range report.Measurements[len(report.Measurements)-1].Metrics {
			values = append(values, metric.Value)
		}
		assert.Equal(t, want, values)
	}
}

// figureCheck holds when some result matches all that it states.
type figureCheck struct {
	NameContains                 string `json:"name_contains"`
	Seconds, TFLOPs, GBps, Value *float64
	Tolerance                    float64 `json:"rel_tol"`
	Better                       job.Direction
	Status                       job.Status
	StatusNot                    job.Status `json:"status_not"`
	Absent                       bool
}

func (c figureCheck) matches(m formats.Measurement) bool {
	near := func(want, got *float64) bool {
		return want == nil || got != nil && math.Abs(*got / *want - 1) <= c.Tolerance
	}
	return strings.Contains(m.Name+" "+m.Variant+" "+m.DType, c.NameContains) &&
		near(c.Seconds, m.Seconds) && near(c.TFLOPs, m.TFLOPs()) && near(c.GBps, m.GBps()) &&
		(c.Status == "" || c.Status == m.Status) && c.StatusNot != m.Status &&
		(c.Value == nil || slices.ContainsFunc(m.Metrics, func(x formats.Metric) bool { return near(c.Value, &x.Value) && x.Better == c.Better }))
}

func TestPublicFigures(t *testing.T) {
	folder := publicFolder(t, "figures")
	listing, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	require.NoError(t, err)
	var samples []struct {
		File   string
		Checks []figureCheck
	}
	require.NoError(t, json.Unmarshal(listing, &samples))
	require.NotEmpty(t, samples)
	for _, sample := range samples {
		t.Run(sample.File, func(t *testing.T) {
			report, err := parseFile(t, filepath.Join(folder, sample.File), formats.Options{})
			require.NoError(t, err)
			requirePromises(t, report)
			for _, check := range sample.Checks {
				assert.Equal(t, !check.Absent, slices.ContainsFunc(report.Measurements, check.matches), "%+v in\n%s", check, strings.Join(lines(report), "\n"))
			}
		})
	}
}

func TestPublicHistories(t *testing.T) {
	folder := publicFolder(t, "series")
	for _, file := range []string{"cuda-jl.csv", "metal-jl.csv"} {
		text, err := os.ReadFile(filepath.Join(folder, file))
		require.NoError(t, err)
		report, err := parse(text, formats.Options{})
		require.NoError(t, err)
		requirePromises(t, report)

		rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
		require.NoError(t, err)
		rest := report.Measurements
		for _, row := range rows[1:] {
			for column := 2; column < len(row); column++ {
				if row[column] == "" {
					continue
				}
				nanoseconds, err := strconv.ParseFloat(row[column], 64)
				require.NoError(t, err)
				m := rest[0]
				require.Equal(t, []any{row[0], row[1], rows[0][column], nanoseconds / 1e9},
					[]any{strconv.FormatInt(m.Date.UnixMilli(), 10), m.Commit, m.Name, *m.Seconds})
				rest = rest[1:]
			}
		}
		assert.Empty(t, rest)
	}
}
