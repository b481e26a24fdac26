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

func readCommand(node *yaml.Node) (*commandBenchmark, error) {
	b := &commandBenchmark{node: node}
	t, c := &b.template, &b.command
	t.Op, t.Definition, t.Timer, t.Budget = job.CommandOp, job.CommandDefinition, job.TimerHarness, job.DefaultBudget()
	t.Backends = []string{backend.CPU}
	readers := t.sharedReaders()
	maps.Copy(readers, map[string]reader{
		"command":    text(&c.Run),
		"check":      text(&c.Check),
		"env":        environment(&c.Env),
		"secrets":    listOf(&c.Secrets, secretName),
		"assets":     assets(&c.Assets),
		"matrix":     b.readMatrix,
		"results":    globs(&c.Results),
		"expect":     count(&c.Expect),
		"format":     text(&c.Format),
		"columns":    columns(&c.Columns),
		"pattern":    patterns(&c.Pattern),
		"section":    text(&c.Section),
		"repeats":    scalar(&c.Repeats, "true or false"),
		"clock_mhz":  positive(&c.ClockMHz),
		"unit":       text(&c.Unit),
		"better":     text(&c.Better),
		"decimal":    text(&c.Decimal),
		"name_parts": text(&c.NameParts),
		"rename":     name(&c.Rename),
		"flops":      text(&c.FLOPs),
		"bytes":      text(&c.Bytes),
		"variant":    name(&t.Variant),
		"dtype":      name(&t.DType),
		"backend":    oneOf(&t.Backends[0], kernels.Names()),
	})
	switch err := readMapping(node, "a benchmark with a command", readers); {
	case err != nil:
		return nil, err
	case t.Name == "":
		return nil, errorAt(node, `the benchmark needs a "name"`)
	}
	return b, cmp.Or(b.settleLabels(), b.requireDistinctNames(), b.requireDistinctAssets(), b.checkSecrets())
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
	return func(f field) error {
		fields, err := variables(f)
		*target = map[string]string{}
		for _, variable := range fields {
			var value string
			if variable.value.Value != "" || variable.value.Tag != "!!str" {
				err = cmp.Or(err, text(&value)(variable))
			}
			(*target)[variable.key.Value] = value
		}
		return err
	}
}

func (b *commandBenchmark) readMatrix(f field) error {
	fields, err := variables(f)
	for _, parameter := range fields {
		a := axis{name: parameter.key.Value}
		err = cmp.Or(err, listOf(&a.values, name)(parameter))
		b.matrix = append(b.matrix, a)
	}
	return err
}

func globs(target *[]string) reader {
	return listOf(target, func(glob *string) reader {
		return func(f field) error {
			if err := text(glob)(f); err != nil {
				return err
			}
			if _, err := filepath.Match(*glob, ""); err != nil || !filepath.IsLocal(*glob) || strings.Contains(*glob, "**") {
				return errorAt(f.value, "%q must be a glob within the project, in which * stands for part of one name", *glob)
			}
			return nil
		}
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
	err := command.Validate(&cmd)
	if err == nil {
		err = add(t)
	}
	if err != nil {
		return errorAt(b.node, "%s: %w", jobName, err)
	}
	return nil
}
