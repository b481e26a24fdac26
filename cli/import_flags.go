package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/importer"
	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/suite"
)

// readingFlags say how imported files are read.
type readingFlags struct {
	importer.Reading
	patterns []string
}

func (r *readingFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&r.Format, "format", "", "one of "+strings.Join(formats.Names(), ", ")+" (default: detected)")
	flags.StringToStringVar((*map[string]string)(&r.Columns), "columns", nil, "what a table's columns hold, as HEADER=name or HEADER=ms (repeatable)")
	flags.StringArrayVar(&r.patterns, "pattern", nil, "regular expression whose named groups read a result from each line that it matches (repeatable)")
	flags.StringVar(&r.Section, "section", "", "regular expression for the headings that name the lines below them")
	flags.BoolVar(&r.Repeats, "repeats", false, "take a pattern's lines of one name for samples of one result")
	flags.Float64Var(&r.ClockMHz, "clock-mhz", 0, "clock rate that turns cycles into a time")
	flags.StringVar(&r.Unit, "unit", "", "unit of values that state none, such as ms")
	flags.StringVar((*string)(&r.Better), "better", "", "lower or higher, for values whose unit does not tell")
	flags.StringVar(&r.Decimal, "decimal", "", "point or comma, where numbers such as 1,234 read both ways")
	flags.StringVar(&r.Dates, "dates", "", "dmy or mdy, where dates such as 01/02/2024 read both ways")
}

func (r readingFlags) read(paths []string) ([]importer.File, error) {
	for _, expression := range r.patterns {
		r.Patterns = append(r.Patterns, job.Pattern{Match: expression})
	}
	return r.Read(paths)
}

// filingFlags say where imported results belong.
type filingFlags struct {
	importer.Filing
	date string
}

func (f *filingFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.Series.Project, "project", suite.BuiltinProject, "project to file the results under")
	flags.StringVar(&f.Series.Suite, "suite", "imported", "suite to file them under")
	flags.StringVar(&f.Series.Variant, "variant", suite.DefaultCommandVariant, "variant to file them under")
	flags.StringVar(&f.Series.DType, "dtype", suite.DefaultCommandDType, "data type to file them under")
	flags.StringVar(&f.Series.Backend, "backend", backend.CPU, "back end that they were measured on")
	flags.StringVar(&f.Prefix, "benchmark", "", "name them BENCHMARK/NAME, as that benchmark of a suite file would")
	flags.StringVar(&f.Origin.Machine, "machine", "", "machine that they were measured on (default: the harness's host, or this one)")
	flags.StringVar(&f.Origin.Commit, "commit", "", "commit that they are of (default: the harness's, or unknown)")
	flags.StringVar(&f.Origin.Branch, "branch", "", "its branch")
	flags.StringVar(&f.date, "date", "", "when they were measured, as 2024-01-31 or 2024-01-31T18:00:00Z (default: the harness's, or now)")
}

func (f filingFlags) requests(ctx context.Context, files []importer.File) ([]api.Import, error) {
	if f.date != "" {
		var known bool
		if f.Origin.Date, known = parseDate(f.date, time.UTC); !known {
			return nil, badinput.Errorf("--date must be like 2024-01-31 or 2024-01-31T18:00:00Z, not %q", f.date)
		}
	}
	return f.Requests(ctx, files)
}
