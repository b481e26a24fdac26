package formats

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// Google Benchmark's CSV and console are read into the rows that its JSON would have.

func googleCSV(in *source) []*intake.Table {
	if !in.mentions("real_time") || len(in.json()) > 0 && slices.ContainsFunc(in.json(), isGoogleJSON) {
		return nil
	}
	text := in.text
	// The row of an error stops at its message, and is not cut short.
	if last := strings.ToLower(text[strings.LastIndexByte(text, '\n')+1:]); strings.Contains(last, ",true,") || strings.Contains(last, ",false,") {
		text += "\n"
	}
	return intake.FindTables(text, func(header []string) bool {
		return hasHeaders(header, "name", "iterations", "real_time", "cpu_time", "error_occurred")
	})
}

func googleCSVRows(table *intake.Table, in *source) (rows []googleRow, err error) {
	var seen notation.Numbers
	ignore := func(int, string) {}
	err = table.Each(func(_ int, cells []string) error {
		for _, cell := range cells {
			seen.Observe(cell)
		}
		return nil
	}, ignore)
	numbers := in.numbers(seen, table.Delimiter)
	return rows, cmp.Or(err, table.Each(func(_ int, cells []string) error {
		row := googleRow{}
		for i, header := range table.Header {
			if key := columnKey(header); slices.Contains(googleFixedFields, key) {
				header = key
			}
			value, err := numbers.Parse(cells[i])
			switch {
			case cells[i] == "", header == "":
			case header == "error_occurred":
				row[header] = scalar(strings.ToLower(cells[i]))
			case err == nil && header != "name":
				row[header] = spelled(value)
			case header == "real_time":
				return err
			default:
				row[header] = scalar(cells[i])
			}
		}
		if row["error_occurred"] == "false" && row["real_time"] == "" {
			row["skipped"], row["skip_message"] = "true", row["error_message"]
		}
		rows = append(rows, row)
		return nil
	}, ignore))
}

func spelled(value float64) scalar { return scalar(strconv.FormatFloat(value, 'e', -1, 64)) }

var (
	googleHeader = regexp.MustCompile(`(?m)^[ \t]*Benchmark +Time(?:\(ns\))? +CPU(?:\(ns\))? +Iterations`)
	googleFault  = regexp.MustCompile(`^(.+?) +(ERROR OCCURRED|SKIPPED): '(.*?)'?$`)
	googleDate   = regexp.MustCompile(`(?m)^[ \t]*(\d{4}-\d\d-\d\d[T ]\S+) *\n[ \t]*Run(?:ning| on) `)
)

func isGoogleConsole(in *source) bool {
	return strings.Contains(in.text, " Iterations") && googleHeader.MatchString(in.text)
}

// googleConsoleRows gives the rows of each table. With --benchmark_counters_tabular, a header names the counters.
func googleConsoleRows(text string) (rows []googleRow, err error) {
	var counters []string
	started := false
	err = eachLine(text, func(line string) error {
		fields := strings.Fields(line)
		if len(fields) > 3 && fields[0] == "Benchmark" && googleHeader.MatchString(line) {
			counters, started = slices.DeleteFunc(fields[4:], func(f string) bool { return f == "UserCounters..." }), true
			return nil
		}
		if !started {
			return nil
		}
		if strings.Contains(line, ": '") {
			if match := googleFault.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
				flag := map[string]string{"SKIPPED": "skipped", "ERROR OCCURRED": "error_occurred"}[match[2]]
				rows = append(rows, googleRow{"name": scalar(match[1]), flag: "true", "error_message": scalar(match[3]), "skip_message": scalar(match[3])})
				return nil
			}
		}
		isTime := func(i int) bool {
			return i+1 < len(fields) && slices.Contains([]string{"ns", "us", "ms", "s"}, fields[i+1]) && isNumber(fields[i])
		}
		for i := 1; i < len(fields); i++ {
			if isTime(i) && isTime(i+2) && i+4 < len(fields) && isCount(fields[i+4]) {
				row := googleRow{"name": scalar(strings.Join(fields[:i], " ")), "real_time": scalar(fields[i]), "cpu_time": scalar(fields[i+2]), "time_unit": scalar(fields[i+1])}
				row.addConsoleCounters(fields[i+5:], counters)
				rows = append(rows, row)
				break
			}
			if isTime(i) && i+4 >= len(fields) && strings.Contains(line, "  ") && strings.HasSuffix(strings.TrimRight(text, " \n"), line) {
				return errors.New("the last row is cut short")
			}
		}
		return nil
	})
	return rows, err
}

// addConsoleCounters reads "hits=1.2k" and "bytes_per_second=92.1Gi/s". Other words are the label.
func (row googleRow) addConsoleCounters(fields, tabular []string) {
	for i, field := range fields {
		name, text, named := strings.Cut(field, "=")
		switch {
		case named:
		case i < len(tabular):
			name, text = tabular[i], field
		case strings.HasSuffix(field, "B/s"):
			// Before 2019 the two built-in rates had no names.
			name, text = "bytes_per_second", strings.TrimSuffix(field, "B/s")
		case i+1 < len(fields) && fields[i+1] == "items/s":
			name, text = "items_per_second", field
		default:
			continue
		}
		number, suffix := notation.SplitQuantity(strings.TrimSuffix(text, "/s"))
		suffix = strings.TrimSuffix(suffix, "s")
		// Bytes were in powers of 1024 before the letters said so.
		if name == "bytes_per_second" && len(suffix) == 1 {
			suffix = strings.ToUpper(suffix) + "i"
		}
		if value, err := notation.PointNumber(number); err == nil && (suffix == "" || magnitudes[suffix] != 0) && !slices.Contains(googleFixedFields, name) {
			row[name] = spelled(value * cmp.Or(magnitudes[suffix], 1))
		}
	}
}
