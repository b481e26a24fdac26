package suite

import (
	"math"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/labels"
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

// sharedReaders read the keys that both kinds of entry have.
func (t *Template) sharedReaders() map[string]reader {
	return map[string]reader{
		"name":       name(&t.Name),
		"timeout":    timeout(&t.Budget.Timeout),
		"build":      t.readBuild,
		"requires":   t.readRequires,
		"thresholds": t.readThresholds,
	}
}

// readBuild gives a benchmark a build in place of the suite's.
func (t *Template) readBuild(f field) error {
	t.Workspace = new(job.Workspace)
	if err := text(&t.Workspace.Build)(f); err != nil || len(t.Workspace.Build) <= maxCommandBytes/2 {
		return err
	}
	return errorAt(f.value, "build is longer than the limit of %d KiB; move it into a script", maxCommandBytes>>11)
}

// maxTimeout bounds how long one job can hold a machine.
const maxTimeout = 24 * time.Hour

func timeout(target *job.Seconds) reader {
	return func(f field) error {
		limit, err := time.ParseDuration(f.value.Value)
		if err != nil || limit <= 0 || limit > maxTimeout {
			return errorAt(f.key, "%s must be a duration such as 30s or 10m, at most 24h, not %q", f.key.Value, f.value.Value)
		}
		*target = job.Seconds(limit.Seconds())
		return nil
	}
}

func (t *Template) readRequires(f field) (err error) {
	var selector string
	if scalar(&selector, "")(f) != nil {
		return errorAt(f.key, "requires must be a selector such as os=darwin,gpu-cores")
	}
	if t.Requires, err = labels.ParseSelector(selector); err != nil {
		return errorAt(f.key, "%w", err)
	}
	return nil
}

func (t *Template) readThresholds(f field) error {
	fields, err := fieldsOf(f.value, "thresholds")
	t.Thresholds = job.Thresholds{}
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
		t.Thresholds[f.key.Value] = limit
	}
	return err
}

func positive(target *float64) reader {
	return func(f field) error {
		if f.value.Decode(target) != nil || !(*target > 0) || math.IsInf(*target, 0) {
			return errorAt(f.key, "%s must be a number above 0, not %q", f.key.Value, f.value.Value)
		}
		return nil
	}
}

func count(target *int) reader {
	return func(f field) error {
		// The YAML library would cut 1.5 down to 1, and read 0128 as a float and 010 as 8.
		if f.value.Tag != "!!int" || strings.HasPrefix(f.value.Value, "0") || f.value.Decode(target) != nil || *target < 1 {
			return errorAt(f.key, "%s must be a whole number of at least 1, not %q", f.key.Value, f.value.Value)
		}
		return nil
	}
}
