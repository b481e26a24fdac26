package suite

import (
	"cmp"

	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/job"
)

// Space is the defines that "kfarm tune" may try: the combinations of Parameters, or else Configurations, for which Where holds.
type Space struct {
	Parameters     []Parameter
	Configurations []job.Defines
	Where          string
}

// Parameter is a define with the values that it may take.
type Parameter struct {
	Name   string
	Values []job.Literal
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
		return listOf(&s.Configurations, literals).read(f)
	}
	fields, err := variables(f)
	for _, f := range fields {
		p := Parameter{Name: f.key.Value}
		err = cmp.Or(err, listOf(&p.Values, literal).read(f))
		s.Parameters = append(s.Parameters, p)
	}
	return err
}
