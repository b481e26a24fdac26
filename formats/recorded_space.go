package formats

import (
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/internal/textfile"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// RecordedTry is a row of a recorded search space.
type RecordedTry struct {
	Config map[string]string
	// Seconds is 0 for a configuration that failed.
	Seconds float64
}

var timeHeader = regexp.MustCompile(`(?i)^time[ _-]*[(\[]?(s|ms|us|µs|ns)[)\]]?$`)

// ReadRecordedSpace reads a table with a column for each parameter, and time_ms, which is blank for a failure.
// Its errors leave the path for the caller to name.
func ReadRecordedSpace(path string) ([]RecordedTry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
		return nil, errTooLarge
	}
	in := input{from: file}
	if err := in.load(); err != nil {
		return nil, err
	}
	if err := textfile.Check(in.clean); err != nil {
		return nil, err
	}
	tables := intake.FindTables(in.clean, func(cells []string) bool { return len(cells) > 1 && slices.ContainsFunc(cells, timeHeader.MatchString) })
	if len(tables) == 0 {
		return nil, errors.New("no header has a column for each parameter and one called time_ms")
	}
	var tries []RecordedTry
	for _, table := range tables {
		if !slices.Equal(table.Header, tables[0].Header) {
			return nil, fmt.Errorf("line %d starts a table with other columns; a file holds one space", table.Line)
		}
		if tries, err = appendTries(tries, table); err != nil {
			return nil, err
		}
	}
	return tries, nil
}

func appendTries(tries []RecordedTry, table *intake.Table) ([]RecordedTry, error) {
	timeAt := slices.IndexFunc(table.Header, timeHeader.MatchString)
	named := map[string]bool{}
	for i, name := range table.Header {
		if named[name] || i > timeAt && timeHeader.MatchString(name) {
			return nil, fmt.Errorf("line %d: the column %.80q repeats an earlier one", table.Line, name)
		}
		named[name] = name != ""
	}
	var numbers notation.Numbers
	var stray error
	err := table.Each(func(_ int, cells []string) error {
		number, _ := notation.SplitQuantity(cells[timeAt])
		numbers.Observe(number)
		return nil
	}, func(line int, text string) {
		// To pass over a damaged row would renumber those after it.
		if stray == nil && !strings.HasPrefix(text, "#") {
			stray = fmt.Errorf("line %d is not a row: %.60q", line, text)
		}
	})
	if err = errors.Join(err, stray); err != nil {
		return nil, err
	}
	numbers = Options{}.numbers(numbers, table.Delimiter)
	unit := strings.ToLower(timeHeader.FindStringSubmatch(table.Header[timeAt])[1])
	err = table.Each(func(_ int, cells []string) (err error) {
		try := RecordedTry{Config: make(map[string]string, len(cells))}
		for i, cell := range cells {
			// A column with no name is a spreadsheet's margin, or the row numbers that pandas writes.
			if i != timeAt && cell != "" && table.Header[i] != "" {
				try.Config[table.Header[i]] = plainValue(cell, numbers)
			}
		}
		if try.Seconds, err = recordedSeconds(cells[timeAt], unit, numbers); err != nil {
			return fmt.Errorf("%s: %w", table.Header[timeAt], err)
		}
		tries = append(tries, try)
		return nil
	}, func(int, string) {})
	return tries, err
}

// plainValue spells a number one way, so that 1024, 1,024 and 1024.0 are one value.
func plainValue(cell string, numbers notation.Numbers) string {
	if number, err := numbers.Parse(cell); err == nil && math.Abs(number) < 1<<53 {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return strings.Clone(cell)
}

func recordedSeconds(cell, unit string, numbers notation.Numbers) (float64, error) {
	if _, nonFinite := notation.NonFinite(cell); nonFinite || isBlank(cell) {
		return 0, nil
	}
	number, ownUnit := notation.SplitQuantity(cell)
	if ownUnit != "" {
		unit = ownUnit
	}
	seconds, isTime := notation.Convert(1, unit, "s")
	if !isTime || !strings.ContainsAny(number, "0123456789") {
		return 0, fmt.Errorf("%.40q is not a time; leave it empty for a failure", cell)
	}
	value, err := numbers.Parse(number)
	if err != nil {
		return 0, err
	}
	if seconds *= value; !(seconds > 0) {
		return 0, fmt.Errorf("%.40q is not above 0; leave it empty for a failure", cell)
	}
	return seconds, nil
}
