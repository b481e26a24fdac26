package suite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/internal/formula"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// The limits on a space.
const (
	maxParameters     = 64
	maxValues         = 1000
	maxConfigurations = 20_000
)

// Space is the defines that "kfarm tune" may try: the combinations of Parameters, or else Configurations, for which Where holds.
type Space struct {
	Parameters     []Parameter   `json:"parameters,omitempty"`
	Configurations []job.Defines `json:"configurations,omitempty"`
	Where          string        `json:"where,omitempty"`
}

// Parameter is a define with the values that it may take.
type Parameter struct {
	Name   string        `json:"name"`
	Values []job.Literal `json:"values"`
}

func (s *Space) keys() keys {
	tune := anyOf(variablesOf(listOf(new([]job.Literal), literal).schema), arrayOf(literals(new(job.Defines)).schema))
	return keys{
		"tune":  newReader(tune, s.read).doc("What kfarm tune may try: the values of each define, or a list of whole configurations."),
		"where": text(&s.Where).doc("A condition on the defines and parameters that a configuration must meet to be tried."),
	}
}

func (s *Space) read(f field) error {
	if f.value.Kind == yaml.SequenceNode {
		if len(f.value.Content) > maxConfigurations {
			return errorAt(f.key, "tune lists more than the limit of %d configurations", maxConfigurations)
		}
		if err := listOf(&s.Configurations, literals).read(f); err != nil {
			return err
		}
	} else if err := s.readParameters(f); err != nil {
		return err
	}
	switch names := len(s.Names()); {
	case names == 0:
		return errorAt(f.key, "tune is empty")
	case names > maxParameters:
		return errorAt(f.key, "tune has more than the limit of %d defines", maxParameters)
	}
	return nil
}

func (s *Space) readParameters(f field) error {
	fields, err := variables(f)
	for _, f := range fields {
		p := Parameter{Name: f.key.Value}
		if err := listOf(&p.Values, literal).read(f); err != nil {
			return err
		}
		if len(p.Values) > maxValues {
			return errorAt(f.key, "%s has more than the limit of %d values", p.Name, maxValues)
		}
		for i, value := range p.Values {
			if slices.Contains(p.Values[:i], value) {
				return errorAt(f.key, "%s has the value %s twice", p.Name, value)
			}
		}
		s.Parameters = append(s.Parameters, p)
	}
	return err
}

// Names lists the defines that are tuned. There are none for a job that has no space.
func (s Space) Names() []string {
	names := map[string]bool{}
	for _, p := range s.Parameters {
		names[p.Name] = true
	}
	for _, configuration := range s.Configurations {
		for name := range configuration {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Given reports whether there is anything to tune.
func (s Space) Given() bool { return s.Parameters != nil || s.Configurations != nil }

// first is the first value of each define, whether or not Where holds for it.
func (s Space) first() job.Defines {
	if s.Configurations != nil {
		return s.Configurations[0]
	}
	first := job.Defines{}
	for _, p := range s.Parameters {
		first[p.Name] = p.Values[0]
	}
	return first
}

// check finds the mistakes in Where.
func (s Space) check(spec job.Spec) error {
	switch {
	case s.Where == "":
		return nil
	case !s.Given():
		return errors.New(`"where" narrows what "tune" lists, and there is no "tune"`)
	}
	_, err := s.Allows(spec, s.first())
	return err
}

// Values are those that Where can name, for a job with a configuration.
func (s Space) Values(spec job.Spec, configuration job.Defines) (formula.Values, error) {
	values := formula.Values{}
	if spec.Command != nil {
		for name, text := range spec.Command.Matrix {
			var literal job.Literal
			if values[name] = text; literal.UnmarshalJSON([]byte(text)) == nil {
				values[name] = literal.Value()
			}
		}
	} else if operation, err := op.Parse(spec); err == nil {
		values = op.Values(operation)
	} else {
		return nil, err
	}
	for name, value := range spec.Defaults().With(configuration) {
		// A define that is a formula has no value yet.
		if spec.Command != nil || !strings.HasPrefix(value.String(), "=") {
			values[name] = value.Value()
		}
	}
	return values, nil
}

// Allows reports whether Where holds for a job with a configuration.
func (s Space) Allows(spec job.Spec, configuration job.Defines) (holds bool, err error) {
	if s.Where == "" {
		return true, nil
	}
	where, parseErr := formula.Parse(s.Where)
	values, err := s.Values(spec, configuration)
	if err = cmp.Or(parseErr, err); err == nil {
		holds, err = where.Holds(values)
	}
	if err != nil {
		return false, fmt.Errorf("where: %w", err)
	}
	return holds, nil
}

// Misfit says why a configuration is not one of the space's. It is nil if it is.
func (s Space) Misfit(spec job.Spec, configuration job.Defines) error {
	names := s.Names()
	for _, name := range slices.Sorted(maps.Keys(configuration)) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%s is not tuned", name)
		}
	}
	all := spec.Defaults().With(configuration)
	for _, p := range s.Parameters {
		if value, given := all[p.Name]; !given {
			return fmt.Errorf("%s has no value", p.Name)
		} else if !slices.Contains(p.Values, value) {
			return fmt.Errorf("%s=%s is not among the values to tune", p.Name, value)
		}
	}
	isIt := func(listed job.Defines) bool { return maps.Equal(spec.Defaults().With(listed), all) }
	if s.Configurations != nil && !slices.ContainsFunc(s.Configurations, isIt) {
		return errors.New("it is not among the configurations to tune")
	}
	holds, err := s.Allows(spec, configuration)
	if err == nil && !holds {
		err = errors.New("where does not hold for it")
	}
	return err
}

// SpaceOn is what may be tuned of t on a chip. A built-in kernel's space comes from its back end.
func (t Template) SpaceOn(backend, chip string) (space Space, err error) {
	if t.Kind() != job.KindBuiltin {
		return t.Space, nil
	}
	values, err := space.Values(t.Spec, nil)
	if err != nil {
		return space, err
	}
	tunable, err := kernels.Describe(backend).TunableFor(t.Op, t.Variant, t.DType, chip, values)
	if tunable == nil {
		return space, err
	}
	space.Where = tunable.Where
	for _, name := range slices.Sorted(maps.Keys(tunable.Sizes)) {
		p := Parameter{Name: name}
		for _, size := range tunable.Sizes[name] {
			p.Values = append(p.Values, job.LiteralOf(size))
		}
		space.Parameters = append(space.Parameters, p)
	}
	return space, nil
}
