package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
)

// QueryTable lays out the answer to a query, with long fractions rounded.
func QueryTable(result api.QueryResult) string {
	table := Table{Header: result.Columns}
	for _, row := range result.Rows {
		cells := make([]string, len(row))
		for i, value := range row {
			text, isText := cellText(value)
			if number, err := strconv.ParseFloat(text, 64); err == nil && !isText && strings.Contains(text, ".") {
				text = strconv.FormatFloat(number, 'g', 6, 64)
			}
			cells[i] = text
		}
		table.Add(cells...)
	}
	if len(result.Rows) == 1 {
		return table.String() + "(1 row)\n"
	}
	return table.String() + fmt.Sprintf("(%d rows)\n", len(result.Rows))
}

// QueryCSV writes the answer to a query. Text that a spreadsheet would take for a formula gets an apostrophe first.
func QueryCSV(w io.Writer, result api.QueryResult) error {
	records := [][]string{make([]string, len(result.Columns))}
	for i, name := range result.Columns {
		records[0][i] = defuseFormula(name)
	}
	for _, row := range result.Rows {
		record := make([]string, len(row))
		for i, value := range row {
			text, isText := cellText(value)
			if isText || strings.ContainsRune(text, '"') {
				text = defuseFormula(text)
			}
			record[i] = text
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

// formulaStart finds a formula's first character, also in its full-width form, wherever a spreadsheet may begin a cell.
// One that is set to split at semicolons or tabs ignores the quotes around any cell but a line's first.
var formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([\p{Z}\p{Cf}"]*[=+\-@＝＋－＠])`)

func defuseFormula(text string) string {
	defused := formulaStart.ReplaceAllString(text, "$1'$2")
	if trimmed := strings.TrimLeft(text, " \n"); trimmed != "" && strings.ContainsRune("=+-@\t\r", rune(trimmed[0])) && defused[0] != '\'' {
		return "'" + defused
	}
	return defused
}

func cellText(value json.RawMessage) (text string, isText bool) {
	// Null decodes as no text.
	if json.Unmarshal(value, &text) == nil {
		return text, true
	}
	return string(value), false
}

// QueryObjects makes each row a JSON object in the order of the columns. A repeated name gets a number, so no value is lost.
func QueryObjects(result api.QueryResult) []json.RawMessage {
	keys, taken := make([][]byte, len(result.Columns)), map[string]bool{}
	for i, name := range result.Columns {
		key := name
		for n := 2; taken[key]; n++ {
			key = fmt.Sprint(name, "_", n)
		}
		taken[key] = true
		keys[i], _ = json.Marshal(key) // A string always encodes.
	}
	objects := make([]json.RawMessage, len(result.Rows))
	for r, row := range result.Rows {
		members := make([]string, len(row))
		for i, value := range row {
			members[i] = string(keys[i]) + ":" + string(value)
		}
		objects[r] = json.RawMessage("{" + strings.Join(members, ",") + "}")
	}
	return objects
}
