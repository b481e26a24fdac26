package db_test

import (
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
)

const spillingQuery = `select count(*) from generate_series(1, 5000000)`

func execAs(t *testing.T, login string, statements ...string) {
	conn, err := pgx.Connect(t.Context(), login)
	require.NoError(t, err)
	defer func() { require.NoError(t, conn.Close(t.Context())) }()
	for _, statement := range statements {
		_, err := conn.Exec(t.Context(), statement)
		require.NoError(t, err, statement)
	}
}

func smallReader(t *testing.T, owner string) (*db.Pool, db.Reader) {
	s, err := db.Open(t.Context(), owner)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	reader, err := s.CreateReader(t.Context(), time.Minute, 8)
	require.NoError(t, err)
	return s, reader
}

func TestAReadersQueryIsBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("starts Postgres")
	}
	dir := t.TempDir()
	server, err := postgres.Start(t.Context(), postgres.Config{Dir: dir, Binaries: os.Getenv("KFARM_POSTGRES_BIN"), MemoryMiB: 256})
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	s, reader := smallReader(t, server.URL(postgres.Database))

	refusals := map[string]string{
		spillingQuery: "temp_file_limit",
		`select set_config('work_mem', '1GB', true)`:                                          "permission denied",
		`select set_config('role', 'none', true)`:                                             "permission denied",
		`select query_to_xml($$select set_config('work_mem', '1GB', true)$$, true, true, '')`: "permission denied",
		`explain analyze update pg_settings set setting = '1GB' where name = 'work_mem'`:      "read-only",
		`select query_to_xml($$set work_mem = '1GB'$$, true, true, '')`:                       "SET is not allowed",
		`do $$ begin set work_mem = '1GB'; end $$`:                                            "must be a query",
		`select repeat('x', 20000000)`:                                                        "a row of the answer is larger than the limit",
		`select array_fill(1, array[2000000])`:                                                "the answer is larger than the limit",
		`select repeat('<', 15000000)`:                                                        "the answer is larger than the limit",
		`select repeat('x', 1000000)::int`:                                                    "invalid input syntax",
	}
	if runtime.GOOS == "linux" {
		refusals[`select length(repeat('x', 1000000000))`] = "out of memory"
		refusals[`select cardinality(array_agg(repeat('x', 100000) || n)) from generate_series(1, 5000) n`] = "out of memory"
		refusals[`select length(string_agg(repeat('x', 100000) || n, '')) from generate_series(1, 5000) n`] = "out of memory"
	}
	for statement, refusal := range refusals {
		_, err := reader.Query(t.Context(), statement)
		require.ErrorIs(t, err, db.ErrInvalid, statement)
		require.ErrorContains(t, err, refusal, statement)
		require.Less(t, len(err.Error()), 4096, statement)
	}
	for _, statement := range []string{`explain select * from runs`, `show work_mem`, `select repeat('x', 15000000)`, `select array_fill(1, array[100000])`} {
		_, err := reader.Query(t.Context(), statement)
		require.NoError(t, err, statement)
	}
	missing, err := reader.MissingLimits(t.Context())
	require.NoError(t, err)
	require.Empty(t, missing)
	require.NoError(t, s.CheckWritable(t.Context()))
	log, err := os.ReadFile(filepath.Join(dir, "postgres.log"))
	require.NoError(t, err)
	require.NotContains(t, string(log), "xxxx")
	require.NotContains(t, string(log), "terminated by signal")

	// Graphical clients call this as they connect.
	execAs(t, reader.URL, `select set_config('bytea_output', 'hex', false)`)
}

func TestAnOwnerWithoutRightsIsToldWhatToRun(t *testing.T) {
	superuser := postgrestest.Start(t).URL(postgres.Database)
	execAs(t, superuser, `CREATE ROLE plain LOGIN CREATEROLE PASSWORD 'plain'`, `ALTER DATABASE kfarm OWNER TO plain`)
	owner, err := url.Parse(superuser)
	require.NoError(t, err)
	owner.User = url.UserPassword("plain", "plain")
	_, reader := smallReader(t, owner.String())
	missing, err := reader.MissingLimits(t.Context())
	require.NoError(t, err)
	require.Len(t, missing, 3)

	execAs(t, superuser, strings.Join(missing, "; "))
	_, reader = smallReader(t, owner.String())
	missing, err = reader.MissingLimits(t.Context())
	require.NoError(t, err)
	require.Empty(t, missing)
	execAs(t, reader.URL, `select set_config('bytea_output', 'hex', false)`)
}

func TestAFullDiskIsRememberedPastTheProbe(t *testing.T) {
	owner := postgrestest.Start(t).NewDatabase(t)
	s, _ := smallReader(t, owner)
	execAs(t, owner,
		`CREATE FUNCTION kfarm.no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$`,
		`CREATE TRIGGER no_room BEFORE INSERT ON kfarm.sessions EXECUTE FUNCTION kfarm.no_room()`)
	require.NoError(t, s.CheckWritable(t.Context()))
	require.Error(t, access.StartSession(t.Context(), s, "secret", 1, time.Now()))
	require.ErrorContains(t, s.CheckWritable(t.Context()), "full")
}
