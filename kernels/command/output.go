package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/job"
)

// output is what a command prints and writes.
type output struct {
	*job.Command
	dir              string
	stdout, stderr   spool
	lastOut, lastErr lastLines
	filesBefore      map[string]time.Time
}

// newOutput must be called before the command starts.
func newOutput(c *job.Command, dir string) *output {
	return &output{Command: c, dir: dir, filesBefore: matchFiles(dir, c.Results)}
}

// capture runs the command. What it prints goes to log too, which must be safe for concurrent use.
func (o *output) capture(log io.Writer, run func(stdout, stderr io.Writer) error) error {
	o.stdout.essential = len(o.Results) == 0
	stdout, stderr := io.MultiWriter(&o.lastOut, &o.stdout), io.MultiWriter(&o.lastErr, &o.stderr)
	// Beside files of results, what is printed matters only to patterns, and only if the files leave one unmatched.
	if len(o.Results) > 0 && len(o.Pattern) == 0 {
		stdout, stderr = &o.lastOut, &o.lastErr
	}
	taps, err := newTaps(log, stdout, stderr)
	if err != nil {
		return err
	}
	defer taps[1].detach()
	err = run(taps[0].File, taps[1].File)
	if stillOpen := taps[0].detach(); stillOpen && err == nil {
		return errLeftRunning
	}
	return err
}

// quoted is the end of what a command that failed has printed, for its reason.
func (o *output) quoted() string { return cmp.Or(o.lastErr.quoted(), o.lastOut.quoted()) }

func (o *output) close() {
	o.stdout.close()
	o.stderr.close()
}

// reports also lists the patterns that should have matched, and match nowhere.
func (o *output) reports() (reports []formats.Report, unmatched []job.Pattern, err error) {
	options := optionsOf(o.Command)
	if len(o.Results) > 0 {
		if reports, err = o.readFiles(options); err != nil {
			return nil, nil, err
		}
		options.Format, options.Patterns = "regex", unmatchedIn(reports, o.Pattern)
		if len(options.Patterns) == 0 {
			return reports, nil, nil
		}
	}
	printed, err := formats.ReadPrinted(&o.stdout, &o.stderr, options)
	switch {
	case err == nil:
		return append(reports, printed), unmatchedIn([]formats.Report{printed}, options.Patterns), nil
	case reports != nil && errors.Is(err, formats.ErrNoResults):
		return reports, options.Patterns, nil
	default:
		return nil, nil, err
	}
}

func unmatchedIn(reports []formats.Report, patterns []job.Pattern) (unmatched []job.Pattern) {
	for i, pattern := range patterns {
		if !slices.ContainsFunc(reports, func(r formats.Report) bool { return !slices.Contains(r.Unmatched, i) }) {
			unmatched = append(unmatched, pattern)
		}
	}
	return unmatched
}

func (o *output) readFiles(options formats.Options) ([]formats.Report, error) {
	// A workspace is used again, so a file that the command did not write is an earlier job's.
	written := map[string]time.Time{}
	for _, glob := range o.Results {
		matched := matchFiles(o.dir, []string{glob})
		maps.DeleteFunc(matched, func(name string, changed time.Time) bool { return changed.Equal(o.filesBefore[name]) })
		if len(matched) == 0 {
			return nil, fmt.Errorf("it wrote no file that matches %q", glob)
		}
		maps.Copy(written, matched)
	}
	var reports []formats.Report
	count := 0
	for _, name := range slices.Sorted(maps.Keys(written)) {
		path := filepath.Join(o.dir, name)
		if info, err := os.Stat(path); err == nil && info.Size() > formats.MaxBytes {
			return nil, pastLimit("%s is larger than %d MiB", name, formats.MaxBytes>>20)
		}
		report, err := formats.ReadFile(path, options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		reports = append(reports, report)
		if count += len(report.Measurements); count > job.MaxParts {
			return nil, errTooManyParts
		}
	}
	return reports, nil
}

// matchFiles gives the time of the last change to each file that a glob matches.
func matchFiles(dir string, globs []string) map[string]time.Time {
	files := map[string]time.Time{}
	for _, glob := range globs {
		// The suite's reader has refused malformed globs.
		names, _ := fs.Glob(os.DirFS(dir), filepath.Clean(glob))
		for _, name := range names {
			if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
				files[name] = info.ModTime()
			}
		}
	}
	return files
}
