package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/external"
	"github.com/kernelfarm/kernelfarm/internal/formats"
	"github.com/kernelfarm/kernelfarm/internal/job"
	"github.com/kernelfarm/kernelfarm/internal/report"
)

func importCommand(g *globals) *cobra.Command {
	var options formats.Options
	var filing filingFlags
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Store the output of another benchmark or test harness",
		Long:  "Store the output of another benchmark or test harness. Importing twice adds nothing. The file - is standard input.",
		Example: `  kfarm import results.json --machine mac-07 --commit 1a2b3c --date 2024-01-31
  ./bench | kfarm import - --dry-run --pattern '^(?P<name>\S+) +(?P<ms>[\d.]+) ms'`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			read, err := readImports(paths, options)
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
	addFormatFlags(cmd.Flags(), &options)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only print what the files hold; needs no services")
	return cmd
}

func addFormatFlags(flags *pflag.FlagSet, options *formats.Options) {
	flags.StringVar(&options.Format, "format", "", "one of "+strings.Join(formats.Names(), ", ")+" (default: detected)")
	flags.StringVar(&options.Pattern, "pattern", "", "regular expression whose named groups read each line of a printed table")
	flags.StringVar(&options.Unit, "unit", "", "unit of values that state none, such as ms")
	flags.StringVar((*string)(&options.Better), "better", "", "lower or higher, for values that are not times")
	flags.StringVar(&options.Decimal, "decimal", "", "point or comma, where numbers such as 1,234 read both ways")
	flags.StringVar(&options.Dates, "dates", "", "dmy or mdy, where dates such as 01/02/2024 read both ways")
}

// importedFile is one file's report.
type importedFile struct {
	path string
	formats.Report
}

// readImports reads every file or none, so that a bad one cannot leave half an import.
func readImports(paths []string, options formats.Options) ([]importedFile, error) {
	if err := options.Validate(); err != nil {
		return nil, inputError{err}
	}
	files := make([]importedFile, len(paths))
	for i, path := range paths {
		parsed, err := readImport(path, options)
		if err != nil {
			return nil, badInput("%s", report.Printable(fmt.Sprintf("%s: %v", path, err)))
		}
		files[i] = importedFile{path, parsed}
	}
	return files, nil
}

func readImport(path string, options formats.Options) (formats.Report, error) {
	if path == "-" {
		return formats.Read(os.Stdin, options)
	}
	return formats.ReadFile(path, options)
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
			text.WriteString(report.Imported(file.path, file.Report) + "\n")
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
		part := external.PartOf(m)
		o.Results = append(o.Results, importedResult{m, part.Metrics, part.Units, m.TFLOPs(), m.GBps(), file.Format, path})
	}
}
