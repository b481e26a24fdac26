package suite

import (
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
)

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
