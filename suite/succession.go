package suite

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
)

// maxRetired bounds a list of globs, which is searched for every missing result.
const maxRetired = 1000

// Succession is a suite's "retired" and "renamed" keys: what has become of the results that earlier commits gave.
type Succession struct {
	retired []func(name string) bool
	// renamed maps old names to new ones.
	renamed map[string]string
}

// Retires reports whether results of that name are gone on purpose. A detail
// is a variant, a type or a figure, which NAME:DETAIL retires on its own.
func (s Succession) Retires(name string, details ...string) bool {
	return slices.ContainsFunc(s.retired, func(matches func(string) bool) bool {
		return matches(name) || slices.ContainsFunc(details, func(detail string) bool { return matches(name + ":" + detail) })
	})
}

// NewName is what a result is called now. Renaming a name also renames those below it, as a command's rows are.
func (s Succession) NewName(old string) string {
	for end := len(old); end > 0; end = strings.LastIndexByte(old[:end], '/') {
		if renamed, found := s.renamed[old[:end]]; found {
			return renamed + old[end:]
		}
	}
	return old
}

// OldNames lists what NewName turns into the given name, other than itself.
func (s Succession) OldNames(name string) (names []string) {
	for old, renamed := range s.renamed {
		if rest, found := cutPath(name, renamed); found && s.NewName(old+rest) == name {
			names = append(names, old+rest)
		}
	}
	slices.Sort(names)
	return names
}

// OldJobs names the jobs of an earlier suite whose results, or some of them, the job of the given name now gives.
func (s Succession) OldJobs(name string, earlier *Suite) []string {
	names := s.OldNames(name)
	for old, renamed := range s.renamed {
		if !strings.HasPrefix(renamed, name+"/") {
			continue
		}
		for _, t := range earlier.Jobs {
			if t.Command != nil && t.Name != name && strings.HasPrefix(old, t.Name+"/") {
				names = append(names, t.Name)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Renames reports whether any name has changed.
func (s Succession) Renames() bool { return len(s.renamed) > 0 }

// Since leaves out the renames that an earlier suite already had, whose old names may have been given anew.
func (s Succession) Since(earlier Succession) Succession {
	s.renamed = maps.Clone(s.renamed)
	maps.DeleteFunc(s.renamed, func(old, renamed string) bool { return earlier.renamed[old] == renamed })
	return s
}

// cutPath is strings.CutPrefix for whole parts of a name.
func cutPath(name, prefix string) (rest string, found bool) {
	rest, found = strings.CutPrefix(name, prefix)
	return rest, found && (rest == "" || rest[0] == '/')
}

func retired(s *Succession) reader {
	return newReader(anyOf(scalarSchema(), arrayOf(scalarSchema()).with("maxItems", maxRetired)), func(f field) error {
		items := itemsOf(f.value)
		if len(items) > maxRetired {
			return errorAt(f.key, "retired has more than the limit of %d globs", maxRetired)
		}
		for _, item := range items {
			var glob string
			if err := text(&glob).read(field{f.key, resolve(item)}); err != nil {
				return err
			}
			s.retired = append(s.retired, globMatcher(glob))
		}
		return nil
	})
}

func renamed(s *Succession) reader {
	return newReader(mapOf(scalarSchema()), func(f field) error {
		fields, err := fieldsOf(f.value, "renamed")
		s.renamed = map[string]string{}
		for _, f := range fields {
			var renamed string
			err = cmp.Or(err, text(&renamed).read(f))
			s.renamed[f.key.Value] = renamed
		}
		for _, f := range fields {
			renamed := s.renamed[f.key.Value]
			switch again, chained := s.renamed[renamed]; {
			case renamed == f.key.Value:
				return errorAt(f.key, "%q is renamed to itself", renamed)
			case chained:
				return errorAt(f.key, "%q is renamed to %q, which is itself renamed to %q; give each old name its present one", f.key.Value, renamed, again)
			}
		}
		return err
	})
}

// Lacks names the jobs of an earlier suite that s has neither kept as they were nor renamed.
func (s *Suite) Lacks(earlier *Suite) (names []string) {
	type identity struct {
		job.ID
		definition string
	}
	kept := map[identity]bool{}
	for _, t := range s.Jobs {
		kept[identity{t.ID, t.Definition}] = true
	}
	for _, t := range earlier.Jobs {
		renamed := t.ID
		renamed.Name = s.Succession.NewName(t.Name)
		if !kept[identity{t.ID, t.Definition}] && !kept[identity{renamed, t.Definition}] {
			names = append(names, t.Name)
		}
	}
	return names
}
