package kernels

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/formula"
	"github.com/kernelfarm/kernelfarm/job"
)

// Tunable is a space of sizes for one built-in kernel, which can be searched without a device.
type Tunable struct {
	Op      string `yaml:"op"`
	Variant string `yaml:"variant"`
	// Each of these, if given, narrows the jobs that the space is for. Chip is a
	// regular expression for the device's name, and When a formula over the case's parameters.
	DTypes []string `yaml:"dtypes"`
	Chip   string   `yaml:"chip"`
	When   string   `yaml:"when"`
	// Sizes has the values of each define. Where is a formula over them and the case's parameters.
	Sizes map[string][]int `yaml:"sizes"`
	Where string           `yaml:"where"`
}

// ReadSizes checks a job's defines against the sizes of the built-in kernels. An error calls the back end by title.
func (d Description) ReadSizes(title string, defines job.Defines) (map[string]int, error) {
	allowed := map[string][]int{}
	for _, space := range d.Tunable {
		for name, values := range space.Sizes {
			allowed[name] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(allowed[name], values))))
		}
	}
	given := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(defines)) {
		if allowed[name] == nil {
			return nil, fmt.Errorf("no built-in %s kernel has the size %s (known: %s)", title, name, strings.Join(slices.Sorted(maps.Keys(allowed)), ", "))
		}
		value, whole := defines[name].Value().(int)
		if !whole || !slices.Contains(allowed[name], value) {
			return nil, fmt.Errorf("%s must be one of %v, not %s", name, allowed[name], defines[name])
		}
		given[name] = value
	}
	return given, nil
}

// TunableFor returns the first space that suits a job on a chip, or nil if its kernel has no sizes.
func (d Description) TunableFor(op, variant, dtype, chip string, params formula.Values) (*Tunable, error) {
	for _, t := range d.Tunable {
		if t.Op != op || t.Variant != variant || t.DTypes != nil && !slices.Contains(t.DTypes, dtype) {
			continue
		}
		suits, err := regexp.MatchString(t.Chip, chip)
		if suits && t.When != "" {
			var when *formula.Formula
			if when, err = formula.Parse(t.When); err == nil {
				suits, err = when.Holds(params)
			}
		}
		if err != nil {
			return nil, err
		}
		if suits {
			return &t, nil
		}
	}
	return nil, nil
}
