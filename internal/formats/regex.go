package formats

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// regex reads any printed table. Its named groups are read as the columns of a CSV file are.
var regex = format{
	name:    regexName,
	generic: true,
	detect:  func(*source) bool { return false },
	parse:   parseRegex,
}

func compilePattern(pattern string) (*regexp.Regexp, *layout, error) {
	if pattern == "" {
		return nil, nil, errors.New("the format regex needs a pattern")
	}
	expression, err := regexp.Compile(pattern)
	if err != nil {
		return nil, nil, fmt.Errorf("the pattern: %w", err)
	}
	groups := expression.SubexpNames()
	l := newLayout(groups)
	for i, group := range groups {
		if group == "" || l.uses(i) {
			continue
		}
		if l.columns[i].role != roleUnknown {
			return nil, nil, fmt.Errorf("the pattern's groups %s and %s mean the same; keep one, or call one metric_%[1]s",
				group, groups[l.only[l.columns[i].role]])
		}
		l.columns[i].role = roleParameter
	}
	switch {
	case !l.has(roleName) && !slices.ContainsFunc(l.columns, func(c column) bool { return c.role == roleParameter || c.role == roleQualifier }):
		return nil, nil, errors.New(`the pattern needs a group for the name, such as (?P<name>\S+)`)
	case !l.hasFigures():
		return nil, nil, errors.New(`the pattern needs a group for a figure, such as (?P<ms>[\d.]+), or (?P<value>[\d.]+) with (?P<unit>\S+)`)
	default:
		return expression, l, nil
	}
}

func parseRegex(in *source, out *collector) error {
	expression, l, err := compilePattern(in.Pattern)
	if err != nil {
		return err
	}
	// The matches are kept, since any of them may settle how the others' numbers read.
	type match struct {
		line  int
		cells []string
	}
	var matches []match
	number := 0
	for line := range strings.Lines(in.text) {
		number++
		if cells := expression.FindStringSubmatch(strings.TrimRight(line, " \t\n")); cells != nil {
			for i := range cells {
				cells[i] = strings.TrimSpace(cells[i])
			}
			l.observe(cells)
			if matches = append(matches, match{number, cells}); len(matches) > MaxMeasurements {
				return errTooMany
			}
		}
	}
	if len(matches) == 0 {
		return fmt.Errorf("%w: the pattern matches none of the %d lines", ErrNoResults, number)
	}
	l.numbers, l.dates = in.numbers(l.numbers, 0), in.dates(l.dates)
	for _, m := range matches {
		if err := l.readResult(m.cells, in, out); err != nil {
			return fmt.Errorf("line %d: %w", m.line, err)
		}
	}
	return nil
}
