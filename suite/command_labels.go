package suite

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/command"
)

// A command's labels are its variant and dtype. The suite, its matrix or each row may give them.

func (b *commandBenchmark) resolveLabels() error {
	t, c := &b.template, &b.command
	for _, label := range [][2]string{{"variant", t.Variant}, {"dtype", t.DType}} {
		for _, name := range job.VariablesIn(label[1]) {
			if !slices.ContainsFunc(b.matrix, func(a axis) bool { return a.name == name }) {
				return errorAt(b.node, "%s uses $%s, which is not in the matrix; a pattern's own %[1]s can use its groups", label[0], name)
			}
		}
	}
	c.MatrixVariant, c.MatrixDType = job.VariablesIn(t.Variant) != nil, job.VariablesIn(t.DType) != nil
	t.anyVariant, t.anyDType = command.RowsMayGive(c, t.Variant != "", t.DType != "")
	t.Variant, t.DType = cmp.Or(t.Variant, DefaultCommandVariant), cmp.Or(t.DType, DefaultCommandDType)
	return nil
}

// isLabel reports whether an axis is in the variant or dtype. It is then in neither the name nor the parameters,
// since the variants of a case are those series that share both.
func (b *commandBenchmark) isLabel(axisName string) bool {
	return slices.Contains(job.VariablesIn(b.template.Variant, b.template.DType), axisName)
}

func (b *commandBenchmark) applyMatrix(t *Template, matrix map[string]string) {
	value := func(name string) string { return matrix[name] }
	t.Variant, t.DType = os.Expand(t.Variant, value), os.Expand(t.DType, value)
	params := maps.Clone(matrix)
	maps.DeleteFunc(params, func(name, _ string) bool { return b.isLabel(name) })
	// Maps of strings always encode.
	t.Params, _ = json.Marshal(params)
}

// narrowRows has each command whose rows may bring their own labels keep only those that the filter asks for.
func narrowRows(jobs []Template, filter Filter) []Template {
	if len(filter.Variants)+len(filter.DTypes) == 0 {
		return jobs
	}
	jobs = slices.Clone(jobs)
	for i, t := range jobs {
		if t.Command == nil {
			continue
		}
		c := *t.Command
		if t.anyVariant {
			c.OnlyVariants = filter.Variants
		}
		if t.anyDType {
			c.OnlyDTypes = filter.DTypes
		}
		jobs[i].Command = &c
	}
	return jobs
}
