package suite

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels"
)

// Filter narrows a suite. An empty list admits everything.
type Filter struct {
	// Cases are globs on the result name, in which * also crosses "/".
	Cases    []string `json:"cases,omitempty"`
	Variants []string `json:"variants,omitempty"`
	Backends []string `json:"backends,omitempty"`
	DTypes   []string `json:"dtypes,omitempty"`
}

// Selection is the part of a suite that passed a filter.
type Selection struct {
	jobs     []Template
	backends []string
}

// All selects every job.
func (s *Suite) All() Selection { return Selection{jobs: s.Jobs} }

// Select applies filter. Every value in it must match something, so that a
// misspelt one cannot quietly leave a gap in a passing run.
func (s *Suite) Select(filter Filter) (Selection, error) { return s.narrow(filter, true) }

// Matching is Select for a filter that was checked against another version of the suite, and need not match this one.
func (s *Suite) Matching(filter Filter) (Selection, error) { return s.narrow(filter, false) }

func (s *Suite) narrow(filter Filter, mustMatch bool) (Selection, error) {
	for _, name := range filter.Backends {
		if err := kernels.CheckName(name); err != nil {
			return Selection{}, err
		}
	}
	criteria := []criterion{
		{"case", filter.Cases, globMatcher, func(t Template) []string { return []string{t.Name} }, nil},
		{"variant", filter.Variants, exactMatcher, func(t Template) []string { return []string{t.Variant} }, func(t Template) bool { return t.anyVariant }},
		{"dtype", filter.DTypes, exactMatcher, func(t Template) []string { return []string{t.DType} }, func(t Template) bool { return t.anyDType }},
		{"back end", filter.Backends, exactMatcher, func(t Template) []string {
			return slices.DeleteFunc(slices.Clone(kernels.Names()), func(name string) bool { return !t.meantFor(name) })
		}, nil},
	}
	jobs := s.Jobs
	for _, c := range criteria {
		var err error
		if jobs, err = c.apply(jobs, mustMatch); err != nil {
			return Selection{}, fmt.Errorf("suite %s: %w", s.Name, err)
		}
	}
	return Selection{narrowRows(jobs, filter), filter.Backends}, nil
}

type criterion struct {
	what     string
	wanted   []string
	matcher  func(wanted string) func(string) bool
	valuesOf func(Template) []string
	// hasAny, if set, knows a job whose results may have any value.
	hasAny func(Template) bool
}

func (c criterion) apply(jobs []Template, mustMatch bool) ([]Template, error) {
	if len(c.wanted) == 0 {
		return jobs, nil
	}
	keep := make([]bool, len(jobs))
	for _, wanted := range c.wanted {
		matches, found := c.matcher(wanted), false
		for i, t := range jobs {
			if slices.ContainsFunc(c.valuesOf(t), matches) || c.hasAny != nil && c.hasAny(t) {
				keep[i], found = true, true
			}
		}
		if mustMatch && !found {
			return nil, fmt.Errorf("%s %q matches nothing; the choices are %s", c.what, wanted, c.choices(jobs))
		}
	}
	var kept []Template
	for i, t := range jobs {
		if keep[i] {
			kept = append(kept, t)
		}
	}
	return kept, nil
}

func (c criterion) choices(jobs []Template) string {
	const most = 20
	var choices []string
	for _, t := range jobs {
		for _, value := range c.valuesOf(t) {
			if slices.Contains(choices, value) {
				continue
			}
			if len(choices) == most {
				return strings.Join(choices, ", ") + " and more"
			}
			choices = append(choices, value)
		}
	}
	return strings.Join(choices, ", ")
}

func exactMatcher(wanted string) func(string) bool {
	return func(value string) bool { return value == wanted }
}

func globMatcher(glob string) func(string) bool {
	pattern := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(glob))
	compiled, err := regexp.Compile("^" + pattern + "$")
	if err != nil {
		return exactMatcher(glob)
	}
	return compiled.MatchString
}

// Settings are what all the jobs of a run share.
type Settings struct {
	Seed     int64 `json:"seed"`
	Thorough bool  `json:"thorough,omitempty"`
	// Bundle is the digest of the user's files, if the jobs need them.
	Bundle   string `json:"bundle,omitempty"`
	SuiteDir string `json:"suite_dir,omitempty"`
	Project  string `json:"project,omitempty"`
	Commit   string `json:"commit,omitempty"`
	Rebuild  bool   `json:"rebuild,omitempty"`
}

