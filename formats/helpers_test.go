package formats_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/job"
)

func parse(input []byte, options formats.Options) (formats.Report, error) {
	return formats.Read(bytes.NewReader(input), options)
}

// lines spells out everything that a report says, a line for each measurement and note.
func lines(report formats.Report) []string {
	var all []string
	for _, m := range report.Measurements {
		parts := []string{m.Name, string(m.Status)}
		add := func(applies bool, format string, args ...any) {
			if applies {
				parts = append(parts, fmt.Sprintf(format, args...))
			}
		}
		figure := func(value *float64, unit string) {
			if value != nil {
				add(true, "%.6g %s", *value, unit)
			}
		}
		add(m.Variant+m.DType != "", "as %s,%s", m.Variant, m.DType)
		add(m.Reason != "", "%s", m.Reason)
		figure(m.Seconds, "s")
		add(m.Samples != nil, "%.6g", m.Samples)
		figure(m.Cycles, "cycles")
		figure(m.MaxError, "off")
		figure(m.TFLOPs(), "TFLOP/s")
		figure(m.GBps(), "GB/s")
		for _, metric := range m.Metrics {
			if metric.Side {
				metric.Better = "side"
			}
			add(true, "%s", strings.Join(strings.Fields(fmt.Sprintf("%s=%.6g %s %s", metric.Name, metric.Value, metric.Unit, metric.Better)), " "))
		}
		add(m.Commit+m.Branch+m.Machine != "", "%s,%s,%s", m.Commit, m.Branch, m.Machine)
		add(!m.Date.IsZero(), "%s", m.Date.Format(time.RFC3339Nano))
		all = append(all, strings.Join(parts, " | "))
	}
	for _, note := range report.Notes {
		all = append(all, "note: "+note)
	}
	return all
}

// requirePromises checks what Report promises of any input.
func requirePromises(t testing.TB, report formats.Report) {
	t.Helper()
	require.NotEmpty(t, report.Measurements)
	type identity struct {
		origin               formats.Origin
		name, variant, dtype string
	}
	seen := map[identity]bool{}
	for _, m := range report.Measurements {
		require.NotNil(t, m.Origin)
		require.NotEmpty(t, m.Name)
		require.False(t, seen[identity{*m.Origin, m.Name, m.Variant, m.DType}], "%q is there twice", m.Name)
		seen[identity{*m.Origin, m.Name, m.Variant, m.DType}] = true
		if m.Status != job.OK {
			require.NotEmpty(t, m.Reason)
			require.True(t, m.Seconds == nil && m.Samples == nil && m.Cycles == nil && m.FLOPsPerSecond == nil && m.BytesPerSecond == nil, "a failure has a time")
		}
		require.True(t, m.Seconds == nil || *m.Seconds > 0)
		require.True(t, m.Cycles == nil || *m.Cycles > 0)
		// JSON has no NaN or infinity.
		_, err := json.Marshal([]any{m, m.FLOPsPerSecond, m.BytesPerSecond})
		require.NoError(t, err)
	}
	text := strings.Join(lines(report), "\n")
	require.True(t, utf8.ValidString(text) && !strings.Contains(text, "\x00"), "Postgres would refuse %q", text)
}
