package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/internal/textfile"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels"
)

// BuiltinFolder is where a checkout of kernelfarm has the built-in suites and their tuned files.
const BuiltinFolder = "suite/builtin"

// TunedSuffix ends the name of every tuned file.
const TunedSuffix = ".tuned.yaml"

const (
	// tunedDivider parts a suite's text from its tuned values. They travel as one text, so that no run can have one without the other.
	tunedDivider = "\n--- # tuned\n"
	tunedHeading = "# Written by \"kfarm tune\". Runs use these values on the chips named; commit this file.\n"
	// mostUnused bounds the notes on entries that no job takes.
	mostUnused = 20
)

// Tuned is an entry of a tuned file: the defines of one job on one chip.
type Tuned struct {
	job.ID
	Chip    string      `json:"chip"`
	Defines job.Defines `json:"defines"`
}

type tunedKey struct {
	job.ID
	chip string
}

func (t Tuned) key() tunedKey { return tunedKey{t.ID, t.Chip} }

// TunedPath is NAME.tuned.yaml for the suite file NAME.yaml, and for the built-in suite NAME.
func TunedPath(nameOrPath string) string {
	return strings.TrimSuffix(strings.TrimSuffix(nameOrPath, ".yaml"), ".yml") + TunedSuffix
}

func splitTuned(source string) (own, tuned string) {
	own, tuned, _ = strings.Cut(source, tunedDivider)
	return own, tuned
}

func joinTuned(own string, entries []Tuned) string {
	if len(entries) == 0 {
		return own
	}
	return own + tunedDivider + FormatTuned(entries)
}

// ReadTuned reads a tuned file. Errors start with origin and the line.
func ReadTuned(origin string, file io.Reader) ([]Tuned, error) {
	source, err := io.ReadAll(io.LimitReader(textfile.NewReader(file), MaxFileBytes+1))
	if err != nil {
		return nil, locate(origin, err)
	}
	entries, err := parseTuned(string(source))
	if err != nil {
		return nil, locate(origin, err)
	}
	return entries, nil
}

func parseTuned(source string) (entries []Tuned, err error) {
	root, err := onlyDocument(source)
	if errors.Is(err, errEmptyFile) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var list *yaml.Node
	if err := (keys{"tuned": later(&list, nil)}).read(root, "a tuned file"); err != nil || list == nil || list.Tag == "!!null" {
		return nil, err
	}
	seen := map[tunedKey]bool{}
	for _, node := range itemsOf(list) {
		var t Tuned
		err := keys{
			"name": text(&t.Name), "variant": text(&t.Variant), "dtype": text(&t.DType),
			"backend": oneOf(&t.Backend, kernels.Names()), "chip": text(&t.Chip), "defines": literals(&t.Defines),
		}.read(node, "a tuned entry")
		switch {
		case err != nil:
			return nil, err
		case slices.Contains([]string{t.Name, t.Variant, t.DType, t.Backend, t.Chip}, "") || len(t.Defines) == 0:
			return nil, errorAt(node, "a tuned entry needs a name, a variant, a dtype, a backend, a chip and defines")
		case seen[t.key()]:
			return nil, errorAt(node, "%s on %s has two entries", t.ID, t.Chip)
		}
		seen[t.key()], entries = true, append(entries, t)
	}
	return entries, nil
}

// MergeTuned returns the entries in order, with later ones in place of earlier ones. One without defines removes its entry.
func MergeTuned(earlier, later []Tuned) []Tuned {
	byKey := map[tunedKey]Tuned{}
	for _, t := range slices.Concat(earlier, later) {
		byKey[t.key()] = t
	}
	maps.DeleteFunc(byKey, func(_ tunedKey, t Tuned) bool { return len(t.Defines) == 0 })
	return slices.SortedFunc(maps.Values(byKey), func(a, b Tuned) int {
		return slices.Compare([]string{a.Name, a.Variant, a.DType, a.Backend, a.Chip}, []string{b.Name, b.Variant, b.DType, b.Backend, b.Chip})
	})
}

