package formats

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func readSpaceText(t *testing.T, text string) ([]RecordedTry, error) {
	path := filepath.Join(t.TempDir(), "space.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return ReadRecordedSpace(path)
}

func TestARecordedSpaceReadsTheSameHoweverItIsSaved(t *testing.T) {
	want := []RecordedTry{
		{map[string]string{"tile": "1024", "layout": "rows"}, 0.0005},
		{map[string]string{"tile": "8", "layout": "columns"}, 0},
		{map[string]string{"tile": "16"}, 0.25},
	}
	for name, text := range map[string]string{
		"clean":       "tile,layout,time_ms\n1024,rows,0.5\n8,columns,\n16,,250\n",
		"spreadsheet": "\ufeffSweep of May;;\r\ntile;layout;Time (ms)\r\n1.024;rows;0,5\r\n;;\r\n8;columns;\r\n16;;250\r\n",
		"pandas":      ",tile,layout,time_ms\n0,1024.0,rows,0.5\n1,8.0,columns,NaN\n2,16.0,,250.0",
		"typed":       "time_us, tile, layout\n500, 1024, rows\n# too big\nn/a, 8, columns\n\ntime_us, tile, layout\n0.25 s, 16\n",
	} {
		tries, err := readSpaceText(t, text)
		require.NoError(t, err, name)
		require.Len(t, tries, len(want), name)
		for i, try := range tries {
			require.Equal(t, want[i].Config, try.Config, name)
			require.InDelta(t, want[i].Seconds, try.Seconds, 1e-12, name)
		}
	}
}

func TestABadRecordedSpaceNamesItsFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "one called time_ms",
		"a,speed\n1,2\n":                      "one called time_ms",
		"a,a,time_ms\n1,2,3\n":                `line 1: the column "a" repeats`,
		"a,time_ms,time_us\n1,2,3\n":          `the column "time_us" repeats`,
		"a,time_ms\n1,2\n2,slow\n":            `line 3: time_ms: "slow" is not a time`,
		"a,time_ms\n1,0\n":                    `line 2: time_ms: "0" is not above 0`,
		"a,time_ms\n1,-2\n":                   "is not above 0",
		"a,time_ms\n1,2\n7\n2,3\n":            `line 3 is not a row: "7"`,
		"a,time_ms\n1,2,3\n":                  "line 2: the row has 3 cells",
		"a,b,time_ms\n1,2,3\n1,3":             "cut short",
		"a;time_ms\n1;1,234\n":                "1,234",
		"a,time_ms\n1,2\n\nb,time_ms\n1,2\n":  "line 4 starts a table with other columns",
		"a,time_ms\ncaf\xe9,2\ncaf\xe8,2.5\n": "line 2",
	} {
		_, err := readSpaceText(t, text)
		require.ErrorContains(t, err, want, text)
	}
}
