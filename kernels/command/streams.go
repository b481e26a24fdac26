package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
)

// spool keeps a stream on disk, up to the most that the formats read.
type spool struct {
	// essential makes a failure end the command at once, by a broken pipe. Otherwise only reading reports it.
	essential bool
	file      *os.File
	size      int64
	offset    int64
	// err is why it does not hold the whole stream.
	err error
}

var errNotKept = errors.New("this machine could not keep the output")

func (s *spool) Write(p []byte) (int, error) {
	if s.err == nil {
		s.err = s.keep(p)
	}
	if s.err != nil && s.essential {
		return 0, s.err
	}
	return len(p), nil
}

func (s *spool) keep(p []byte) (err error) {
	if s.size += int64(len(p)); s.size > formats.MaxBytes {
		return pastLimit("it printed more than %d MiB", formats.MaxBytes>>20)
	}
	if s.file == nil {
		s.file, err = atomicfile.Scratch("")
	}
	if err == nil {
		_, err = s.file.Write(p)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNotKept, err)
	}
	return nil
}

// Read fails if the stream is not whole.
func (s *spool) Read(p []byte) (int, error) {
	if s.err != nil || s.file == nil {
		return 0, cmp.Or(s.err, io.EOF)
	}
	n, err := s.file.ReadAt(p, s.offset)
	s.offset += int64(n)
	return n, err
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
	l.cut = l.cut || len(l.end)+len(p) > mostBytes
	l.end = append(l.end, p[max(0, len(p)-mostBytes):]...)
	l.end = slices.Delete(l.end, 0, max(0, len(l.end)-mostBytes))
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
