package notation

// Convert gives a value in another unit. It fails if the two do not measure the same thing.
func Convert(value float64, from, to string) (converted float64, ok bool) {
	if from == to {
		return value, true
	}
	source, target := ParseUnit(from), ParseUnit(to)
	return source.Convert(value) / target.Convert(1), source.Name == target.Name
}

// IsRate reports whether a unit is an amount over a time.
func IsRate(unit string) bool {
	kind := ParseUnit(unit).Kind
	return kind == Rate || kind == ByteRate || kind == FLOPRate
}
