package job

import "slices"

// AsksFor reports whether the run's --variant and --dtype admit a command's row.
func (c *Command) AsksFor(row ID) bool {
	return c.AsksForVariant(row.Variant) && c.AsksForDType(row.DType)
}

// AsksForVariant reports whether the run's filter admits a command's rows of that variant. A kernel has no command, and no such filter.
func (c *Command) AsksForVariant(variant string) bool {
	return c == nil || len(c.OnlyVariants) == 0 || slices.Contains(c.OnlyVariants, variant)
}

// AsksForDType is AsksForVariant for a data type.
func (c *Command) AsksForDType(dtype string) bool {
	return c == nil || len(c.OnlyDTypes) == 0 || slices.Contains(c.OnlyDTypes, dtype)
}
