// Package notation reads numbers, units and dates as programs and people write them: 1,234.5 or 1.234,5, µs or GFLOP/s,
// 2024-03-14 or 14/03/2024. It converts between units, and knows from a unit whether more is better. Text that could be read
// in two ways is an error, unless the rest of its file shows which way is meant.
package notation

import (
	"strings"
	"sync"
)

// Kind is what a unit measures.
type Kind int

// Times, cycles and rates of bytes and operations are converted. Every other unit stays as it is written.
const (
	Other Kind = iota
	Time
	ByteRate
	FLOPRate
	// Rate is anything else over a time.
	Rate
	// Cost is energy, anything an iteration, or a resource spent on each item, such as ms/token.
	Cost
	Cycles
	// Size is bytes.
	Size
	// Yield is anything a cycle, a joule or a watt.
	Yield
)

// IsRate reports whether k is an amount over a time.
func (k Kind) IsRate() bool { return k == Rate || k == ByteRate || k == FLOPRate }

// Unit converts values to the unit called Name.
type Unit struct {
	Kind Kind
	Name string
	// One of these is 1. Dividing by 1e9 rounds once, where multiplying by 1e-9 rounds twice.
	times, over float64
	// base is shared by the units that measure the same thing.
	base amount
}

// Convert gives value in u.Name.
func (u Unit) Convert(value float64) float64 { return value * u.times / u.over }

// Measures is the same for units that convert into each other, such as tokens/s and tokens/ms.
func (u Unit) Measures() string { return u.base.name }

// The units that harnesses leave unsaid.
var (
	Seconds     = ParseUnit("s")
	Nanoseconds = ParseUnit("ns")
)

// Every row of a file repeats a few units. The cache is bounded, since their text is the user's.
var parsedUnits = struct {
	sync.Mutex
	byText map[string]Unit
}{byText: map[string]Unit{}}

const maxParsedUnits, maxUnitBytes = 1000, 200

// ParseUnit never fails: a unit that it does not know is of kind Other.
func ParseUnit(text string) Unit {
	if len(text) > maxUnitBytes {
		return Unit{Other, text, 1, 1, amount{text, 1, 1}}
	}
	parsedUnits.Lock()
	defer parsedUnits.Unlock()
	unit, seen := parsedUnits.byText[text]
	if !seen {
		if len(parsedUnits.byText) == maxParsedUnits {
			clear(parsedUnits.byText)
		}
		text = strings.Clone(text)
		unit = parseUnit(strings.TrimSpace(text))
		parsedUnits.byText[text] = unit
	}
	return unit
}

func parseUnit(text string) Unit {
	top, bottom, divided := cutFraction(text)
	base, per := parseAmount(top), parseAmount(bottom)
	perIteration := divided && per.name == iteration || per.name == operation && per.times == 1
	kind := Other
	switch {
	case !divided, perIteration && (base.name == second || base.name == cycle):
		kind = map[string]Kind{second: Time, cycle: Cycles, octet: Size, joule: Cost}[base.name]
		divided = false
	case per.name == second && base.name == second:
	case per.name == second:
		kind = map[string]Kind{octet: ByteRate, flop: FLOPRate}[base.name]
		if kind == Other {
			kind = Rate
		}
	case perIteration, base.name == second, base.name == cycle, base.name == joule:
		kind = Cost
	case per.name == cycle, per.name == joule, per.name == watt:
		kind = Yield
	case base.name == octet:
		kind = Cost
	}
	if divided {
		base = amount{base.name + "/" + per.name, base.times * per.over, base.over * per.times}
	}
	if kind == Time || kind == Cycles || kind == ByteRate || kind == FLOPRate {
		return Unit{kind, base.name, base.times, base.over, base}
	}
	return Unit{kind, text, 1, 1, base}
}

var perWords = strings.NewReplacer(" per ", "/", "_per_", "/", " Per ", "/")

// cutFraction also divides the rates that are written as one word, such as GFLOPS, GBps and fps.
func cutFraction(text string) (top, bottom string, divided bool) {
	top, bottom, divided = strings.Cut(perWords.Replace(text), "/")
	if divided {
		return strings.TrimSpace(top), strings.TrimSpace(bottom), true
	}
	lower := strings.ToLower(text)
	if counted := oneWordRates[lower]; counted != "" {
		return counted, "s", true
	}
	if len(lower) != len(text) {
		return text, "", false
	}
	switch a := parseAmount(text); {
	case strings.HasSuffix(lower, "s") && (a.name == flop || a.name == operation && (a.times > 1 || text == "OPS")):
		return text, "s", true
	case strings.HasSuffix(lower, "bps"):
		top = text[:len(text)-len("ps")]
		if parseAmount(top).known() {
			return top, "s", true
		}
	}
	return text, "", false
}

var oneWordRates = map[string]string{"fps": "frames", "qps": "queries", "rps": "requests", "tps": "tokens", "iops": "IO"}
