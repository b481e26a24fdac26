package suite

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/command"
)

// What a command's results are filed under unless the suite says otherwise.
const (
	DefaultCommandVariant = "default"
	DefaultCommandDType   = "none"
)

// maxCommandBytes keeps a page of jobs far below Temporal's limit on a payload.
const maxCommandBytes = 16 << 10

// commandBenchmark is an entry that runs a user's program, once for each combination of its matrix.
type commandBenchmark struct {
	node     *yaml.Node
	template Template
	command  job.Command
	matrix   []axis
}

type axis struct {
	name   string
	values []string
}

func newCommandBenchmark(node *yaml.Node) *commandBenchmark {
	b := &commandBenchmark{node: node}
	t := &b.template
	t.Op, t.Definition, t.Timer, t.Budget = job.CommandOp, job.CommandDefinition, job.TimerHarness, job.DefaultBudget()
	t.Backends = []string{backend.CPU}
	return b
}

func (b *commandBenchmark) keys() keys {
	t, c := &b.template, &b.command
	return t.sharedKeys().and(t.Space.keys()).and(keys{
		"defines":    literals(&c.Defines).doc("Variables of the build, the check and the command. They are the defaults where nothing has been tuned."),
		"name":       name(&t.Name).required().doc("Results are named NAME/ROW."),
		"command":    text(&c.Run).required().doc("Shell command that prints or writes results."),
		"check":      text(&c.Check).doc("Shell command that must succeed before any time counts."),
		"env":        environment(&c.Env).doc("More variables for the check and the command."),
		"secrets":    listOf(&c.Secrets, secretName).doc("Names of the project's secrets, which the check and the command get as variables."),
		"assets":     assets(&c.Assets).doc("Large inputs. Each key is a variable that holds the path of a read-only file."),
		"matrix":     matrix(&b.matrix).doc("One job for each combination; the values are variables of the command."),
		"results":    globs(&c.Results).doc("Globs of files to read instead of what is printed."),
		"artifacts":  globs(&c.Artifacts).doc("Globs of the files and folders to keep from a job, whatever its outcome."),
		"expect":     count(&c.Expect).doc("The fewest results that make the output whole."),
		"format":     text(&c.Format).doc("The output's format. The default is to detect it."),
		"columns":    columns(&c.Columns).doc("What a table's columns hold, by header."),
		"pattern":    patterns(&c.Pattern).doc("Regular expressions whose named groups read a result from each printed line that they match."),
		"section":    text(&c.Section).doc("Regular expression for the headings that name the lines below them."),
		"repeats":    boolean(&c.Repeats).doc("Whether the patterns' lines of one name are samples of one result."),
		"clock_mhz":  positive(&c.ClockMHz).doc("Clock rate that turns cycles into a time."),
		"unit":       text(&c.Unit).doc("The unit of values that state none."),
		"better":     direction(&c.Better).doc("The direction of figures whose row and unit give none."),
		"decimal":    oneOf(&c.Decimal, []string{"point", "comma"}).doc("The decimal mark, for numbers such as 1,234 that read both ways."),
		"name_parts": text(&c.NameParts).doc("Regular expression whose named groups pick values out of each result's name."),
		"rename":     name(&c.Rename).doc("The results' names. The default is $benchmark/$result."),
		"flops":      text(&c.FLOPs).doc("Formula for the arithmetic of one iteration, over the matrix, name_parts and the patterns' groups."),
		"bytes":      text(&c.Bytes).doc("Formula for the bytes that one iteration moves."),
		"variant":    name(&t.Variant).doc("The variant that results are filed under. $NAME is a value of the matrix."),
		"dtype":      name(&t.DType).doc("The dtype that results are filed under. $NAME is a value of the matrix."),
		"backend":    oneOf(&t.Backends[0], kernels.Names()).doc("The device that it uses. The default is cpu."),
	})
}

func readCommand(node *yaml.Node) (*commandBenchmark, error) {
	b := newCommandBenchmark(node)
	switch err := b.keys().read(node, "a benchmark with a command"); {
	case err != nil:
		return nil, err
	case b.template.Name == "":
		return nil, errorAt(node, `the benchmark needs a "name"`)
	}
	return b, cmp.Or(b.resolveLabels(), b.requireDistinctNames(), b.requireDistinctAssets(), b.checkSecrets(), b.requireDistinctDefines())
}

