package formats

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/formats/notation"
)

// Options settle what a file leaves open. The zero value detects the format and refuses what is ambiguous.
type Options struct {
	// Format is one of Names; "" and "auto" detect it.
	Format string
	// Pattern is a regular expression with named groups. It selects the format "regex".
	Pattern string
	// Path is where the input came from. Criterion's files have their name only there.
	Path string
	// Unit is the unit of values that state none.
	Unit string
	// Better is the direction of values that are not times and state none.
	Better Direction
	// Columns says what a table's columns hold, where their headers do not.
	Columns Columns
	// Decimal is "point" or "comma", for a file whose numbers all read both ways, as 1,234 does.
	Decimal string
	// Dates is "dmy" or "mdy", for a file whose dates all read both ways, as 01/02/2024 does.
	Dates string
}

const regexName = "regex"

// Validate reports a mistake in the options, whatever the input.
func (o Options) Validate() error {
	for _, option := range []struct {
		name, value string
		allowed     []string
	}{
		{"format", o.formatName(), Names()},
		{"better", string(o.Better), []string{string(Lower), string(Higher)}},
		{"decimal", o.Decimal, []string{"point", "comma"}},
		{"dates", o.Dates, []string{"dmy", "mdy"}},
	} {
		if option.value != "" && !slices.Contains(option.allowed, option.value) {
			return fmt.Errorf("%s is %q, and must be one of %s", option.name, option.value, strings.Join(option.allowed, ", "))
		}
	}
	if err := o.Columns.validate(); err != nil {
		return err
	}
	switch {
	case o.formatName() == regexName:
		_, _, err := compilePattern(o.Pattern)
		return err
	case o.Pattern != "":
		return fmt.Errorf("a pattern belongs to the format %s, not %s", regexName, o.Format)
	default:
		return nil
	}
}

// numbers settles a file's decimal mark: the user's, else the one seen in it,
// else a point for 1.234, unless semicolons suggest a spreadsheet that writes commas.
func (o Options) numbers(seen notation.Numbers, delimiter rune) notation.Numbers {
	switch {
	case o.Decimal != "":
		return notation.Numbers{Point: o.Decimal == "point", Comma: o.Decimal == "comma"}
	case !seen.Point && !seen.Comma:
		return notation.Numbers{PlainPoint: delimiter != ';'}
	default:
		return seen
	}
}

func (o Options) dates(seen notation.Dates) notation.Dates {
	if o.Dates == "" {
		return seen
	}
	return notation.Dates{DayFirst: o.Dates == "dmy", MonthFirst: o.Dates == "mdy"}
}

// formatName is "" when the format is to be detected.
func (o Options) formatName() string {
	switch {
	case o.Format != "" && o.Format != "auto":
		return o.Format
	case o.Pattern != "":
		return regexName
	default:
		return ""
	}
}
