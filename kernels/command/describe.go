package command

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/internal/formula"
	"github.com/kernelfarm/kernelfarm/job"
)

// describer names a command's results and counts their work.
type describer struct {
	*job.Command
	id        job.ID
	nameParts *regexp.Regexp
	// renameNeeds are the variables in that key.
	renameNeeds  []string
	flops, bytes amount
}

// amount is a formula that counts work.
type amount struct {
	key string
	*formula.Formula
}

func parseAmount(key, text string) (a amount, err error) {
	if a.Formula, err = formula.Parse(cmp.Or(text, "0")); err != nil {
		return a, fmt.Errorf("%s: %w", key, err)
	}
	a.key = key
	return a, nil
}

func newDescriber(id job.ID, c *job.Command) (describer, error) {
	nameParts, err := regexp.Compile(c.NameParts)
	if err != nil {
		err = fmt.Errorf("name_parts: %w", err)
	}
	flops, flopsErr := parseAmount("flops", c.FLOPs)
	bytes, bytesErr := parseAmount("bytes", c.Bytes)
	return describer{c, id, nameParts, job.VariablesIn(c.Rename), flops, bytes}, cmp.Or(err, flopsErr, bytesErr)
}

// namesIn leaves a malformed formula to Validate.
func namesIn(text string) []string {
	if f, err := formula.Parse(text); err == nil {
		return f.Names
	}
	return nil
}

// Validate reports what would fail whatever the command printed.
func Validate(c *job.Command) error {
	d, err := newDescriber(job.ID{}, c)
	options := optionsOf(c)
	if err := cmp.Or(err, options.Validate()); err != nil {
		return err
	}
	groups := map[string]string{}
	for _, name := range options.Groups() {
		groups[name] = "1"
	}
	values := d.valuesOf("", groups, slices.Repeat([]string{"1"}, len(d.nameParts.SubexpNames())))
	_, err = d.rename(values)
	_, flopsErr := d.flops.count(values)
	_, bytesErr := d.bytes.count(values)
	return cmp.Or(err, flopsErr, bytesErr)
}

func (d describer) valuesOf(resultName string, groups map[string]string, nameParts []string) map[string]string {
	values := map[string]string{}
	maps.Copy(values, groups)
	values["benchmark"], values["result"] = d.id.Name, resultName
	for name, value := range d.Matrix {
		// A row's own value comes first, as it does in a pattern's name.
		values[name] = cmp.Or(groups[name], value)
	}
	for i, name := range d.nameParts.SubexpNames() {
		if name != "" {
			values[name] = nameParts[i]
		}
	}
	return values
}

// describe applies rename and each formula to a row that has the groups which they need. Any other is named as the harness gave it, under the job's name.
func (d describer) describe(m *formats.Measurement) (job.Part, error) {
	part := PartOf(m, d.ClockMHz)
	nameParts := d.nameParts.FindStringSubmatch(part.Name)
	own := part.Name
	part.Name = d.id.Name + "/" + own
	if nameParts != nil && d.Rename+d.FLOPs+d.Bytes != "" {
		if err := d.apply(&part, d.valuesOf(own, m.Groups, nameParts)); err != nil {
			return part, fmt.Errorf("the result %s: %w", own, err)
		}
	}
	// The matrix's value is then all that tells this job from its siblings, so it stays, and the row's joins the name.
	if d.MatrixVariant && part.Variant != "" && part.Variant != d.id.Variant {
		part.Name, part.Variant = part.Name+"/"+part.Variant, ""
	}
	if d.MatrixDType && part.DType != "" && part.DType != d.id.DType {
		part.Name, part.DType = part.Name+"/"+part.DType, ""
	}
	return part, nil
}

func (d describer) apply(part *job.Part, values map[string]string) error {
	has := func(needs []string) bool {
		return !slices.ContainsFunc(needs, func(name string) bool { _, known := values[name]; return !known })
	}
	var flops, bytes float64
	var errs [3]error
	if has(d.renameNeeds) {
		part.Name, errs[0] = d.rename(values)
	}
	if has(d.flops.Names) {
		flops, errs[1] = d.flops.count(values)
	}
	if has(d.bytes.Names) {
		bytes, errs[2] = d.bytes.count(values)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	if flops < 0 || bytes < 0 || job.Finite(flops+bytes) == nil || part.Name == "" {
		return fmt.Errorf("it is given the name %q, %g FLOPs and %g bytes", part.Name, flops, bytes)
	}
	// Without a time a formula gives no rate, and must not take away the one that was printed.
	timed := part.Seconds > 0 || part.ClockMHz > 0
	if flops > 0 && timed {
		part.Stated.TFLOPs = nil
	}
	if bytes > 0 && timed {
		part.Stated.GBps = nil
	}
	part.Work.FLOPs, part.Work.Bytes = cmp.Or(flops, part.Work.FLOPs), cmp.Or(bytes, part.Work.Bytes)
	return nil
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

// count may give an infinity, which only a real row's values make a mistake.
func (a amount) count(values map[string]string) (float64, error) {
	numbers := formula.Values{}
	for _, name := range a.Names {
		value, known := values[name]
		if !known {
			return 0, fmt.Errorf("%s: %w", a.key, unknownName(name, values))
		}
		var err error
		if numbers[name], err = strconv.ParseFloat(value, 64); err != nil {
			return 0, fmt.Errorf("%s: %s is %q, which is not a number", a.key, name, value)
		}
	}
	result, err := a.Evaluate(numbers)
	x, ok := result.(float64)
	if !ok {
		return 0, fmt.Errorf("%s: %w", a.key, cmp.Or(err, fmt.Errorf("%s is not a number", a.Text)))
	}
	return x, nil
}

func unknownName(name string, values map[string]string) error {
	return fmt.Errorf("%q is neither in the matrix nor a group of name_parts or of a pattern (known: %s)", name, strings.Join(slices.Sorted(maps.Keys(values)), ", "))
}
