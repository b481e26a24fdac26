package publish

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/report"
)

// Targets is the value of --report.
type Targets struct {
	// stdout is the format that replaces the table, if any.
	stdout string
	files  []reportFile
}

type reportFile struct{ format, path string }

// String is the default, which is no report.
func (*Targets) String() string { return "" }

// Type names the value in the help.
func (*Targets) Type() string { return "format[=file]" }

// Set adds one target.
func (t *Targets) Set(value string) error {
	format, path, toFile := strings.Cut(value, "=")
	switch {
	case report.Writers[format] == nil:
		return fmt.Errorf("unknown format %q (known: %s)", format, report.WriterNames())
	case toFile && path == "":
		return errors.New("the file's name is missing")
	case toFile && slices.ContainsFunc(t.files, func(f reportFile) bool { return f.path == filepath.Clean(path) }):
		return errors.New("another report already goes to that file")
	case toFile && path != "-":
		t.files = append(t.files, reportFile{format, filepath.Clean(path)})
	case t.stdout != "":
		return fmt.Errorf("%s already goes to standard output; name a file, as in %s=FILE", t.stdout, format)
	default:
		t.stdout = format
	}
	return nil
}

// Given reports whether any report is asked for.
func (t *Targets) Given() bool { return t.stdout != "" || len(t.files) > 0 }

// check finds out before a run what would only fail after it.
func (t *Targets) check(asJSON bool) error {
	if asJSON && t.stdout != "" && t.stdout != "json" {
		return badinput.Errorf("--json and --report %s both want standard output; name a file, as in %[1]s=FILE", t.stdout)
	}
	for _, file := range t.files {
		if err := checkWritable(file.path); err != nil {
			return badinput.Errorf("--report %s: %w", file.format, err)
		}
	}
	return nil
}

// checkWritable makes the file's folder, and leaves the file as it was.
func checkWritable(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err == nil && info.Mode().Type() == fs.ModeNamedPipe {
		// Closing it would tell its reader that the report is over.
		return nil
	}
	isNew := errors.Is(err, fs.ErrNotExist)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	if isNew {
		// An empty file would be taken for a report.
		err = os.Remove(path)
	}
	return errors.Join(err, file.Close())
}

// writeFiles writes all that it can.
func (t *Targets) writeFiles(o report.Outcome, d report.Document) error {
	var errs []error
	for _, file := range t.files {
		text, err := report.Writers[file.format](o, d)
		if err == nil {
			err = os.WriteFile(file.path, []byte(text), 0o644)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("the %s report could not be written: %w", file.format, err))
		}
	}
	return errors.Join(errs...)
}
