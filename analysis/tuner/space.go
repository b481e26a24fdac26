package tuner

import (
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/analysis/search"
	"github.com/kernelfarm/kernelfarm/internal/formula"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// searchSpace gives the search a job's space. Its values are literals' JSON text, so they keep their types.
func searchSpace(spec job.Spec, space suite.Space) (s *search.Space, err error) {
	if space.Configurations != nil {
		s, err = listed(spec, space)
	} else {
		s, err = combined(spec, space)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", spec.Name, spec.Variant, err)
	}
	return s, nil
}

func listed(spec job.Spec, space suite.Space) (*search.Space, error) {
	var configs []search.Config
	names := space.Names()
	for _, configuration := range space.Configurations {
		allowed, err := space.Allows(spec, configuration)
		if err != nil {
			return nil, err
		}
		if allowed {
			configs = append(configs, configOf(only(names, spec.Defaults().With(configuration))))
		}
	}
	return search.ListSpace(configs)
}

func combined(spec job.Spec, space suite.Space) (*search.Space, error) {
	parameters := make([]search.Parameter, len(space.Parameters))
	for i, p := range space.Parameters {
		parameters[i].Name = p.Name
		for _, value := range p.Values {
			parameters[i].Values = append(parameters[i].Values, string(value))
		}
	}
	if space.Where == "" {
		return search.NewSpace(parameters, search.Where{})
	}
	where, err := conditionOf(spec, space)
	if err != nil {
		return nil, err
	}
	return search.NewSpace(parameters, where)
}

func conditionOf(spec job.Spec, space suite.Space) (search.Where, error) {
	f, err := formula.Parse(space.Where)
	if err != nil {
		return search.Where{}, err
	}
	fixed, err := space.Values(spec, nil)
	condition := f.Condition()
	for name, value := range fixed {
		condition.Chooser(name, value)(0)
	}
	var read []int
	choosers := make([]func(int), len(space.Parameters))
	for i, p := range space.Parameters {
		if slices.Contains(f.Names, p.Name) {
			values := make([]any, len(p.Values))
			for j, value := range p.Values {
				values[j] = value.Value()
			}
			read, choosers[i] = append(read, i), condition.Chooser(p.Name, values...)
		}
	}
	holds := func(choice []int) bool {
		for _, i := range read {
			choosers[i](choice[i])
		}
		return condition.Holds()
	}
	// Reads is never nil, which would stand for all.
	return search.Where{Holds: holds, Reads: append([]string{}, f.Names...)}, err
}

// only keeps the defines with these names.
func only(names []string, defines job.Defines) job.Defines {
	kept := job.Defines{}
	for _, name := range names {
		if value, given := defines[name]; given {
			kept[name] = value
		}
	}
	return kept
}

func configOf(defines job.Defines) search.Config {
	config := search.Config{}
	for name, value := range defines {
		config[name] = string(value)
	}
	return config
}

func definesOf(config search.Config) job.Defines {
	defines := job.Defines{}
	for name, value := range config {
		defines[name] = job.Literal(value)
	}
	return defines
}

// keyOf tells configurations apart.
func keyOf(defines job.Defines) string { return fmt.Sprint(configOf(defines)) }
