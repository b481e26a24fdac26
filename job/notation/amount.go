package notation

import (
	"maps"
	"slices"
	"strings"
)

// amount is one side of a unit's fraction: times/over of the thing called name.
type amount struct {
	name        string
	times, over float64
}

const (
	second    = "s"
	octet     = "B"
	bit       = "bit"
	flop      = "FLOP"
	operation = "op"
	cycle     = "cycles"
	joule     = "J"
	watt      = "W"
	iteration = "iteration"
)

func bySpelling[T any](table map[string]T) map[string]T {
	all := map[string]T{}
	for spellings, value := range table {
		for spelling := range strings.FieldsSeq(spellings) {
			all[spelling] = value
		}
	}
	return all
}

// wholeAmounts take no prefix.
var wholeAmounts = bySpelling(map[string]amount{
	"ps picosecond picoseconds":                    {second, 1, 1e12},
	"ns nsec nsecond nanos nanosecond nanoseconds": {second, 1, 1e9},
	// The micro sign, mu, and the micro sign after Windows has misread UTF-8 in either of its code pages.
	"us µs μs âµs ┬╡s usec µsec μsec usecs usecond useconds micros microsecond microseconds": {second, 1, 1e6},
	"ms msec msecs msecond mseconds millis millisecond milliseconds":                         {second, 1, 1e3},
	"s sec secs second seconds": {second, 1, 1},
	"min mins minute minutes":   {second, 60, 1},
	"h hour hours":              {second, 3600, 1},

	"pj": {joule, 1, 1e12}, "nj": {joule, 1, 1e9}, "uj µj μj": {joule, 1, 1e6}, "mj millijoules": {joule, 1, 1e3},
	"j joule joules": {joule, 1, 1}, "kj": {joule, 1e3, 1}, "wh": {joule, 3600, 1}, "kwh": {joule, 3.6e6, 1},
	"mw": {watt, 1, 1e3}, "w watt watts": {watt, 1, 1}, "kw": {watt, 1e3, 1},
	"% percent pct":                      {"%", 1, 1},
	"t":                                  {"token", 1, 1},
	"it call calls run runs launch step": {iteration, 1, 1},
})

var nouns = bySpelling(map[string]string{
	"b byte bytes": octet, "bit bits": bit, "flop flops": flop, "op ops": operation, "cycle cycles cyc clk clocks": cycle,
	"iter iters iteration iterations": iteration, "hz": "Hz", "tok toks token tokens": "token",
	"elem elems element elements": "element", "item items": "item", "sample samples": "sample", "img image images": "image",
	"frame frames": "frame", "req reqs request requests": "request", "query queries": "query", "row rows": "row",
})

var prefixes = map[string]float64{
	"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "p": 1e15,
	"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
	"kilo": 1e3, "mega": 1e6, "giga": 1e9, "tera": 1e12, "kibi": 1 << 10, "mebi": 1 << 20, "gibi": 1 << 30,
}

// unknownMark starts the name of an amount that is in no table.
const unknownMark = "?"

func (a amount) known() bool { return !strings.Contains(a.name, unknownMark) }

func parseAmount(text string) amount {
	lower := strings.ToLower(text)
	if a, found := wholeAmounts[lower]; found {
		return a
	}
	for cut := range min(len("kilo")+1, len(lower)) {
		if scale, name := prefixes[lower[:cut]], nouns[strings.TrimSpace(lower[cut:])]; scale != 0 && name != "" {
			// Mb is bits, and mb is a lazy MB.
			if lower[cut:] == "b" && strings.HasSuffix(text, "b") && text != lower {
				name = bit
			}
			return amount{name, scale, 1}
		}
	}
	return amount{unknownMark + lower, 1, 1}
}

// IsKnown reports whether every word of a unit is in the tables, even if it has no direction, as GFLOP and % have none.
func IsKnown(unit string) bool { return ParseUnit(unit).base.known() }

var likelyUnits = slices.Concat(
	strings.Fields("ms us ns TFLOPS GFLOPS TFLOP/s GFLOP/s GB/s MB/s GiB/s MiB/s tokens/s cycles bytes"),
	slices.DeleteFunc(slices.Sorted(maps.Keys(wholeAmounts)), func(s string) bool { return len(s) < 4 || wholeAmounts[s].name != second }))

// Resembles returns the known unit that is one typing mistake away from an unknown one, or "".
func Resembles(unit string) string {
	if len(unit) < 3 || IsKnown(unit) {
		return ""
	}
	for _, known := range likelyUnits {
		if oneSlip(strings.ToLower(unit), strings.ToLower(known)) {
			return known
		}
	}
	return ""
}

// oneSlip reports whether a and b differ by one letter more, one wrong, or two swapped.
func oneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
