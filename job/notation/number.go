package notation

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Numbers reads the numbers of one file. Most show their own decimal mark; for one such
// as 1,234 that reads both ways, it goes by the others.
type Numbers struct {
	// Point and Comma say which decimal marks the file is known to use.
	Point, Comma bool
	// PlainPoint takes 1.234 at face value, and still refuses 1,234.
	PlainPoint bool
}

// PointNumber reads a number from a harness, whose decimal mark is a point unless the number shows otherwise.
func PointNumber(text string) (float64, error) { return Numbers{Point: true}.Parse(text) }

// Observe learns from text, if it is a number that reads only one way.
func (n *Numbers) Observe(text string) {
	if !strings.Contains(text, ",") && (n.Point || !strings.Contains(text, ".")) && strings.Count(text, ".") < 2 {
		return
	}
	_, point := read(text, '.', ',')
	_, comma := read(text, ',', '.')
	n.Point, n.Comma = n.Point || point && !comma, n.Comma || comma && !point
}

// Parse reads a number, which may be NaN or infinite.
func (n Numbers) Parse(text string) (float64, error) {
	text = strings.TrimSpace(text)
	withPoint, point := read(text, '.', ',')
	if point && (n.Point && !n.Comma || !strings.Contains(text, ",") && (n.PlainPoint || !strings.Contains(text, "."))) {
		return withPoint, nil
	}
	withComma, comma := read(text, ',', '.')
	switch {
	case point && !comma:
		return withPoint, nil
	case comma && (!point || n.Comma && !n.Point):
		return withComma, nil
	case point:
		return 0, fmt.Errorf("%.40q could be %g or %g; say which with --decimal point or --decimal comma", text, withPoint, withComma)
	}
	if value, ok := NonFinite(text); ok {
		return value, nil
	}
	return 0, fmt.Errorf("%.40q is not a number", text)
}

// read parses text with the given decimal and grouping marks.
func read(text string, decimal, group rune) (float64, bool) {
	var buffer [32]byte
	plain := buffer[:0]
	text = strings.TrimPrefix(text, "+")
	for _, minus := range []string{"-", "−"} {
		if rest, found := strings.CutPrefix(text, minus); found {
			plain, text = append(plain, '-'), rest
			break
		}
	}
	// digits counts those since the last grouping mark.
	digits, grouped, rest := 0, false, ""
	for i, r := range text {
		if r >= '0' && r <= '9' {
			plain, digits = append(plain, byte(r)), digits+1
			continue
		}
		if r != group && r != '\'' && r != '’' && !unicode.Is(unicode.Zs, r) {
			rest = text[i:]
			break
		}
		// Indian grouping has pairs before the last three digits.
		if digits == 0 || digits > 3 || grouped && digits < 2 || text[0] == '0' {
			return 0, false
		}
		digits, grouped = 0, true
	}
	if grouped && (digits != 3 || strings.ContainsAny(rest, "eE")) {
		return 0, false
	}
	if fraction, found := strings.CutPrefix(rest, string(decimal)); found {
		plain, rest = append(plain, '.'), fraction
	}
	if strings.ContainsFunc(rest, isForeign) || rest != "" && (rest[0] == '+' || rest[0] == '-') {
		return 0, false
	}
	value, err := strconv.ParseFloat(string(append(plain, rest...)), 64)
	return value, err == nil
}

// isForeign is true of what cannot be in a fraction or an exponent, though Go might parse it.
func isForeign(r rune) bool { return (r < '0' || r > '9') && !strings.ContainsRune("eE+-", r) }

// NonFinite reads NaN and infinity as C, Microsoft's C, Go, Python and JavaScript print them.
func NonFinite(text string) (float64, bool) {
	bare := strings.TrimLeft(text, "+-")
	if bare == "" || bare[0] <= '9' && !strings.HasPrefix(bare, "1.#") {
		return 0, false
	}
	switch strings.TrimRight(strings.ToLower(bare), "0") {
	case "nan", "nan(ind)", "nan(snan)", "1.#qnan", "1.#ind":
		return math.NaN(), true
	case "inf", "infinity", "1.#inf":
		if text[0] == '-' {
			return math.Inf(-1), true
		}
		return math.Inf(1), true
	default:
		return 0, false
	}
}

// SplitQuantity divides "12.5 ms" or "12.5ms" into its number and its unit. A bare number has no unit.
func SplitQuantity(text string) (number, unit string) {
	text = strings.TrimSpace(text)
	for i, r := range text {
		exponent := (r == 'e' || r == 'E') && i+1 < len(text) && strings.ContainsRune("+-0123456789", rune(text[i+1]))
		if !exponent && (unicode.IsLetter(r) || r == '%' || r == '┬') {
			number = strings.TrimSpace(text[:i])
			if strings.ContainsAny(number, "0123456789") {
				return number, text[i:]
			}
			break
		}
	}
	return text, ""
}
