package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/internal/textfile"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels"
)

// Parse checks the text of a suite file. Errors start with origin and the line.
func Parse(origin, source string) (*Suite, error) {
	suite, err := parse(source)
	if at, ok := errors.AsType[lineError](err); ok {
		return nil, fmt.Errorf("%s, line %d: %w", origin, at.line, at.error)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %s", origin, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	return suite, nil
}

func parse(source string) (*Suite, error) {
	root, err := onlyDocument(source)
	if err != nil {
		return nil, err
	}
	suite := &Suite{Project: BuiltinProject, Source: source}
	var benchmarks *yaml.Node
	var buildTimeout job.Seconds
	own := operations{}
	err = readMapping(root, "the suite", map[string]reader{
		"project":       name(&suite.Project),
		"suite":         name(&suite.Name),
		"description":   scalar(&suite.Description, "text"),
		"build":         text(&suite.Build),
		"build_timeout": timeout(&buildTimeout),
		"runner":        text(&suite.Runner),
		"min_effect":    minEffects(&suite.MinEffects),
		"retired":       suite.Succession.readRetired,
		"renamed":       suite.Succession.readRenamed,
		"operations":    own.read,
		"benchmarks":    later(&benchmarks),
	})
	switch {
	case err != nil:
		return nil, err
	case suite.Name == "":
		return nil, errorAt(root, `the key "suite", the suite's name, is missing`)
	case benchmarks == nil || benchmarks.Kind != yaml.SequenceNode || len(benchmarks.Content) == 0:
		return nil, errorAt(root, `"benchmarks" must list at least one benchmark`)
	case suite.Runner != "" && !filepath.IsLocal(suite.Runner):
		return nil, errorAt(root, "runner must be a path within the project, not %q", suite.Runner)
	case len(suite.Build) > maxCommandBytes/2:
		return nil, errorAt(root, "build is longer than the limit of %d KiB; move it into a script", maxCommandBytes>>11)
	}

	defined := map[job.ID]bool{}
	for _, node := range benchmarks.Content {
		b, err := readEntry(node, own)
		if err != nil {
			return nil, err
		}
		err = b.expand(func(t Template) error {
			build := suite.Build
			if t.Workspace != nil {
				if build = t.Workspace.Build; t.Kind() == job.KindBuiltin && suite.Runner == "" {
					return errorAt(node, `nothing uses this build: give the benchmark a "command", or name the "runner" that it makes`)
				}
			}
			if t.Kind() != job.KindBuiltin || suite.Runner != "" {
				t.Workspace = &job.Workspace{Build: build, Runner: suite.Runner}
				t.Budget.BuildTimeout = cmp.Or(buildTimeout, t.Budget.BuildTimeout)
			}
			return suite.add(t, defined)
		})
		if err != nil {
			return nil, err
		}
	}
	own.listFiles(suite.Jobs)
	if suite.Build != "" && !suite.All().NeedsFiles() {
		return nil, errorAt(root, `nothing uses the build: add a benchmark with a "command", or name the "runner" that it makes`)
	}
	return suite, nil
}

func onlyDocument(source string) (*yaml.Node, error) {
	if len(source) > MaxFileBytes {
		return nil, fmt.Errorf("the file is larger than the limit of %d bytes", MaxFileBytes)
	}
	if err := textfile.Check(source); err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(strings.NewReader(source))
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explainSyntax(source, err)
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, errorAt(&document, "a file holds one suite, but a second document starts here")
		default:
			root = document.Content[0]
		}
	}
}

// explainSyntax names the marks of pasted text, which are hard to see and which the YAML library does not name.
func explainSyntax(source string, err error) error {
	number := 0
	for line := range strings.Lines(source) {
		number++
		switch {
		case strings.HasPrefix(line, "```"):
			return fmt.Errorf("%w; line %d is a Markdown fence", err, number)
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return fmt.Errorf("%w; line %d is indented with a tab", err, number)
		case strings.ContainsRune(line, '\u00a0'):
			return fmt.Errorf("%w; line %d has a no-break space", err, number)
		}
	}
	return err
}

func (s *Suite) add(t Template, defined map[job.ID]bool) error {
	if len(s.Jobs) == MaxJobs {
		return fmt.Errorf("the suite has more than the limit of %d jobs", MaxJobs)
	}
	for _, name := range kernels.Names() {
		if !t.meantFor(name) {
			continue
		}
		id := t.ID
		id.Backend = name
		if defined[id] {
			return fmt.Errorf("variant %s in %s is defined twice", t.Variant, t.DType)
		}
		defined[id] = true
	}
	s.Jobs = append(s.Jobs, t)
	return nil
}

func (t Template) meantFor(backendName string) bool {
	return len(t.Backends) == 0 || slices.Contains(t.Backends, backendName)
}

// name reads text that ends up in tables and logs.
func name(target *string) reader {
	return func(f field) error {
		if err := text(target)(f); err != nil {
			return err
		}
		return checkName(f.value)
	}
}

func checkName(node *yaml.Node) error {
	if node.Value == "" || len(node.Value) > maxNameBytes || strings.ContainsFunc(node.Value, unicode.IsControl) {
		return errorAt(node, "a name must have 1 to %d bytes of text and no control characters", maxNameBytes)
	}
	return nil
}
