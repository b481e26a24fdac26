package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/command"
	"github.com/kernelfarm/kernelfarm/report"
)

func importCommand(g *globals) *cobra.Command {
	var options readingFlags
	var filing filingFlags
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Store the output of another benchmark or test harness",
		Long:  "Store the output of another benchmark or test harness. Repeating an import adds nothing. The file - is standard input.",
		Example: `  kfarm import results.json --machine mac-07 --commit 1a2b3c --date 2024-01-31
  ./bench | kfarm import - --dry-run --pattern '^(?P<name>\S+) +(?P<ms>[\d.]+) ms'`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			read, err := options.read(paths)
			if err != nil {
				return err
			}
			if dryRun {
				return g.printImport(read, nil)
			}
			requests, err := filing.requests(cmd.Context(), read)
			if err != nil {
				return err
			}
			stored, err := g.storeImports(cmd.Context(), requests)
			if err != nil {
				return err
			}
			return g.printImport(read, &stored)
		},
	}
	filing.addFlags(cmd.Flags())
	options.addFlags(cmd.Flags())
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only print what the files hold; needs no services")
	return cmd
}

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

// printImport prints what files hold and makes its verdict the exit code.
func (g *globals) printImport(files []importedFile, stored *api.Imported) error {
	o := importOutcome{Imported: stored}
	var tally job.Tally
	var text strings.Builder
	for _, file := range files {
		tally.Add(file.Tally())
		if !g.json {
			text.WriteString(report.Imported(file.path, file.Report, file.clockMHz) + "\n")
			continue
		}
		o.add(file, len(files) > 1)
	}
	if stored != nil {
		fmt.Fprintf(&text, "stored %d results; %d were there already\n", stored.Added, stored.Known)
		if stored.Redated > 0 {
			note := fmt.Sprintf("%d results were dated in the future, and are stored as measured now", stored.Redated)
			o.Notes = append(o.Notes, note)
			text.WriteString("note: " + note + "\n")
		}
	}
	o.Verdict = tally.Verdict(tally.Total())
	text.WriteString(report.TallySummary(o.Verdict, tally) + "\n")
	if err := g.print(o, text.String()); err != nil {
		return err
	}
	return verdictError(o.Verdict)
}

func (o *importOutcome) add(file importedFile, nameFile bool) {
	path, notePrefix := "", ""
	if nameFile {
		path, notePrefix = file.path, file.path+": "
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
