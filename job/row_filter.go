package job

import "slices"

// AsksForVariant reports whether the run's filter admits a command's rows of that variant. A kernel has no command, and no such filter.
func (c *Command) AsksForVariant(variant string) bool {
	return c == nil || len(c.OnlyVariants) == 0 || slices.Contains(c.OnlyVariants, variant)
}

// AsksForDType is AsksForVariant for a data type.
func (c *Command) AsksForDType(dtype string) bool {
	return c == nil || len(c.OnlyDTypes) == 0 || slices.Contains(c.OnlyDTypes, dtype)
}
