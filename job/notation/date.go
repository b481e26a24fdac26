package notation

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Dates reads the dates of one file. For one such as 01/02/2024 that reads both ways, it goes by the others.
// A date without a zone is in UTC.
type Dates struct {
	// DayFirst and MonthFirst say which orders the file is known to use.
	DayFirst, MonthFirst bool
}

var (
	yearFirst   = []string{"2006-1-2", "2006/1/2", "2006.1.2", "20060102"}
	namedMonths = []string{"2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "2-Jan-2006", "2-Jan-06", "Mon, 2 Jan 2006", "Monday, January 2, 2006"}
	dayFirst    = []string{"2/1/2006", "2-1-2006", "2.1.2006", "2/1/06", "2.1.06"}
	monthFirst  = []string{"1/2/2006", "1-2-2006", "1/2/06"}
	// What git log and date print has its year after the time.
	wholeLayouts = []string{time.RFC3339Nano, "Mon Jan 2 15:04:05 2006 -0700", "Mon Jan 2 15:04:05 UTC 2006", time.ANSIC}

	// Of the zones' names, only those of UTC mean the same everywhere.
	timeOfDay = regexp.MustCompile(`(?i)(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?[ \x{202f}]?([AP]M)? ?(?:Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?(?: UTC)?)?$`)
)

// Observe learns from text, if it is a date that reads only one way.
func (d *Dates) Observe(text string) {
	if strings.IndexAny(text[:min(3, len(text))], "/-.") < 1 {
		return
	}
	day, _ := splitClock(text)
	_, asDay := parseAny(dayFirst, day)
	_, asMonth := parseAny(monthFirst, day)
	d.DayFirst, d.MonthFirst = d.DayFirst || asDay && !asMonth, d.MonthFirst || asMonth && !asDay
}

// Parse reads a date with an optional time, or a Unix time in s, ms, µs or ns.
func (d Dates) Parse(text string) (time.Time, error) {
	date, err := d.parse(strings.TrimSpace(text))
	if err == nil && (date.UTC().Year() < 1970 || date.UTC().Year() > 2200) {
		err = fmt.Errorf("the date %.40q is not between 1970 and 2200", text)
	}
	return date.UTC(), err
}

func (d Dates) parse(text string) (time.Time, error) {
	if date, ok := unixTime(text); ok {
		return date, nil
	}
	if date, ok := parseAny(wholeLayouts, text); ok {
		return date, nil
	}
	day, clock := splitClock(text)
	for _, layouts := range [][]string{yearFirst, namedMonths} {
		if date, ok := parseAny(layouts, day); ok {
			return date.Add(clock), nil
		}
	}
	byDay, asDay := parseAny(dayFirst, day)
	byMonth, asMonth := parseAny(monthFirst, day)
	switch {
	case asDay && (!asMonth || byDay.Equal(byMonth) || d.DayFirst && !d.MonthFirst):
		return byDay.Add(clock), nil
	case asMonth && (!asDay || d.MonthFirst && !d.DayFirst):
		return byMonth.Add(clock), nil
	case asDay:
		return time.Time{}, fmt.Errorf("%.40q could have its day or its month first; say which with --dates dmy or --dates mdy", text)
	default:
		return time.Time{}, fmt.Errorf("%.40q is not a date; write it as 2024-01-31T12:00:00Z, or as a Unix time with all its digits", text)
	}
}

func parseAny(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if date, err := time.Parse(layout, text); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}

// splitClock takes a valid time of day off the end of text, and gives it as the time since midnight UTC.
func splitClock(text string) (day string, clock time.Duration) {
	match := timeOfDay.FindStringSubmatch(text)
	if match == nil {
		return text, 0
	}
	field := func(i int, unit string) time.Duration {
		length, _ := time.ParseDuration("0" + strings.Replace(match[i], ",", ".", 1) + unit)
		return length
	}
	hours, minutes, seconds := field(1, "h"), field(2, "m"), field(3, "s")
	if hours > 24*time.Hour || minutes >= time.Hour || seconds > time.Minute {
		return text, 0
	}
	if match[4] != "" {
		hours %= 12 * time.Hour
		if strings.EqualFold(match[4], "PM") {
			hours += 12 * time.Hour
		}
	}
	zone := field(6, "h") + field(7, "m")
	if match[5] == "-" {
		zone = -zone
	}
	return strings.TrimSuffix(text, match[0]), hours + minutes + seconds - zone
}

// unixTime tells the unit by the size, which is unambiguous from 1973 on.
// It refuses an exponent, since a spreadsheet that writes one has dropped digits.
func unixTime(text string) (time.Time, bool) {
	if strings.ContainsAny(text, "eE:-/") {
		return time.Time{}, false
	}
	value, err := PointNumber(text)
	if err != nil {
		return time.Time{}, false
	}
	switch {
	case value >= 1e8 && value < 1e11:
		return time.UnixMicro(int64(value*1e6 + 0.5)), true
	case value >= 1e11 && value < 1e14:
		return time.UnixMicro(int64(value * 1e3)), true
	case value >= 1e14 && value < 1e17:
		return time.UnixMicro(int64(value)), true
	default:
		nanoseconds, err := strconv.ParseInt(text, 10, 64)
		return time.Unix(0, nanoseconds), err == nil && value >= 1e17
	}
}