// MaxSeed is the largest seed, chosen so that JavaScript reads every seed exactly.
const MaxSeed = 1<<53 - 1

// NewSeed returns a seed for a new run.
func NewSeed() int64 { return 1 + rand.Int64N(MaxSeed) }

// Jobs lists the jobs for a machine that has the given back ends. Back ends
// that the filter names are used whether present or not, so that their absence is reported.
func (s Selection) Jobs(present []string, settings Settings) []job.Spec {
	var specs []job.Spec
	run := rand.Int64N(MaxSeed)
	for _, name := range s.Backends() {
		if len(s.backends) == 0 && !slices.Contains(present, name) {
			continue
		}
		for _, t := range s.jobs {
			if !t.meantFor(name) {
				continue
			}
			spec := t.Spec
			spec.Backend, spec.Seed = name, settings.Seed
			if settings.Thorough {
				spec.Budget = spec.Budget.Thorough()
			}
			if spec.Workspace != nil {
				spec.Workspace = new(*spec.Workspace)
				spec.Workspace.Bundle, spec.Workspace.Run = settings.Bundle, run
				spec.Workspace.Project, spec.Workspace.Rebuild = settings.Project, settings.Rebuild
				spec.Workspace.Commit, spec.Workspace.SuiteDir = settings.Commit, settings.SuiteDir
			}
			specs = append(specs, spec)
		}
	}
	return specs
}

// Backends lists the back ends that at least one selected job is meant for.
func (s Selection) Backends() []string {
	return slices.DeleteFunc(slices.Clone(kernels.Names()), func(name string) bool {
		excluded := len(s.backends) > 0 && !slices.Contains(s.backends, name)
		return excluded || !slices.ContainsFunc(s.jobs, func(t Template) bool { return t.meantFor(name) })
	})
}

// NeedsFiles reports whether any selected job runs in the user's files.
func (s Selection) NeedsFiles() bool {
	return slices.ContainsFunc(s.jobs, func(t Template) bool { return t.Workspace != nil })
}

// For keeps the jobs whose required labels a machine has.
func (s Selection) For(machineLabels map[string]string, backends []string) Selection {
	s.jobs = slices.DeleteFunc(slices.Clone(s.jobs), func(t Template) bool { return !t.Requires.Matches(machineLabels, backends) })
	return s
}

// Requirements lists the distinct label requirements of the selected jobs, each with the name of a job that has it.
func (s Selection) Requirements() (distinct []Template) {
	for _, t := range s.jobs {
		if len(t.Requires) > 0 && !slices.ContainsFunc(distinct, func(other Template) bool { return slices.Equal(other.Requires, t.Requires) }) {
			distinct = append(distinct, t)
		}
	}
	return distinct
}

// LeaveOut takes out the user's kernels for whose back ends there is no device, so that one suite can hold kernels for several
// kinds of machine. It takes out none if the filter names back ends, since those must be present.
func (s Selection) LeaveOut(present []string) (kept Selection, leftOut []Template) {
	kept = s
	kept.jobs = nil
	for _, t := range s.jobs {
		if t.Kind() == job.KindSource && t.runsUsersCode() && len(s.backends) == 0 && !slices.ContainsFunc(present, t.meantFor) {
			leftOut = append(leftOut, t)
		} else {
			kept.jobs = append(kept.jobs, t)
		}
	}
	return kept, leftOut
}

// Orphans lists the user's own jobs and those with required labels that are not among planned,
// each with the reason. A built-in operation that is merely not meant for these machines is no orphan.
func (s Selection) Orphans(planned []job.Spec, settings Settings) (orphans []job.Spec) {
	placed := map[job.ID]bool{}
	for _, spec := range planned {
		placed[spec.ID] = true
	}
	for _, t := range s.jobs {
		// Without required labels, the same job on another back end stands in for it.
		isPlaced := slices.ContainsFunc(kernels.Names(), func(name string) bool {
			id := t.ID
			id.Backend = name
			return placed[id] && (t.meantFor(name) || len(t.Requires) == 0)
		})
		if isPlaced || !t.runsUsersCode() && len(t.Requires) == 0 {
			continue
		}
		spec := t.Spec
		spec.Backend, spec.Seed, spec.Workspace = (Selection{[]Template{t}, s.backends}).Backends()[0], settings.Seed, nil
		spec.Unplaceable = "no machine of the run has the back end and the labels that it requires"
		orphans = append(orphans, spec)
	}
	return orphans
}
