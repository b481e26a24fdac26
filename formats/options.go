package formats

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// Options decide what a file leaves open. The zero value detects the format and refuses what is ambiguous.
type Options struct {
	// Format is one of Names; "" and "auto" detect it.
	Format string
	// Patterns read printed lines, beside what the format reads. With the format "regex" they alone do.
	Patterns []job.Pattern
	// Section matches the headings above those lines, and Repeats says that lines of one name are samples of one result.
	Section string
	Repeats bool
	// Variables are for the patterns' names. Wanted are the groups that the caller needs in Measurement.Groups.
	Variables map[string]string
	Wanted    []string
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
	case len(o.Patterns) > 0:
		_, _, err := o.compilePatterns()
		return err
	case o.Format == regexName:
		return errors.New("the format regex needs a pattern")
	case o.Section != "":
		return errors.New("section needs a pattern")
	case o.Repeats:
		return errors.New("repeats needs a pattern")
	default:
		return nil
	}
}

// numbers chooses a file's decimal mark: the user's, or else the one seen in the file. Failing both, 1.234 has a decimal
// point, unless semicolons suggest a spreadsheet that writes commas.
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
	if o.Format == "auto" {
		return ""
	}
	return o.Format
}
