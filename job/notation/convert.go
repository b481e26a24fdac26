package notation

import "strings"

// Convert gives a value in another unit. It fails if the two do not measure the same thing.
func Convert(value float64, from, to string) (converted float64, ok bool) {
	if from == to {
		return value, true
	}
	source, target := ParseUnit(from).base, ParseUnit(to).base
	return value * (source.times * target.over) / (source.over * target.times), source.name == target.name
}

// IsRate reports whether a unit is an amount over a time.
func IsRate(unit string) bool { return ParseUnit(unit).Kind.IsRate() }

// IsTimed reports whether a unit is a time, alone or for each item, as ms and ms/token are.
func IsTimed(unit string) bool {
	parsed := ParseUnit(unit)
	return parsed.Kind == Time || parsed.Kind == Cost && strings.HasPrefix(parsed.base.name, second+"/")
}
