// Package importer brings other harnesses' output into a farm. It reads the files, decides which machine, commit and date
// each result belongs to, and sends them in requests of a bounded size, so that repeating an import adds nothing.
package importer

import (
	"fmt"
	"os"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/report"
)

// Reading says how files are read.
type Reading struct {
	formats.Options
	// ClockMHz, if not zero, turns cycles into a time.
	ClockMHz float64
}

// File is one file's report.
type File struct {
	Path string
	formats.Report
	clockMHz float64
}

// Read reads every file or none, so that a bad one cannot leave half an import.
func (r Reading) Read(paths []string) ([]File, error) {
	if err := r.Validate(); err != nil {
		return nil, badinput.Mark(err)
	}
	if r.ClockMHz < 0 || job.Finite(r.ClockMHz) == nil {
		return nil, badinput.Errorf("--clock-mhz must be a number above 0, not %g", r.ClockMHz)
	}
	files := make([]File, len(paths))
	for i, path := range paths {
		parsed, err := r.readFile(path)
		if err != nil {
			return nil, badinput.Errorf("%s", report.Printable(fmt.Sprintf("%s: %v", path, err)))
		}
		files[i] = File{path, parsed, r.ClockMHz}
	}
	return files, nil
}

func (r Reading) readFile(path string) (parsed formats.Report, err error) {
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
