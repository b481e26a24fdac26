package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/job"
)

// Imported is the report on one file of another harness's output.
func Imported(path string, read formats.Report, clockMHz float64) string {
	table := Table{Header: []string{"DATE", "COMMIT", "BRANCH", "MACHINE", "NAME", "VARIANT", "DTYPE", "STATUS", "TIME", "SAMPLES", "CYCLES", "TFLOPS", "GB/S", "MAX ERROR", "METRICS", "REASON"}}
	for _, m := range read.Measurements {
		var date, samples string
		if !m.Date.IsZero() {
			date = m.Date.Format(time.DateTime)
		}
		if len(m.Samples) > 0 {
			samples = fmt.Sprint(len(m.Samples))
		}
		table.Add(date, fmt.Sprintf("%.12s", m.Commit), m.Branch, m.Machine, m.Name, m.Variant, m.DType, string(m.Status),
			optional(m.SecondsAt(clockMHz), duration), samples, optional(m.Cycles, func(cycles float64) string { return fmt.Sprintf("%.10g", cycles) }),
			optional(m.TFLOPs(), figure), optional(m.GBps(), figure), optional(m.MaxError, func(e float64) string { return fmt.Sprintf("%.2g", e) }),
			importedMetrics(m.Metrics), m.Reason)
	}
	table.DropEmptyColumns()
	text := Printable(path+", "+read.Format) + "\n" + table.String()
	for _, note := range read.Notes {
		text += "  note: " + Printable(note) + "\n"
	}
	return text
}

func importedMetrics(metrics []formats.Metric) string {
	texts := make([]string, len(metrics))
	for i, metric := range metrics {
		texts[i] = strings.TrimSpace(fmt.Sprintf("%.6g %s", metric.Value, metric.Unit))
		if metric.Unit == "s" {
			texts[i] = duration(metric.Value)
		}
		if metric.Name != metric.Unit {
			texts[i] = metric.Name + " " + texts[i]
		}
	}
	return strings.Join(texts, ", ")
}

// TallySummary is the closing line of a report on results that were only counted.
func TallySummary(verdict job.Verdict, tally job.Tally) string {
	var counts []string
	add := func(count int, label string) {
		if count > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count, label))
		}
	}
	add(tally.OK, "ok")
	add(tally.Wrong, "failed")
	add(tally.Unsupported, "unsupported")
	add(tally.Missing, "missing")
	return fmt.Sprintf("%s: %s", verdict, strings.Join(counts, ", "))
}
