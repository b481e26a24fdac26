package db_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/freeport"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
)

// behindPgBouncer returns the owner's URL through a PgBouncer, whose entry for the database and whose settings end as given.
func behindPgBouncer(t *testing.T, direct, entry, settings string) string {
	program := testenv.Tool(t, "pgbouncer", "/usr/sbin/pgbouncer")
	owner, err := pgx.ParseConfig(direct)
	require.NoError(t, err)
	port, err := freeport.Reserve(0)
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "users"), fmt.Appendf(nil, "%q %q\n", owner.User, owner.Password), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ini"), fmt.Appendf(nil, `[databases]
alias = host=127.0.0.1 port=%d dbname=%s %s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
auth_user = %s
%s
`, owner.Port, owner.Database, entry, port, owner.User, settings), 0o644))
	cmd := exec.Command(program, "--quiet", "ini")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--user", "nobody")
	}
	cmd.Dir, cmd.Stderr = dir, t.Output()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	address := fmt.Sprint("127.0.0.1:", port)
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, time.Minute, 10*time.Millisecond)
	return fmt.Sprintf("postgres://%s:%s@%s/alias?sslmode=disable", owner.User, owner.Password, address)
}

func TestBehindPgBouncer(t *testing.T) {
	direct := postgrestest.Start(t).NewDatabase(t)
	requireNoLock := func(t *testing.T) {
		require.Empty(t, dbtest.Connect(t, direct).Texts(`SELECT pid::text FROM pg_locks WHERE locktype = 'advisory'`))
	}
	requireBounds := func(t *testing.T, reader db.Reader) {
		answer, err := reader.Query(t.Context(), `select count(*), '2020-01-02 03:00+01'::timestamptz::text from runs`)
		require.NoError(t, err)
		require.Equal(t, `[[0 "2020-01-02 02:00:00+00"]]`, fmt.Sprintf("%s", answer.Rows))
		for statement, refusal := range map[string]string{spillingQuery: "temp_file_limit", `select * from kfarm.settings`: "permission denied"} {
			_, err = reader.Query(t.Context(), statement)
			require.ErrorContains(t, err, refusal)
		}
		reader.Timeout = 300 * time.Millisecond
		_, err = reader.Query(t.Context(), `select pg_sleep(5)`)
		require.ErrorContains(t, err, "statement timeout")
	}

	t.Run("session mode keeps the reader's bounds", func(t *testing.T) {
		pooled := behindPgBouncer(t, direct, "", "pool_mode = session")
		// The second start gets the sessions of the first.
		first, _ := smallReader(t, pooled)
		first.Close()
		_, reader := smallReader(t, pooled)
		requireBounds(t, reader)
		requireNoLock(t)
	})
	for _, settings := range []string{"pool_mode = transaction", "pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 3", "pool_mode = statement"} {
		t.Run("refused with "+settings, func(t *testing.T) {
			_, err := db.Open(t.Context(), behindPgBouncer(t, direct, "", settings))
			require.ErrorContains(t, err, "pool_mode=session")
			requireNoLock(t)
		})
	}
	t.Run("users' SQL is never run as the owner", func(t *testing.T) {
		owner, err := pgx.ParseConfig(direct)
		require.NoError(t, err)
		_, reader := smallReader(t, behindPgBouncer(t, direct, "user=kfarm password="+owner.Password, "auth_type = any"))
		_, err = reader.Query(t.Context(), `select 1`)
		require.ErrorContains(t, err, "signs the read-only login in as kfarm")
	})
	t.Run("the reader follows the owner to a fallback host", func(t *testing.T) {
		owner, err := pgx.ParseConfig(direct)
		require.NoError(t, err)
		_, reader := smallReader(t, fmt.Sprintf("host=%s,127.0.0.1 port=%d dbname=%s user=%s password=%s target_session_attrs=read-write",
			os.DevNull, owner.Port, owner.Database, owner.User, owner.Password))
		requireBounds(t, reader)
	})
}
