// Package notation reads numbers, units and dates as programs and people write them.
package notation

import "strings"

// Kind is what a unit measures.
type Kind int

// Times and rates of bytes and operations are converted. Every other unit stays as it is written.
const (
	Other Kind = iota
	Time
	ByteRate
	FLOPRate
	// Rate is anything else a second.
	Rate
	// Cost is anything else an iteration.
	Cost
)

// Unit converts values to the unit called Name.
type Unit struct {
	Kind Kind
	Name string
	// One of these is 1. Dividing by 1e9 rounds once, where multiplying by 1e-9 rounds twice.
	times, over float64
}

// Convert gives value in u.Name.
func (u Unit) Convert(value float64) float64 { return value * u.times / u.over }

// The units that harnesses leave unsaid.
var (
	Seconds     = Unit{Time, "s", 1, 1}
	Nanoseconds = Unit{Time, "s", 1, 1e9}
)

var timeUnits = func() map[string]Unit {
	units := map[string]Unit{}
	for spellings, unit := range map[string]Unit{
		"ps picosecond picoseconds":            {Time, "s", 1, 1e12},
		"ns nsec nanos nanosecond nanoseconds": Nanoseconds,
		// The micro sign, mu, and the micro sign after Windows has misread UTF-8 in either of its code pages.
		"us µs μs âµs ┬╡s usec µsec micros microsecond microseconds": {Time, "s", 1, 1e6},
		"ms msec millis millisecond milliseconds":                    {Time, "s", 1, 1e3},
		"s sec secs second seconds":                                  Seconds,
		"min mins minute minutes":                                    {Time, "s", 60, 1},
		"h hour hours":                                               {Time, "s", 3600, 1},
	} {
		for spelling := range strings.FieldsSeq(spellings) {
			units[spelling] = unit
		}
	}
	return units
}()

var prefixes = map[string]float64{
	"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "p": 1e15,
	"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
	"kilo": 1e3, "mega": 1e6, "giga": 1e9, "tera": 1e12,
}

// ParseUnit never fails: a unit that it does not know is of kind Other.
func ParseUnit(text string) Unit {
	text = strings.TrimSpace(text)
	lower := strings.ToLower(text)
	amount, per, divided := strings.Cut(lower, "/")
	amount, per = strings.TrimSpace(amount), strings.TrimSpace(per)
	perIteration := per == "op" || per == "iter" || per == "iteration" || per == "it" || per == "call" || per == "run"
	perSecond := timeUnits[per] == Seconds
	if unit, ok := timeUnits[amount]; ok && (!divided || perIteration) {
		return unit
	}
	if scale, ok := prefixed(amount, "flops", "flop"); ok && (perSecond || !divided && strings.HasSuffix(amount, "s")) {
		return Unit{FLOPRate, "FLOP/s", scale, 1}
	}
	// Mb/s is bits.
	if scale, ok := prefixed(amount, "bytes", "byte", "b"); ok && perSecond && !strings.Contains(text, "b/") {
		return Unit{ByteRate, "B/s", scale, 1}
	}
	if scale, ok := prefixed(lower, "bps"); ok && strings.HasSuffix(text, "Bps") {
		return Unit{ByteRate, "B/s", scale, 1}
	}
	kind := Other
	switch {
	case perSecond:
		kind = Rate
	case perIteration, timeUnits[amount].Kind == Time:
		kind = Cost
	}
	return Unit{kind, text, 1, 1}
}

func prefixed(text string, bases ...string) (scale float64, ok bool) {
	for _, base := range bases {
		if prefix, found := strings.CutSuffix(text, base); found {
			scale, ok = prefixes[prefix]
			return scale, ok
		}
	}
	return 0, false
}
