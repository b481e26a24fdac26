package suite

import (
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/shipped"
)

// runsUsersCode is false for a built-in operation with a built-in or a shipped kernel.
func (t *Template) runsUsersCode() bool {
	return t.Kind() != job.KindBuiltin && (t.Operation != nil || !shipped.Has(t.Kernel))
}

// Sources lists the files of the suite's kernels and operations, by their paths from the suite file.
func (s *Suite) Sources() []string { return sourcesOf(s.Jobs) }

// UnbuiltSources lists those of the selected jobs that no build could make.
func (s Selection) UnbuiltSources() []string {
	return sourcesOf(slices.DeleteFunc(slices.Clone(s.jobs), func(t Template) bool { return t.Workspace == nil || t.Workspace.Build != "" }))
}

// UnbuiltSources lists those of one job that no build could make.
func (t *Template) UnbuiltSources() []string { return Selection{jobs: []Template{*t}}.UnbuiltSources() }

func sourcesOf(jobs []Template) (sources []string) {
	for _, t := range jobs {
		if t.Kernel != nil && !shipped.Has(t.Kernel) {
			sources = append(sources, t.Kernel.Sources...)
		}
		if t.Operation != nil {
			sources = append(sources, operationSources(t.Operation)...)
		}
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

// Beside keeps the jobs that can be compared with one of base: another variant of the same case and type, on the back ends of both.
func (s Selection) Beside(base Selection) Selection {
	byCase := map[job.ID][]Template{}
	for _, t := range base.jobs {
		id := job.ID{Name: t.Name, DType: t.DType}
		byCase[id] = append(byCase[id], t)
	}
	var kept []Template
	for _, t := range s.jobs {
		for _, b := range byCase[job.ID{Name: t.Name, DType: t.DType}] {
			both := t
			both.Backends = slices.DeleteFunc(Selection{jobs: []Template{t}}.Backends(), func(name string) bool { return !b.meantFor(name) })
			if b.Variant != t.Variant && b.Definition == t.Definition && b.Timer == t.Timer && len(both.Backends) > 0 {
				kept = append(kept, both)
			}
		}
	}
	s.jobs = kept
	return s
}

// HasKernelsOf reports whether filter selects only users' kernels of other, and s measures the same under each of their names.
func (s *Suite) HasKernelsOf(other *Suite, filter Filter) bool {
	ours, ourErr := s.Select(filter)
	theirs, theirErr := other.Select(filter)
	return ourErr == nil && theirErr == nil && s.Name == other.Name && !slices.ContainsFunc(theirs.jobs, func(wanted Template) bool {
		return wanted.Kind() != job.KindSource || !slices.ContainsFunc(ours.jobs, func(t Template) bool {
			return t.ID == wanted.ID && t.Definition == wanted.Definition && t.Timer == wanted.Timer
		})
	})
}
