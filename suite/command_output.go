package suite

import (
	"cmp"

	"github.com/kernelfarm/kernelfarm/job"
)

// patterns reads one pattern or a list.
func patterns(target *job.Patterns) reader { return listOf((*[]job.Pattern)(target), pattern) }

// pattern reads a regular expression, or a mapping with one as "match".
func pattern(p *job.Pattern) reader {
	return shortOrLong(text(&p.Match), mapping("a pattern", keys{
		"match":    text(&p.Match).required().doc("The regular expression."),
		"name":     name(&p.Name).doc("The row's name. $GROUP stands for a group, or a value of the matrix."),
		"variant":  name(&p.Variant).doc("The row's variant, written the same way."),
		"dtype":    name(&p.DType).doc("The row's dtype, written the same way."),
		"unit":     text(&p.Unit).doc("In place of the benchmark's unit."),
		"better":   direction(&p.Better).doc("In place of the benchmark's direction."),
		"status":   text(&p.Status).doc("The status of every line that it matches, such as incorrect."),
		"repeats":  boolean(&p.Repeats).doc("Whether its lines of one name are samples of one result."),
		"optional": boolean(&p.Optional).doc("Whether it may match no line."),
	})).then(func(f field) error {
		if p.Match == "" {
			return errorAt(f.value, `the pattern needs a "match"`)
		}
		return nil
	})
}

func direction(target *string) reader {
	return oneOf(target, []string{string(job.Lower), string(job.Higher)})
}

func columns(target *map[string]string) reader {
	return newReader(mapOf(scalarSchema()), func(f field) error {
		fields, err := fieldsOf(f.value, f.key.Value)
		*target = map[string]string{}
		for _, column := range fields {
			var holds string
			err = cmp.Or(err, text(&holds).read(column))
			(*target)[column.key.Value] = holds
		}
		return err
	})
}
