package kernels

import (
	"regexp"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/formula"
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
