package queries

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
)

var example = parse("example", `-- A comment.
SELECT @name::text AS name, @name || @note AS joined
WHERE true
  AND (@note = '' OR length(@note) > 0)
  AND (@other = '' OR false)
`)

func TestBind(t *testing.T) {
	values, err := example.Bind(map[string]string{"note": "b", "name": "a"})
	require.NoError(t, err)
	require.Equal(t, []string{"a", "b", ""}, values)
	require.Equal(t, "SELECT 'a'::text AS name, 'a' || 'b' AS joined\nWHERE true\n  AND length('b') > 0\n", example.Spelled(values))

	for refusal, given := range map[string]map[string]string{
		"needs the parameter name":  {"note": "b"},
		`takes no parameter "nose"`: {"name": "a", "nose": "b"},
		"longer than the limit":     {"name": strings.Repeat("x", MaxValueBytes+1)},
	} {
		_, err := example.Bind(given)
		require.ErrorContains(t, err, refusal)
	}
}

func TestOnPostgres(t *testing.T) {
	s, err := db.Open(t.Context(), postgrestest.Start(t).NewDatabase(t))
	require.NoError(t, err)
	defer s.Close()
	reader, err := s.CreateReader(t.Context(), time.Minute, db.DefaultTempMiB)
	require.NoError(t, err)
	// bothWays returns the number of rows.
	bothWays := func(t *testing.T, q Query, values []string) int {
		bound, err := reader.Query(t.Context(), q.SQL, values...)
		require.NoError(t, err, q.Name)
		spelled, err := reader.Query(t.Context(), q.Spelled(values))
		require.NoError(t, err, q.Spelled(values))
		require.Equal(t, bound, spelled, q.Name)
		return len(bound.Rows)
	}

	t.Run("any text is spelled as itself", func(t *testing.T) {
		for _, text := range []string{"it's", `a\`, `\'; select 1 --`, "$1 $2 @name", "two\n  AND ($3 = '' OR lines)\n", "µ"} {
			require.Equal(t, 1, bothWays(t, example, []string{text, text, ""}))
		}
	})

	t.Run("words are found in any order and case, and none is a pattern", func(t *testing.T) {
		q := parse("words", `SELECT 1 WHERE 'main 50% a_b c\d Regressed' ILIKE ALL (string_to_array(@words, ' '))`)
		for typed, rows := range map[string]int{
			" ": 1, " regressed \t MAIN ": 1, `50% a_b c\d`: 1, `\`: 1, "main pass": 0, "m%n": 0, "m_in": 0, `d\`: 0,
		} {
			values, err := q.Bind(map[string]string{"words": typed})
			require.NoError(t, err)
			require.Equal(t, rows, bothWays(t, q, values), typed)
		}
	})

	t.Run("the read-only login can run each query, with its filters and without", func(t *testing.T) {
		require.NotEmpty(t, All())
		for _, q := range All() {
			every, needed := map[string]string{}, map[string]string{}
			for i, name := range q.Params {
				every[name] = "1"
				if !q.isFilter(i) {
					needed[name] = "1"
				}
			}
			for _, given := range []map[string]string{every, needed} {
				values, err := q.Bind(given)
				require.NoError(t, err)
				require.Zero(t, bothWays(t, q, values), q.Name)
			}
		}
	})
}
