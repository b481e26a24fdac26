package suite

import (
	"cmp"

	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/job"
)

// patterns reads one pattern or a list. Each is a regular expression, or a mapping with one as "match".
func patterns(target *job.Patterns) reader {
	return listOf((*[]job.Pattern)(target), func(pattern *job.Pattern) reader {
		return func(f field) error { return readPattern(pattern, f) }
	})
}

func readPattern(p *job.Pattern, f field) error {
	if f.value.Kind != yaml.MappingNode {
		return text(&p.Match)(f)
	}
	err := readMapping(f.value, "a pattern", map[string]reader{
		"match":    text(&p.Match),
		"name":     name(&p.Name),
		"variant":  name(&p.Variant),
		"dtype":    name(&p.DType),
		"unit":     text(&p.Unit),
		"better":   text(&p.Better),
		"status":   text(&p.Status),
		"repeats":  scalar(&p.Repeats, "true or false"),
		"optional": scalar(&p.Optional, "true or false"),
	})
	if err == nil && p.Match == "" {
		return errorAt(f.value, `the pattern needs a "match"`)
	}
	return err
}

func columns(target *map[string]string) reader {
	return func(f field) error {
		fields, err := fieldsOf(f.value, f.key.Value)
		*target = map[string]string{}
		for _, column := range fields {
			var holds string
			err = cmp.Or(err, text(&holds)(column))
			(*target)[column.key.Value] = holds
		}
		return err
	}
}
