package formats_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/formats"
)

func TestReadSeries(t *testing.T) {
	series, err := formats.ReadSeries(strings.NewReader("\uFEFF" + ` [{"name": "a", "values": [1, null, -2e3, 0], "labels": {}}, {"name": "", "values": []}]`))
	require.NoError(t, err)
	require.Equal(t, "[{a [1 NaN -2000 0]} { []}]", fmt.Sprint(series))

	for _, c := range []struct{ input, want string }{
		{"", "must be a JSON array"},
		{`{"a": [1]}`, "must be a JSON array"},
		{"[\n" + `{"name": "a", "values": [NaN]}]`, "line 2, byte 28: bad JSON"},
		{`[{"name": "a", "values": [1]}`, "unexpected end"},
		{`[] []`, "after top-level value"},
		{`[[1, 2]]`, "series 1 must be an object"},
		{`[{"name": "a", "values": []}, {"name": 5, "values": []}]`, `series 2 must be an object whose "name" is a string`},
		{`[{"name": "a"}]`, `series "a": "values" must be an array`},
		{`[{"name": "a", "values": []}, {"name": "a", "values": []}]`, `series 1 and 2 are both named "a"`},
		{`[{"name": "a", "values": [1, "2"]}]`, `series "a": values[1] is "2"`},
		{`[{"name": "a", "values": [1e999]}]`, `values[0] is 1e999`},
		{`[{"name": "a", "values": [` + strings.Repeat("1,", formats.MaxSeriesPoints) + `1]}]`, "past the limit of 5000000 values"},
		{strings.Repeat(" ", formats.MaxSeriesBytes+1), "past the limit of 64 MiB"},
	} {
		_, err := formats.ReadSeries(strings.NewReader(c.input))
		require.ErrorContains(t, err, c.want)
	}
}
