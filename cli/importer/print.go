package importer

import (
	"fmt"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/command"
	"github.com/kernelfarm/kernelfarm/report"
)

// importOutcome is the document that import prints.
type importOutcome struct {
	Verdict job.Verdict `json:"verdict"`
	// Imported is absent for a dry run.
	*api.Imported
	Notes   []string         `json:"notes,omitempty"`
	Results []importedResult `json:"results"`
}

type importedResult struct {
	*formats.Measurement
	// Seconds is the measurement's own, or what the clock rate makes of its cycles.
	Seconds *float64 `json:"seconds"`
	// Metrics and Units have the shape that they have in a run's results.
	Metrics map[string]float64  `json:"metrics,omitempty"`
	Units   map[string]job.Unit `json:"metric_units,omitempty"`
	TFLOPs  *float64            `json:"tflops"`
	GBps    *float64            `json:"gbps"`
	Format  string              `json:"format"`
	// File is absent when there is only one.
	File string `json:"file,omitempty"`
}

// Print prints what files hold and makes its verdict the exit code. Stored is nil for a dry run.
func Print(output console.Output, files []File, stored *api.Imported) error {
	o := importOutcome{Imported: stored}
	var tally job.Tally
	var text strings.Builder
	for _, file := range files {
		tally.Add(file.Tally())
		if !output.JSON {
			text.WriteString(report.Imported(file.Path, file.Report, file.clockMHz) + "\n")
			continue
		}
		o.add(file, len(files) > 1)
	}
	if stored != nil {
		fmt.Fprintf(&text, "stored %s; %d were there already\n", report.Counted(stored.Added, "result", "results"), stored.Known)
		if stored.Redated > 0 {
			note := fmt.Sprintf("%d results were dated in the future, and are stored as measured now", stored.Redated)
			o.Notes = append(o.Notes, note)
			text.WriteString("note: " + note + "\n")
		}
	}
	o.Verdict = tally.Verdict(tally.Total())
	text.WriteString(report.TallySummary(o.Verdict, tally) + "\n")
	return output.Conclude(o, text.String(), o.Verdict)
}

func (o *importOutcome) add(file File, nameFile bool) {
	path, notePrefix := "", ""
	if nameFile {
		path, notePrefix = file.Path, file.Path+": "
	}
	for _, note := range file.Notes {
		o.Notes = append(o.Notes, notePrefix+note)
	}
	for i := range file.Measurements {
		m := &file.Measurements[i]
		part := command.PartOf(m, file.clockMHz)
		o.Results = append(o.Results, importedResult{m, m.SecondsAt(file.clockMHz), part.Metrics, part.Units, m.TFLOPs(), m.GBps(), file.Format, path})
	}
}
