package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/report"
)

// readingFlags say how imported files are read.
type readingFlags struct {
	formats.Options
	patterns []string
	clockMHz float64
}

func (r *readingFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&r.Format, "format", "", "one of "+strings.Join(formats.Names(), ", ")+" (default: detected)")
	flags.StringToStringVar((*map[string]string)(&r.Columns), "columns", nil, "what a table's columns hold, as HEADER=name or HEADER=ms (repeatable)")
	flags.StringArrayVar(&r.patterns, "pattern", nil, "regular expression whose named groups read a result from each line that it matches (repeatable)")
	flags.StringVar(&r.Section, "section", "", "regular expression for the headings that name the lines below them")
	flags.BoolVar(&r.Repeats, "repeats", false, "take a pattern's lines of one name for samples of one result")
	flags.Float64Var(&r.clockMHz, "clock-mhz", 0, "clock rate that turns cycles into a time")
	flags.StringVar(&r.Unit, "unit", "", "unit of values that state none, such as ms")
	flags.StringVar((*string)(&r.Better), "better", "", "lower or higher, for values whose unit does not tell")
	flags.StringVar(&r.Decimal, "decimal", "", "point or comma, where numbers such as 1,234 read both ways")
	flags.StringVar(&r.Dates, "dates", "", "dmy or mdy, where dates such as 01/02/2024 read both ways")
}

// importedFile is one file's report.
type importedFile struct {
	path string
	formats.Report
	clockMHz float64
}

// read reads every file or none, so that a bad one cannot leave half an import.
func (r readingFlags) read(paths []string) ([]importedFile, error) {
	for _, expression := range r.patterns {
		r.Patterns = append(r.Patterns, job.Pattern{Match: expression})
	}
	if err := r.Validate(); err != nil {
		return nil, inputError{err}
	}
	if r.clockMHz < 0 || job.Finite(r.clockMHz) == nil {
		return nil, badInput("--clock-mhz must be a number above 0, not %g", r.clockMHz)
	}
	files := make([]importedFile, len(paths))
	for i, path := range paths {
		parsed, err := r.readFile(path)
		if err != nil {
			return nil, badInput("%s", report.Printable(fmt.Sprintf("%s: %v", path, err)))
		}
		files[i] = importedFile{path, parsed, r.clockMHz}
	}
	return files, nil
}

func (r readingFlags) readFile(path string) (parsed formats.Report, err error) {
	if path == "-" {
		parsed, err = formats.Read(os.Stdin, r.Options)
	} else {
		parsed, err = formats.ReadFile(path, r.Options)
	}
	// A failure is worth storing, and may well be why nothing was printed.
	if len(r.Patterns) > 0 && len(parsed.Unmatched) == len(r.Patterns) && parsed.Tally().Wrong == 0 {
		return parsed, fmt.Errorf("it reads as %s, and no line matches a pattern", strings.TrimSuffix(parsed.Format, "+regex"))
	}
	for _, i := range parsed.Unmatched {
		parsed.Notes = append(parsed.Notes, "no line matches the pattern "+r.Patterns[i].Match)
	}
	return parsed, err
}