// FormatTuned is the text of a tuned file. A retuned entry changes one line.
func FormatTuned(entries []Tuned) string {
	word := func(text string) *yaml.Node {
		node := new(yaml.Node)
		node.SetString(text)
		return node
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, t := range entries {
		defines := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
		for _, name := range slices.Sorted(maps.Keys(t.Defines)) {
			value := &yaml.Node{Kind: yaml.ScalarNode, Value: string(t.Defines[name])}
			if text, isWord := t.Defines[name].Value().(string); isWord {
				value = word(text)
			}
			defines.Content = append(defines.Content, word(name), value)
		}
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{
			word("name"), word(t.Name), word("variant"), word(t.Variant), word("dtype"), word(t.DType),
			word("backend"), word(t.Backend), word("chip"), word(t.Chip), word("defines"), defines,
		}})
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(map[string]*yaml.Node{"tuned": list}) // The nodes are well formed, and a Builder cannot fail.
	return tunedHeading + text.String()
}

func (s *Suite) withTunedFile(open func(string) (fs.File, error), path string) (*Suite, error) {
	file, err := open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return s.WithTuned(path, file)
}

// WithTuned returns the suite with the entries of a tuned file added to its own.
func (s *Suite) WithTuned(origin string, file io.Reader) (*Suite, error) {
	entries, err := ReadTuned(origin, file)
	switch {
	case err != nil:
		return nil, err
	case len(entries) == 0:
		return s, nil
	}
	return s.tunedAs(MergeTuned(s.Tuned, entries)), nil
}

// Untuned returns the suite with its defaults alone.
func (s *Suite) Untuned() *Suite { return s.tunedAs(nil) }

func (s *Suite) tunedAs(entries []Tuned) *Suite {
	tuned := *s
	own, _ := splitTuned(s.Source)
	tuned.Source, tuned.Tuned, tuned.Unused, tuned.Jobs = joinTuned(own, entries), entries, nil, slices.Clone(s.Jobs)
	for i := range tuned.Jobs {
		tuned.Jobs[i].tuned = nil
	}
	find, unused := tuned.Finder(), 0
	for _, entry := range entries {
		t := find(entry.ID)
		misfit := t.misfit(entry)
		if misfit == nil {
			t.tuned = append(t.tuned, entry)
		} else if unused++; unused <= mostUnused {
			tuned.Unused = append(tuned.Unused, fmt.Sprintf("the tuned entry for %s on %s is not used: %v; tune again, or delete it", entry.ID, entry.Chip, misfit))
		}
	}
	if unused > mostUnused {
		tuned.Unused = append(tuned.Unused, fmt.Sprintf("%d more tuned entries are not used", unused-mostUnused))
	}
	return &tuned
}

// Finder returns a function that gives a job's template, or nil.
func (s *Suite) Finder() func(job.ID) *Template {
	byID := map[job.ID]*Template{}
	for i, t := range s.Jobs {
		for _, name := range kernels.Names() {
			if t.Backend = name; t.meantFor(name) {
				byID[t.ID] = &s.Jobs[i]
			}
		}
	}
	return func(id job.ID) *Template { return byID[id] }
}

// misfit says why t, which may be nil, cannot take an entry.
func (t *Template) misfit(entry Tuned) error {
	if t == nil {
		return errors.New("the suite has no such job")
	}
	space, err := t.SpaceOn(entry.Backend, entry.Chip)
	if all := len(space.Parameters); t.Kind() == job.KindBuiltin {
		// A built-in kernel chooses the sizes that are left out, and itself refuses those that do not fit together.
		space.Parameters = slices.DeleteFunc(space.Parameters, func(p Parameter) bool { return entry.Defines[p.Name] == "" })
		if len(space.Parameters) < all {
			space.Where = ""
		}
	}
	return cmp.Or(err, space.Misfit(t.Spec, entry.Defines))
}

// InUse lists the entries that the selected jobs take, each with the defaults that it leaves as they are.
func (s Selection) InUse() (entries []Tuned) {
	for _, t := range s.jobs {
		for _, entry := range t.tuned {
			if len(s.backends) == 0 || slices.Contains(s.backends, entry.Backend) {
				entry.Defines = t.Defaults().With(entry.Defines)
				entries = append(entries, entry)
			}
		}
	}
	return MergeTuned(nil, entries)
}

// Templates lists the selected jobs.
func (s Selection) Templates() []Template { return s.jobs }
