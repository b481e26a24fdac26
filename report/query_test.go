package report_test

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/report"
)

func TestCSVKeepsTextFromBecomingAFormula(t *testing.T) {
	for value, want := range map[string]string{
		`"=1+1"`:         `'=1+1`,
		`"+1"`:           `'+1`,
		`"-1"`:           `'-1`,
		`"@SUM(A1)"`:     `'@SUM(A1)`,
		`" \u00a0=1"`:    "' \u00a0=1",
		`"\tx"`:          "'\tx",
		`"＝1"`:           `'＝1`,
		`"a;=1;\"-2"`:    `a;'=1;'"-2`,
		`"a\n=1"`:        "a\n'=1",
		`["a;=1",-2]`:    `["a;'=1",-2]`,
		`"gpt-25m; a=b"`: `gpt-25m; a=b`,
		`"'=already"`:    `'=already`,
		`-2.5e-7`:        `-2.5e-7`,
	} {
		var out strings.Builder
		require.NoError(t, report.QueryCSV(&out, api.QueryResult{Columns: []string{"=name"}, Rows: [][]json.RawMessage{{json.RawMessage(value)}}}))
		records, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		require.NoError(t, err)
		require.Equal(t, [][]string{{"'=name"}, {want}}, records, value)
	}
}
