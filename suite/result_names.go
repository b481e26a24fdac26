package suite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// SplitCases reads the values of --case. A name may hold commas, so only a value that matches nothing whole is a list.
func SplitCases(values []string, matchesWhole func(glob string) bool) (globs []string) {
	for _, value := range values {
		if parts := caseList(value); len(parts) > 0 && !matchesWhole(value) {
			globs = append(globs, parts...)
		} else {
			globs = append(globs, value)
		}
	}
	return globs
}

// caseList is nil for a value without commas, or with nothing else.
func caseList(value string) (globs []string) {
	if !strings.Contains(value, ",") {
		return nil
	}
	for part := range strings.SplitSeq(value, ",") {
		part = strings.TrimSpace(part)
		if part != "" {
			globs = append(globs, part)
		}
	}
	return globs
}

// HasCase reports whether a glob matches the name of any job.
func (s *Suite) HasCase(glob string) bool { return s.All().hasCase(glob) }

func (s Selection) hasCase(glob string) bool {
	matches := globMatcher(glob)
	return slices.ContainsFunc(s.jobs, func(t Template) bool { return matches(t.Name) })
}

// Following tells the results that a value of --case means, among those of the jobs that Producing has chosen for it.
func Following(value string, chosen Filter) func(name string) bool {
	parts := caseList(value)
	if slices.Equal(chosen.Cases, []string{value}) || len(parts) > 0 && slices.Equal(chosen.Cases, slices.Compact(slices.Sorted(slices.Values(parts)))) {
		// It names jobs, so it means all of their results.
		return func(string) bool { return true }
	}
	matchers := []func(string) bool{globMatcher(value)}
	for _, glob := range parts {
		matchers = append(matchers, globMatcher(glob), globMatcher(glob+"/*"))
	}
	return func(name string) bool {
		return slices.ContainsFunc(matchers, func(matches func(string) bool) bool { return matches(name) })
	}
}

// Producing narrows a filter to the jobs that can give a result whose name matches glob. Those are the jobs of
// that name, or else the commands that may print it, since their results' names are not known in advance.
// The glob may be a list, as for SplitCases.
func (s *Suite) Producing(glob string, filter Filter) (Filter, error) {
	selection, err := s.Select(filter)
	if err != nil {
		return filter, err
	}
	whole, wholeErr := selection.producing(glob)
	var listed []string
	for _, part := range SplitCases([]string{glob}, selection.hasCase) {
		cases, partErr := selection.producing(part)
		listed, err = append(listed, cases...), cmp.Or(err, partErr)
	}
	switch {
	case err == nil:
		filter.Cases = slices.Concat(listed, whole)
	case wholeErr == nil:
		// The commas belong to the name of a row.
		filter.Cases = whole
	default:
		return filter, fmt.Errorf("suite %s: %w", s.Name, err)
	}
	filter.Cases = slices.Compact(slices.Sorted(slices.Values(filter.Cases)))
	return filter, nil
}

func (s Selection) producing(glob string) (cases []string, err error) {
	if s.hasCase(glob) {
		return []string{glob}, nil
	}
	fixed := glob
	if wildcard := strings.IndexAny(glob, "*?"); wildcard >= 0 {
		fixed = glob[:wildcard]
	}
	var commands []string
	for _, t := range s.jobs {
		below := strings.HasPrefix(fixed, t.Name+"/") || fixed != glob && strings.HasPrefix(t.Name, fixed)
		if t.Command != nil && (below || t.Command.Rename != "") {
			commands = append(commands, t.Name)
		}
	}
	if len(commands) == 0 {
		names := criterion{valuesOf: func(t Template) []string { return []string{t.Name} }}
		return nil, fmt.Errorf("case %q matches nothing; the choices are %s", glob, names.choices(s.jobs))
	}
	return commands, nil
}
