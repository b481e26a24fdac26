package suite

import (
	"fmt"
	"slices"
	"strings"
)

// NameMatcher reports whether a name matches a glob, as --case does.
func NameMatcher(glob string) func(name string) bool { return globMatcher(glob) }

// Producing narrows a filter to the jobs that can give a result whose name matches glob. Those are the jobs of
// that name, or else the commands that may print it, since their results' names are not known in advance.
func (s *Suite) Producing(glob string, filter Filter) (Filter, error) {
	selection, err := s.Select(filter)
	if err != nil {
		return filter, err
	}
	filter.Cases = []string{glob}
	if matches := globMatcher(glob); slices.ContainsFunc(selection.jobs, func(t Template) bool { return matches(t.Name) }) {
		return filter, nil
	}
	fixed := glob
	if wildcard := strings.IndexAny(glob, "*?"); wildcard >= 0 {
		fixed = glob[:wildcard]
	}
	var commands []string
	for _, t := range selection.jobs {
		below := strings.HasPrefix(fixed, t.Name+"/") || fixed != glob && strings.HasPrefix(t.Name, fixed)
		if t.Command != nil && (below || t.Command.Rename != "") {
			commands = append(commands, t.Name)
		}
	}
	if len(commands) == 0 {
		names := criterion{valuesOf: func(t Template) []string { return []string{t.Name} }}
		return filter, fmt.Errorf("suite %s: case %q matches nothing; the choices are %s", s.Name, glob, names.choices(selection.jobs))
	}
	filter.Cases = slices.Compact(slices.Sorted(slices.Values(commands)))
	return filter, nil
}
