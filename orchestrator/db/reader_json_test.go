package db_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
)

func TestValuesAsJSON(t *testing.T) {
	reader := db.Reader{URL: postgrestest.Start(t).NewDatabase(t), Timeout: time.Minute}
	result, err := reader.Query(t.Context(), `VALUES
		('a', 1e-7::float8, '2020-01-02 03:04:05.678+01'::timestamptz), ('a', 1e-7, 'infinity'), (NULL, 'NaN', NULL),
		('', '-Infinity', NULL), (NULL, NULL, '2020-01-01Z'), ('a', -2, '2020-01-01Z')`)
	require.NoError(t, err)
	rows, err := json.Marshal(result.Rows)
	require.NoError(t, err)
	require.JSONEq(t, `[["a", 1e-7, "2020-01-02T02:04:05.678Z"], ["a", 1e-7, "infinity"], [null, "NaN", null],
		["", "-Infinity", null], [null, null, "2020-01-01T00:00:00Z"], ["a", -2, "2020-01-01T00:00:00Z"]]`, string(rows))
}
