package suite

import (
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
)

// MayAdmitRows reports whether the filter could admit any of a command's rows.
func (f Filter) MayAdmitRows(jobID job.ID) bool {
	return (len(f.Backends) == 0 || slices.Contains(f.Backends, jobID.Backend)) && (len(f.Cases) == 0 || slices.ContainsFunc(f.Cases, func(glob string) bool {
		start, rows := glob[:strings.IndexAny(glob+"*", "*?")], jobID.Name+"/"
		return strings.HasPrefix(start, rows) || start != glob && strings.HasPrefix(rows, start)
	}))
}

// Admits gives the filter as a test of stored results, which need no suite.
func (f Filter) Admits() func(job.ID) bool {
	var cases []func(string) bool
	for _, glob := range f.Cases {
		cases = append(cases, globMatcher(glob))
	}
	among := func(wanted []string, value string) bool { return len(wanted) == 0 || slices.Contains(wanted, value) }
	return func(id job.ID) bool {
		return (len(cases) == 0 || slices.ContainsFunc(cases, func(matches func(string) bool) bool { return matches(id.Name) })) &&
			among(f.Variants, id.Variant) && among(f.DTypes, id.DType) && among(f.Backends, id.Backend)
	}
}
