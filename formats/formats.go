// Package formats reads the output of other benchmark and test tools into one shape: a Report of Measurements. It serves
// both "kfarm import" and the commands of a suite.
//
// Each format can detect and parse one tool's output, and has a line in registry. Tools that print tables share one reader
// (table.go, columns.go, layout.go), and need only a preset (tool.go). Output in no known format is read with the user's
// patterns (pattern.go). Every parser hands its rows to a collector, which validates them and keeps their names unique.
package formats

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kernelfarm/kernelfarm/formats/intake"
)

// format is one harness's output.
type format struct {
	name   string
	detect func(*source) bool
	parse  func(*source, *collector) error
	// generic formats have no signature of their own, and are tried only when no other fits.
	generic bool
}

// registry is in order of detection. Catch2 is first because its messages can quote anything.
var registry = []format{
	catch2XML,
	catch2Console,
	junit,
	googleBenchmark,
	nvbench,
	pytestBenchmark,
	hyperfine,
	llamaBench,
	criterionJSON,
	criterionText,
	goBench,
	gabData,
	gabCustom,
	ncu.format(),
	nsys.format(),
	rocprof.format(),
	cutlass.format(),
	backendOps.format(),
	jsonLines,
	bencher,
	plainTable,
	regex,
}

// Names lists the values of Options.Format.
func Names() []string {
	names := make([]string, len(registry))
	for i, f := range registry {
		names[i] = f.name
	}
	slices.Sort(names)
	return names
}

// The limits on one input.
const (
	MaxBytes        = 256 << 20
	MaxMeasurements = 16_000_000
)

// ErrNoResults is wrapped by the error for an input that is empty, is in no known format, or measures nothing.
var ErrNoResults = errors.New("no results found")

var errTooLarge = fmt.Errorf("the input is larger than the limit of %d MiB; split it", MaxBytes>>20)

// source is the decoded input.
type source struct {
	Options
	text string
	json func() []intake.JSON
	// The tables are kept from detection for parsing.
	plainTables func() []*intake.Table
	toolTables  map[string][]*intake.Table
}

func newSource(text string, options Options) *source {
	in := &source{Options: options, text: text, toolTables: map[string][]*intake.Table{}}
	in.json = sync.OnceValue(func() []intake.JSON { return intake.FindJSON(text) })
	in.plainTables = sync.OnceValue(func() []*intake.Table { return findPlainTables(in) })
	return in
}

// mentions finds words as they are given, or all in one case.
func (in *source) mentions(words string) bool {
	lower := strings.ToLower(words)
	return strings.Contains(in.text, words) || lower != words && strings.Contains(in.text, lower) || strings.Contains(in.text, strings.ToUpper(words))
}

// ReadFile parses the file at path. Its errors leave the path for the caller to name.
func ReadFile(path string, options Options) (Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return Report{}, errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }()
	if options.Path, err = filepath.Abs(path); err != nil {
		return Report{}, err
	}
	return Read(file, options)
}

// Read parses what r holds. A file past MaxBytes is refused unread, and a stream on reaching it.
func Read(r io.Reader, options Options) (Report, error) {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
			return Report{}, errTooLarge
		}
	}
	if err := options.Validate(); err != nil {
		return Report{}, err
	}
	file := &input{from: r}
	return refuseStrayBytes(func(standIn rune) (Report, error) {
		text, err := file.text(standIn)
		if err != nil {
			return Report{}, err
		}
		return parseText(text, options)
	}, file)
}

func parseText(text string, options Options) (Report, error) {
	if strings.TrimSpace(text) == "" {
		return Report{}, fmt.Errorf("%w: the input is empty", ErrNoResults)
	}
	if len(options.Patterns) > 0 {
		return parsePatterns(options, &stream{text: text})
	}
	in, out := newSource(text, options), newCollector()
	chosen, err := choose(in, out)
	if err != nil {
		return Report{}, err
	}
	if err := chosen.parse(in, out); err != nil {
		return Report{}, fmt.Errorf("read as %s: %w", chosen.name, err)
	}
	if len(out.measurements) == 0 {
		return Report{}, fmt.Errorf("read as %s: %w", chosen.name, ErrNoResults)
	}
	return out.report(chosen.name), nil
}

func choose(in *source, out *collector) (format, error) {
	if name := in.formatName(); name != "" {
		return registry[slices.IndexFunc(registry, func(f format) bool { return f.name == name })], nil
	}
	var fits []format
	for _, f := range registry {
		if (len(fits) == 0 || !f.generic) && f.detect(in) {
			fits = append(fits, f)
		}
	}
	if len(fits) == 0 {
		return format{}, unrecognised(in)
	}
	for _, other := range fits[1:] {
		out.notef("read as %s; what looks like %s was left out, and --format %[2]s reads it", fits[0].name, other.name)
	}
	return fits[0], nil
}

func unrecognised(in *source) error {
	if err := firstBroken(in.json()); err != nil {
		return err
	}
	first, _, _ := strings.Cut(strings.TrimSpace(in.text), "\n")
	return fmt.Errorf("%w: the text, which starts with %.60q, is in none of the known formats (%s); "+
		"--columns says what a table's headers hold, and --pattern reads any other text",
		ErrNoResults, first, strings.Join(Names(), ", "))
}

// eachLine calls read with every line, less trailing space, and puts the line's number on an error.
func eachLine(text string, read func(line string) error) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if err := read(strings.TrimRight(line, " \t\n")); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return nil
}

func anyLine(text string, matches func(line string) bool) bool {
	for line := range strings.Lines(text) {
		if matches(strings.TrimSpace(line)) {
			return true
		}
	}
	return false
}
