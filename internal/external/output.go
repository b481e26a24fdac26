package external

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/internal/formats"
	"github.com/kernelfarm/kernelfarm/internal/job"
)

// output is what a command prints and writes.
type output struct {
	*job.Command
	dir            string
	stdout, stderr spool
	filesBefore    map[string]time.Time
}

// newOutput must be called before the command starts.
func newOutput(c *job.Command, dir string) *output {
	return &output{Command: c, dir: dir, filesBefore: matchFiles(dir, c.Results)}
}

// writers gives the command's two streams, which go to log too.
func (o *output) writers(log io.Writer) (stdout, stderr io.Writer) {
	if len(o.Results) > 0 {
		// Not log itself, which may be a file: only a pipe shows whether a background process can still print.
		return io.MultiWriter(log), log
	}
	return io.MultiWriter(log, &o.stdout), log
}

func (o *output) close() {
	o.stdout.close()
	o.stderr.close()
}

func (o *output) reports() ([]formats.Report, error) {
	if len(o.Results) > 0 {
		return o.readFiles()
	}
	if o.stdout.err != nil {
		return nil, o.stdout.err
	}
	report, err := formats.Read(o.stdout.reader(), optionsOf(o.Command))
	return []formats.Report{report}, err
}

func (o *output) readFiles() ([]formats.Report, error) {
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
		report, err := formats.ReadFile(path, optionsOf(o.Command))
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

// spool keeps a stream on disk, up to the most that the formats read. A failed write ends the command by a broken pipe.
type spool struct {
	file *os.File
	size int64
	// err is why it does not hold the whole stream.
	err error
}

var errNotKept = errors.New("this machine could not keep the output")

func (s *spool) Write(p []byte) (int, error) {
	if s.size += int64(len(p)); s.size > formats.MaxBytes {
		s.err = pastLimit("it printed more than %d MiB", formats.MaxBytes>>20)
	}
	if s.err != nil {
		return 0, s.err
	}
	var err error
	if s.file == nil {
		s.file, err = atomicfile.Scratch("")
	}
	if err == nil {
		_, err = s.file.Write(p)
	}
	if err != nil {
		s.err = fmt.Errorf("%w: %w", errNotKept, err)
		return 0, s.err
	}
	return len(p), nil
}

func (s *spool) reader() io.Reader {
	if s.file == nil {
		return strings.NewReader("")
	}
	return io.NewSectionReader(s.file, 0, s.size)
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}

// lastLines keeps the end of a stream, to quote in a reason.
type lastLines struct {
	end []byte
	cut bool
}

func (l *lastLines) Write(p []byte) (int, error) {
	const mostBytes = 1000
	if l.end = append(l.end, p...); len(l.end) > mostBytes {
		l.end, l.cut = l.end[len(l.end)-mostBytes:], true
	}
	return len(p), nil
}

// quoted is empty, or a colon and the last lines that are not blank.
func (l *lastLines) quoted() string {
	const mostLines = 3
	var lines []string
	for line := range strings.Lines(string(l.end)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	// A line that has lost its start is left out: it may begin within a secret, which could then not be masked.
	if l.cut && len(lines) > 0 {
		lines = lines[1:]
	}
	if len(lines) == 0 {
		return ""
	}
	return ": " + strings.Join(lines[max(0, len(lines)-mostLines):], " | ")
}
