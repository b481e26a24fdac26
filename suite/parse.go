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
	own, tuned := splitTuned(source)
	suite, err := parse(own)
	if err != nil {
		return nil, locate(origin, err)
	}
	return suite.WithTuned(origin+" (its tuned values)", strings.NewReader(tuned))
}

// locate starts an error with its file and line.
func locate(origin string, err error) error {
	if at, ok := errors.AsType[lineError](err); ok {
		return fmt.Errorf("%s, line %d: %w", origin, at.line, at.error)
	}
	return fmt.Errorf("%s: %s", origin, strings.TrimPrefix(err.Error(), "yaml: "))
}

var errEmptyFile = errors.New("the file is empty")

// document is the top level of a suite file, while it is being read.
type document struct {
	suite        Suite
	benchmarks   *yaml.Node
	buildTimeout job.Seconds
	operations   operations
}

func (d *document) keys() keys {
	s := &d.suite
	return keys{
		"project":       name(&s.Project).doc("The project that results are filed under. The default is " + BuiltinProject + "."),
		"suite":         name(&s.Name).required().doc("The suite's name."),
		"description":   scalar(&s.Description, "text").doc("What the suite is for."),
		"build":         text(&s.Build).doc("Shell command, run once for each machine and content."),
		"build_timeout": timeout(&d.buildTimeout).doc("The time-out of the build."),
		"runner":        text(&s.Runner).doc("Path of a kfarm-runner among the files, which then runs the built-in operations."),
		"min_effect":    minEffects(&s.MinEffects).doc("The smallest change that a comparison counts. The last rule that applies wins."),
		"retired":       retired(&s.Succession).doc("Globs of results that are gone on purpose. NAME:DETAIL is one variant, type or figure of a result."),
		"renamed":       renamed(&s.Succession).doc("Maps the old name of a result, or of all that are below it, to the present one."),
		"operations":    ownOperations(&d.operations).doc("Your own operations, by name."),
		"benchmarks":    later(&d.benchmarks, arrayOf(entrySchema()).with("minItems", 1)).required().doc("What to measure."),
	}
}

func parse(source string) (*Suite, error) {
	root, err := onlyDocument(source)
	if err != nil {
		return nil, err
	}
	d := &document{suite: Suite{Project: BuiltinProject, Source: source}}
	err = d.keys().read(root, "the suite")
	suite, benchmarks, buildTimeout, own := &d.suite, d.benchmarks, d.buildTimeout, d.operations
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
				build = t.Workspace.Build
				if !t.runsUsersCode() && suite.Runner == "" {
					return errorAt(node, `nothing uses this build: give the benchmark a "command", or name the "runner" that it makes`)
				}
			}
			if t.runsUsersCode() || suite.Runner != "" {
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
		var next yaml.Node
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errEmptyFile
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explainSyntax(source, err)
		case next.Content[0].Tag == "!!null":
		case root != nil:
			return nil, errorAt(&next, "a file holds one suite, but a second document starts here")
		default:
			root = next.Content[0]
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
	return text(target).then(func(f field) error { return checkName(f.value) })
}

func checkName(node *yaml.Node) error {
	if node.Value == "" || len(node.Value) > maxNameBytes || strings.ContainsFunc(node.Value, unicode.IsControl) {
		return errorAt(node, "a name must have 1 to %d bytes of text and no control characters", maxNameBytes)
	}
	return nil
}
