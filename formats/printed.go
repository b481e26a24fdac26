package formats

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
)

// ReadPrinted parses what a program printed. The streams are never mixed, so noise on one cannot spoil a document on the other.
// Patterns read both. A format is looked for on stderr only if stdout has no results, and stderr is not read unless it is needed.
func ReadPrinted(stdout, stderr io.Reader, options Options) (Report, error) {
	if err := options.Validate(); err != nil {
		return Report{}, err
	}
	out, errs := &input{from: stdout}, &input{from: stderr, title: "standard error, "}
	return refuseStrayBytes(func(standIn rune) (Report, error) { return parsePrinted(out, errs, standIn, options) }, out, errs)
}

func parsePrinted(stdout, stderr *input, standIn rune, options Options) (Report, error) {
	printed, err := stdout.text(standIn)
	if err != nil {
		return Report{}, err
	}
	var nothing error
	if len(options.Patterns) == 0 {
		report, err := parseText(printed, options)
		if !errors.Is(err, ErrNoResults) {
			return report, err
		}
		nothing = err
	}
	errorText, err := stderr.text(standIn)
	if err != nil {
		return Report{}, err
	}
	if len(options.Patterns) > 0 {
		return parsePatterns(options, &stream{text: printed}, &stream{text: errorText, title: stderr.title})
	}
	out, name, err := parseEmbedded(errorText, options)
	switch {
	case err != nil:
		return Report{}, fmt.Errorf("standard error: %w", err)
	case out == nil:
		return Report{}, nothing
	default:
		return out.report(name), nil
	}
}

// parseEmbedded reads a format in text that probably holds other things too, and so makes no guess at a plain table. It
// returns nil if it finds no format.
func parseEmbedded(text string, options Options) (out *collector, name string, err error) {
	if options.Format == regexName || strings.TrimSpace(text) == "" {
		return nil, "", nil
	}
	in, out := newSource(text, options), newCollector()
	i := slices.IndexFunc(registry, func(f format) bool {
		if named := options.formatName(); named != "" {
			return f.name == named
		}
		return (f.name != plainTable.name || len(options.Columns) > 0) && f.detect(in)
	})
	if i < 0 {
		return nil, "", nil
	}
	if err := registry[i].parse(in, out); err != nil && !errors.Is(err, ErrNoResults) {
		return nil, "", fmt.Errorf("read as %s: %w", registry[i].name, err)
	}
	if len(out.measurements) == 0 {
		return nil, "", nil
	}
	return out, registry[i].name, nil
}

// parsePatterns reads the lines that the patterns match, and a format in the lines that are left.
func parsePatterns(options Options, streams ...*stream) (Report, error) {
	patterns, headings, err := options.compilePatterns()
	if err != nil {
		return Report{}, err
	}
	matched, lines := make([]bool, len(patterns)), 0
	for _, s := range streams {
		if err := s.scan(patterns, headings); err != nil {
			return Report{}, err
		}
		lines += s.lines
		for _, match := range s.matches {
			matched[match.pattern] = true
		}
	}
	out, name, err := readEmbeddedFormat(options, streams)
	if err != nil {
		return Report{}, err
	}
	reader := patternReader{Options: options, patterns: patterns, section: headings, out: out}
	if err := reader.read(streams); err != nil {
		return Report{}, fmt.Errorf("read as %s: %w", regexName, err)
	}
	if err := addFailedLines(streams, out); err != nil {
		return Report{}, err
	}
	report := out.report(cmp.Or(name, regexName))
	for i, p := range patterns {
		if !matched[i] && !p.Optional && p.measures() {
			report.Unmatched = append(report.Unmatched, i)
		}
	}
	switch {
	case len(report.Measurements) > 0:
		return report, nil
	case slices.Contains(matched, true):
		return Report{}, fmt.Errorf("%w: no line that matches has a figure", ErrNoResults)
	default:
		return Report{}, fmt.Errorf("%w: %s none of the %d lines", ErrNoResults, options.patternsMatch(), lines)
	}
}

func (o Options) patternsMatch() string {
	if len(o.Patterns) == 1 {
		return "the pattern matches"
	}
	return "the patterns match"
}

// readEmbeddedFormat returns a collector with the results of the first stream that has a known format.
func readEmbeddedFormat(options Options, streams []*stream) (*collector, string, error) {
	named := options.formatName() != ""
	var firstErr error
	for _, s := range streams {
		out, name, err := parseEmbedded(s.unmatched(), options)
		if err != nil && len(s.matches) > 0 {
			// If the whole text parses, the patterns have matched lines that belong to the format. The format then counts only if the
			// user asked for it.
			out, name, err = parseEmbedded(s.text, options)
			if err == nil && !named {
				s.failed = nil
				continue
			}
		}
		if err != nil && !named {
			return nil, "", fmt.Errorf("%s%w; the format regex reads only what the patterns match", s.title, err)
		}
		firstErr = cmp.Or(firstErr, err)
		if out != nil {
			// The format has read its own failures.
			s.failed = nil
			return out, name + "+" + regexName, nil
		}
	}
	if named && options.Format != regexName {
		return nil, "", cmp.Or(firstErr, fmt.Errorf("read as %s: %w", options.Format, ErrNoResults))
	}
	return newCollector(), "", nil
}

// addFailedLines fails each line that says FAILED in place of its figures. No pattern matches such a line, so it would
// otherwise pass unseen.
func addFailedLines(streams []*stream, out *collector) error {
	for _, s := range streams {
		if len(s.matches) == 0 {
			continue
		}
		for _, marked := range s.failed {
			reason := fmt.Sprintf("%sline %d is marked as failed, and no pattern matches it: %s", s.title, marked.number, marked.line)
			if err := out.add(untimed("failed line", job.Incorrect, reason)); err != nil {
				return err
			}
		}
	}
	return nil
}