// requireDistinctNames keeps a rename from filing several jobs of a matrix in one series.
func (b *commandBenchmark) requireDistinctNames() error {
	used := map[string]bool{"benchmark": b.command.Rename == ""}
	for _, name := range job.VariablesIn(b.command.Rename, b.template.Variant, b.template.DType) {
		used[name] = true
	}
	for _, a := range b.matrix {
		if len(a.values) > 1 && !used[a.name] && !used["benchmark"] {
			return errorAt(b.node, "rename must use $%s or $benchmark, or the matrix's jobs would share their names", a.name)
		}
	}
	return nil
}

// requireDistinctDefines refuses a variable that would have two values.
func (b *commandBenchmark) requireDistinctDefines() error {
	c := &b.command
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(c.Defines)), b.template.Space.Names()) {
		_, inEnv := c.Env[name]
		if inEnv || slices.Contains(c.Secrets, name) || slices.ContainsFunc(b.matrix, func(a axis) bool { return a.name == name }) ||
			slices.ContainsFunc(c.Assets, func(a job.Asset) bool { return a.Variable == name }) {
			return errorAt(b.node, "%s is a define, so it cannot be in env, matrix, secrets or assets too", name)
		}
	}
	return nil
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// variables lists a mapping whose keys become environment variables.
func variables(f field) ([]field, error) {
	fields, err := fieldsOf(f.value, f.key.Value)
	for _, variable := range fields {
		if !variableName.MatchString(variable.key.Value) {
			return nil, errorAt(variable.key, "%q cannot name a variable: use letters, digits and underscores", variable.key.Value)
		}
	}
	return fields, err
}

func environment(target *map[string]string) reader {
	return newReader(variablesOf(scalarSchema()), func(f field) error {
		fields, err := variables(f)
		*target = map[string]string{}
		for _, variable := range fields {
			var value string
			if variable.value.Value != "" || variable.value.Tag != "!!str" {
				err = cmp.Or(err, text(&value).read(variable))
			}
			(*target)[variable.key.Value] = value
		}
		return err
	})
}

func matrix(target *[]axis) reader {
	return newReader(variablesOf(listOf(new([]string), name).schema), func(f field) error {
		fields, err := variables(f)
		for _, parameter := range fields {
			a := axis{name: parameter.key.Value}
			err = cmp.Or(err, listOf(&a.values, name).read(parameter))
			*target = append(*target, a)
		}
		return err
	})
}

func globs(target *[]string) reader {
	return listOf(target, func(glob *string) reader {
		return text(glob).then(func(f field) error {
			if _, err := filepath.Match(*glob, ""); err != nil || !filepath.IsLocal(*glob) || strings.Contains(*glob, "**") {
				return errorAt(f.value, "%q must be a glob within the project, in which * stands for part of one name", *glob)
			}
			return nil
		})
	})
}

// expand calls add for each job, named NAME/KEY=VALUE/… after the axes that are not its variant or dtype.
func (b *commandBenchmark) expand(add func(Template) error) error {
	chosen := map[string]string{}
	var choose func(jobName string, axes []axis) error
	choose = func(jobName string, axes []axis) error {
		if len(axes) == 0 {
			return b.addJob(jobName, maps.Clone(chosen), add)
		}
		for _, value := range axes[0].values {
			chosen[axes[0].name] = value
			longer := jobName + "/" + axes[0].name + "=" + value
			if b.isLabel(axes[0].name) {
				longer = jobName
			}
			if err := choose(longer, axes[1:]); err != nil {
				return err
			}
		}
		return nil
	}
	return choose(b.template.Name, b.matrix)
}

func (b *commandBenchmark) addJob(jobName string, matrix map[string]string, add func(Template) error) error {
	t, cmd := b.template, b.command
	cmd.Matrix = matrix
	t.Name, t.Command, t.Backends = jobName, &cmd, slices.Clone(t.Backends)
	b.applyMatrix(&t, matrix)
	if encoded, _ := json.Marshal(cmd); len(encoded) > maxCommandBytes {
		return errorAt(b.node, "%s is longer than the limit of %d KiB; move its commands into a script", b.template.Name, maxCommandBytes>>10)
	}
	err := cmp.Or(command.Validate(&cmd), t.Space.check(t.Spec))
	if err == nil {
		err = add(t)
	}
	if err != nil {
		return errorAt(b.node, "%s: %w", jobName, err)
	}
	return nil
}
