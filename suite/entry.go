package suite

import (
	"math"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// entry is one item of a suite's benchmarks.
type entry interface {
	expand(add func(Template) error) error
}

// readEntry takes an item for an operation only if it has "op", so that a misspelt "command" is named as such.
func readEntry(node *yaml.Node, own operations) (entry, error) {
	fields, err := fieldsOf(node, "a benchmark")
	has := func(keys ...string) bool {
		return slices.ContainsFunc(fields, func(f field) bool { return slices.Contains(keys, f.key.Value) })
	}
	switch {
	case err != nil:
		return nil, err
	case has("op") && has("command"):
		return nil, errorAt(node, `a benchmark has either "op" or "command", not both`)
	case has("op", "params", "cases", "variants", "kernels") && !has("command"):
		return readBenchmark(node, own)
	}
	b, err := readCommand(node)
	if err == nil && b.command.Run == "" {
		return nil, errorAt(node, `the benchmark needs a "command", or a built-in "op"`)
	}
	return b, err
}

func entrySchema() schema {
	ofOperation := new(benchmark).keys(op.Names())
	// The suite's own operations may have any name.
	name := ofOperation["op"].schema
	name["type"], name["examples"] = "string", name["enum"]
	delete(name, "enum")
	return anyOf(ofOperation.schema(), newCommandBenchmark(nil).keys().schema())
}

// sharedKeys are those that both kinds of entry have.
func (t *Template) sharedKeys() keys {
	return keys{
		"timeout":    timeout(&t.Budget.Timeout).doc("The time-out of one job."),
		"build":      ownBuild(&t.Workspace).doc("Shell command that builds for this benchmark, in place of the suite's."),
		"requires":   selector(&t.Requires).doc("Selector of the labels that a machine needs, such as os=darwin."),
		"thresholds": thresholds(&t.Thresholds).doc("Limits on figures, with or without a unit, such as max_seconds or min_tflops."),
	}
}

func ownBuild(target **job.Workspace) reader {
	w := new(job.Workspace)
	return text(&w.Build).then(func(f field) error {
		if len(w.Build) > maxCommandBytes/2 {
			return errorAt(f.value, "build is longer than the limit of %d KiB; move it into a script", maxCommandBytes>>11)
		}
		*target = w
		return nil
	})
}

// maxTimeout bounds how long one job can hold a machine.
const maxTimeout = 24 * time.Hour

func timeout(target *job.Seconds) reader {
	return newReader(textMatching(`^([0-9.]+(ns|us|µs|ms|s|m|h))+$`), func(f field) error {
		limit, err := time.ParseDuration(f.value.Value)
		if err != nil || limit <= 0 || limit > maxTimeout {
			return errorAt(f.key, "%s must be a duration such as 30s or 10m, at most 24h, not %q", f.key.Value, f.value.Value)
		}
		*target = job.Seconds(limit.Seconds())
		return nil
	})
}

func selector(target *labels.Selector) reader {
	return newReader(scalarSchema(), func(f field) (err error) {
		var written string
		if scalar(&written, "").read(f) != nil {
			return errorAt(f.key, "requires must be a selector such as os=darwin,gpu-cores")
		}
		if *target, err = labels.ParseSelector(written); err != nil {
			return errorAt(f.key, "%w", err)
		}
		return nil
	})
}

func thresholds(target *job.Thresholds) reader {
	return newReader(mapOf(scalarSchema()).with("propertyNames", schema{"pattern": "^(max|min)_."}), func(f field) error {
		fields, err := fieldsOf(f.value, "thresholds")
		*target = job.Thresholds{}
		for _, f := range fields {
			figure, _ := job.ThresholdKey(f.key.Value)
			limit, err := job.ParseLimit(f.value.Value)
			switch {
			case figure == "":
				return errorAt(f.key, "%q is no threshold: write max_ or min_ and a figure, as in max_seconds, max_cycles, min_tflops or min_gbps", f.key.Value)
			case err != nil:
				return errorAt(f.key, "%s: %w", f.key.Value, err)
			case limit.Value <= 0 && slices.Contains([]string{job.FigureSeconds, job.FigureCycles, job.FigureTFLOPs, job.FigureGBps}, figure):
				return errorAt(f.key, "%s must be a number above 0, not %q", f.key.Value, f.value.Value)
			}
			(*target)[f.key.Value] = limit
		}
		return err
	})
}

func positive(target *float64) reader {
	return newReader(schema{"type": "number", "exclusiveMinimum": 0}, func(f field) error {
		if f.value.Decode(target) != nil || !(*target > 0) || math.IsInf(*target, 0) {
			return errorAt(f.key, "%s must be a number above 0, not %q", f.key.Value, f.value.Value)
		}
		return nil
	})
}

func count(target *int) reader {
	return newReader(schema{"type": "integer", "minimum": 1}, func(f field) error {
		// The YAML library would cut 1.5 down to 1, and read 0128 as a float and 010 as 8.
		if f.value.Tag != "!!int" || strings.HasPrefix(f.value.Value, "0") || f.value.Decode(target) != nil || *target < 1 {
			return errorAt(f.key, "%s must be a whole number of at least 1, not %q", f.key.Value, f.value.Value)
		}
		return nil
	})
}
