package external

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/formats"
	"github.com/kernelfarm/kernelfarm/internal/formula"
	"github.com/kernelfarm/kernelfarm/internal/job"
)

// PartOf converts a measurement. Its work is what makes the rates that the harness stated.
func PartOf(m *formats.Measurement) job.Part {
	part := job.Part{Name: m.Name, Variant: m.Variant, DType: m.DType, Status: m.Status, Reason: m.Reason, MaxError: m.MaxError}
	part.Stated = job.Rates{TFLOPs: m.TFLOPs(), GBps: m.GBps()}
	if m.Cycles != nil {
		part.Cycles = *m.Cycles
	}
	switch {
	case m.Seconds == nil:
	case *m.Seconds <= 0:
		part.Reason = "the harness gave a time of 0, as for code that was optimised away"
	default:
		part.Seconds = *m.Seconds
		// A sample of 0 is below the harness's resolution, and would make the rest look steadier than they are if dropped alone.
		if len(m.Samples) > 0 && slices.Min(m.Samples) > 0 {
			part.Samples = m.Samples
		}
		if m.FLOPsPerSecond != nil {
			part.Work.FLOPs = *m.FLOPsPerSecond * part.Seconds
		}
		if m.BytesPerSecond != nil {
			part.Work.Bytes = *m.BytesPerSecond * part.Seconds
		}
	}
	if len(m.Metrics) > 0 {
		part.Metrics, part.Units = map[string]float64{}, map[string]job.Unit{}
	}
	for _, metric := range m.Metrics {
		part.Metrics[metric.Name], part.Units[metric.Name] = metric.Value, job.Unit{Unit: metric.Unit, Better: job.Direction(metric.Better), Side: metric.Side}
	}
	return part
}

func optionsOf(c *job.Command) formats.Options {
	return formats.Options{Format: c.Format, Pattern: c.Pattern, Unit: c.Unit, Better: formats.Direction(c.Better), Decimal: c.Decimal}
}

// describer names a command's results and counts their work.
type describer struct {
	*job.Command
	jobName   string
	nameParts *regexp.Regexp
}

func newDescriber(jobName string, c *job.Command) (describer, error) {
	nameParts, err := regexp.Compile(c.NameParts)
	if err != nil {
		err = fmt.Errorf("name_parts: %w", err)
	}
	return describer{c, jobName, nameParts}, err
}

// Validate reports what would fail whatever the command printed.
func Validate(c *job.Command) error {
	d, err := newDescriber("", c)
	if err := cmp.Or(err, optionsOf(c).Validate()); err != nil {
		return err
	}
	values := d.valuesOf("", slices.Repeat([]string{"1"}, len(d.nameParts.SubexpNames())))
	_, err = d.rename(values)
	_, flopsErr := count("flops", c.FLOPs, values)
	_, bytesErr := count("bytes", c.Bytes, values)
	return cmp.Or(err, flopsErr, bytesErr)
}

func (d describer) valuesOf(resultName string, groups []string) map[string]string {
	values := map[string]string{"benchmark": d.jobName, "result": resultName}
	maps.Copy(values, d.Matrix)
	for i, name := range d.nameParts.SubexpNames() {
		if name != "" && groups != nil {
			values[name] = groups[i]
		}
	}
	return values
}

// describe leaves a result whose name lacks the parts as the harness gave it, under the job's name.
func (d describer) describe(part job.Part) (job.Part, error) {
	groups := d.nameParts.FindStringSubmatch(part.Name)
	if groups == nil {
		part.Name = d.jobName + "/" + part.Name
		return part, nil
	}
	values := d.valuesOf(part.Name, groups)
	name, err := d.rename(values)
	flops, flopsErr := count("flops", d.FLOPs, values)
	bytes, bytesErr := count("bytes", d.Bytes, values)
	if err := cmp.Or(err, flopsErr, bytesErr); err != nil {
		return part, fmt.Errorf("the result %s: %w", part.Name, err)
	}
	if flops < 0 || bytes < 0 || job.Finite(flops+bytes) == nil || name == "" {
		return part, fmt.Errorf("the result %s is given the name %q, %g FLOPs and %g bytes", part.Name, name, flops, bytes)
	}
	if flops > 0 {
		part.Stated.TFLOPs = nil
	}
	if bytes > 0 {
		part.Stated.GBps = nil
	}
	part.Name, part.Work.FLOPs, part.Work.Bytes = name, cmp.Or(flops, part.Work.FLOPs), cmp.Or(bytes, part.Work.Bytes)
	return part, nil
}

func (d describer) rename(values map[string]string) (name string, err error) {
	name = os.Expand(cmp.Or(d.Rename, "$benchmark/$result"), func(key string) string {
		value, known := values[key]
		if !known {
			err = fmt.Errorf("rename: %w", unknownName(key, values))
		}
		return value
	})
	return name, err
}

func count(what, text string, values map[string]string) (float64, error) {
	if text == "" {
		return 0, nil
	}
	amount, err := formula.Evaluate(text, func(name string) (float64, error) {
		value, known := values[name]
		if !known {
			return 0, unknownName(name, values)
		}
		number, err := strconv.ParseFloat(value, 64)
		if err != nil {
			return 0, fmt.Errorf("%s is %q, which is not a number", name, value)
		}
		return number, nil
	})
	if err != nil {
		return 0, fmt.Errorf("%s: %w", what, err)
	}
	return amount, nil
}

func unknownName(name string, values map[string]string) error {
	return fmt.Errorf("%q is neither in the matrix nor a group of name_parts (known: %s)", name, strings.Join(slices.Sorted(maps.Keys(values)), ", "))
}
