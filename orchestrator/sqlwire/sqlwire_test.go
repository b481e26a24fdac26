package sqlwire_test

import (
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/sqlwire"
)

const plain = "sslmode=disable"

func TestClients(t *testing.T) {
	f := newFarm(t)
	address, secret := f.listen(t, nil), f.token(t, api.RoleRead).Secret
	url := urlOf(address, secret, plain)
	webAnswer := func(t *testing.T, client *http.Client, url string) string {
		response, err := client.Get(url)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return string(body)
	}

	t.Run("psql", func(t *testing.T) {
		require.Equal(t, "0", psql(t, urlOf(address, secret, "sslmode=prefer"), "select count(*) from tflops_history"))
		require.Contains(t, psql(t, url, `\d+ tflops_history`), "pct_of_peak|double precision")
		require.Equal(t, "1,a\n2,a", psql(t, url, `\copy (select n, 'a' from generate_series(1, 2) n) to stdout csv`))
		require.Contains(t, psql(t, url, "select tflop from tflops_history"), "\n               ^\nHINT:")
		const noon = "select timestamptz '2030-01-02 12:00Z'"
		require.Equal(t, "2030-01-02 12:00:00+00\n2030-01-02 21:00:00+09\n2030-01-02 12:00:00+00",
			psql(t, url, noon, "set time zone 'Asia/Tokyo'", noon, "reset timezone", noon))
		require.Equal(t, "2030-01-02 21:00:00+09", psql(t, url+"&options=-c%20TimeZone%3DAsia/Tokyo", noon))
		require.Regexp(t, `(?s)invalid value.*\n1$`, psql(t, url, "set timezone = 'Nowhere'", "select 1"))
	})

	t.Run("pandas, SQLAlchemy and psycopg", func(t *testing.T) {
		// Debian's packages are for Debian's Python.
		const python = "/usr/bin/python3"
		if exec.Command(python, "-c", "import pandas, psycopg, psycopg2, sqlalchemy").Run() != nil {
			testenv.Missing(t, python+" lacks pandas, psycopg, psycopg2 or sqlalchemy")
		}
		output, err := exec.Command(python, "-W", "ignore", "testdata/read.py", url).CombinedOutput()
		require.NoError(t, err, "%s", output)
		require.Equal(t, `{'n': [1, 2], 'half': [0.5, 1.0], 'runs': [0, 0]}
True
[1, 2, 3, 4, 5, 6, 7, 8]
[("é'", '', None)]
[(1,)] [(2,)]
`, string(output))
	})

	for _, driver := range []string{"postgres", "pgx"} {
		t.Run("Grafana's driver "+driver, func(t *testing.T) {
			host, port, _ := net.SplitHostPort(address)
			source, err := sql.Open(driver, fmt.Sprintf("user='kfarm' password='%s' host='%s' dbname='kfarm' port=%s sslmode='disable'", secret, host, port))
			require.NoError(t, err)
			defer source.Close()
			require.NoError(t, source.Ping())
			var version, columns int
			require.NoError(t, source.QueryRow(`SELECT current_setting('server_version_num')::int / 100`).Scan(&version))
			require.Greater(t, version, 1300)
			tx, err := source.Begin()
			require.NoError(t, err)
			require.NoError(t, tx.QueryRow(`SELECT count(*) FROM information_schema.columns WHERE table_name = $1`, "runs").Scan(&columns))
			require.Greater(t, columns, 10)
			require.NoError(t, tx.Commit())
			var at time.Time
			require.NoError(t, source.QueryRow("-- A panel.\nSELECT to_timestamp(86400) AS \"time\";").Scan(&at))
			require.EqualValues(t, 86400, at.Unix())
		})
	}

	t.Run("an answer is fetched in parts, and an error spoils only its own exchange", func(t *testing.T) {
		conn := connect(t, url).PgConn()
		exchange := func(messages ...pgproto3.FrontendMessage) (answer string) {
			for _, message := range append(messages, &pgproto3.Sync{}) {
				conn.Frontend().Send(message)
			}
			require.NoError(t, conn.Frontend().Flush())
			for !strings.HasSuffix(answer, "Z") {
				message, err := conn.ReceiveMessage(t.Context())
				require.NoError(t, err)
				encoded, err := message.Encode(nil)
				require.NoError(t, err)
				answer += string(encoded[:1])
			}
			return answer
		}
		two := &pgproto3.Execute{Portal: "p", MaxRows: 2}
		require.NoError(t, conn.Exec(t.Context(), "begin").Close())
		require.Equal(t, "12DDsZ", exchange(&pgproto3.Parse{Query: "select generate_series(1, 3)"}, &pgproto3.Bind{DestinationPortal: "p"}, two))
		require.Equal(t, "DCZ", exchange(two))
		require.Equal(t, "EZ", exchange(&pgproto3.Bind{PreparedStatement: "unknown"}, &pgproto3.Execute{}))
		require.Equal(t, "2DDsZ", exchange(&pgproto3.Bind{DestinationPortal: "p"}, two))
		require.NoError(t, conn.Exec(t.Context(), "select 1").Close())
		require.Equal(t, "EZ", exchange(two), "an answer that was cut short must not seem whole")
	})

	t.Run("the port still serves the web", func(t *testing.T) {
		require.Equal(t, "HTTP/1.1", webAnswer(t, http.DefaultClient, "http://"+address))
	})

	t.Run("with TLS, nobody is asked for a token in the clear", func(t *testing.T) {
		certificates, caFile, web := loopbackCertificate(t)
		address, verified := f.listen(t, certificates), "sslmode=verify-full&sslrootcert="+caFile
		require.Equal(t, "1", psql(t, urlOf(address, secret, verified), "select 1"))
		require.NoError(t, connect(t, urlOf(address, secret, verified+"&sslnegotiation=direct")).Ping(t.Context()))
		require.Equal(t, "HTTP/2.0", webAnswer(t, web, "https://"+address))
		// Asked for a password, this client would complain of having none.
		require.Contains(t, psql(t, "postgresql://anyone@"+address+"/?"+plain, "select 1"), "only over TLS")
	})
}

func TestLimits(t *testing.T) {
	f := newFarm(t)
	address, secret := f.listen(t, nil), f.token(t, api.RoleAdmin).Secret
	url := urlOf(address, secret, plain)
	sleep := func(conn *pgx.Conn) <-chan error {
		ended := make(chan error, 1)
		go func() { ended <- conn.PgConn().Exec(t.Context(), "select pg_sleep(100)").Close() }()
		return ended
	}

	t.Run("only a token that can read signs in", func(t *testing.T) {
		for secret, refusal := range map[string]string{"kfarm_GUESS": "unknown", f.token(t, api.RoleEnroll).Secret: "role read"} {
			_, err := pgconn.Connect(t.Context(), urlOf(address, secret, plain))
			require.ErrorContains(t, err, refusal)
		}
	})

	t.Run("no statement writes, reads a table or lifts a limit", func(t *testing.T) {
		conn := connect(t, url)
		_, err := conn.Exec(t.Context(), "begin read write")
		require.NoError(t, err)
		for statement, refusal := range map[string]string{
			"delete from runs":                                                          "permission denied",
			"create temp table mine (x int)":                                            "must be a query",
			"alter role current_user password 'x'":                                      "must be a query",
			"select * from kfarm.tokens":                                                "permission denied",
			"select rolpassword from pg_authid":                                         "permission denied",
			"select * from pg_statistic":                                                "permission denied",
			"copy kfarm.tokens to stdout":                                               "permission denied",
			"copy (select 1) to '/dev/null' -- to stdout":                               "pg_write_server_files",
			"set statement_timeout = 0":                                                 "permission denied to set",
			"/* /* */ set timezone = */ set statement_timeout = 0":                      "syntax error",
			"set local work_mem = '1GB'":                                                "must be a query",
			"set role none":                                                             "must be a query",
			"set timezone = 'UTC'; set statement_timeout = 0":                           "multiple commands",
			"commit; set statement_timeout = 0":                                         "multiple commands",
			"select set_config('statement_timeout', '0', false)":                        "permission denied",
			"do $$ begin end $$":                                                        "must be a query",
			"listen runs":                                                               "must be a query",
			"declare c cursor with hold for select 1":                                   "no cursors",
			"begin isolation level repeatable read":                                     "no isolation above",
			"select count(*) from generate_series(1, 5000000)":                          "temp_file_limit",
			"select repeat('x', 20000000)":                                              "a row of the answer is larger",
			"select repeat('x', 1000000) from generate_series(1, 100)":                  "the answer is larger",
			"copy (select repeat('x', 1000000) from generate_series(1, 100)) to stdout": "the answer is larger",
		} {
			require.ErrorContains(t, conn.PgConn().Exec(t.Context(), statement).Close(), refusal, statement)
			require.ErrorContains(t, conn.PgConn().ExecParams(t.Context(), statement, nil, nil, nil, nil).Read().Err, refusal, statement)
		}
		require.Equal(t, "2min\non", psql(t, url, "reset statement_timeout", "reset role", "discard all", "show statement_timeout", "show transaction_read_only"))
		require.Contains(t, psql(t, url, "reset role", "select current_user"), "kfarm_query_")
		for _, option := range []string{"statement_timeout=0", "options=-c%20work_mem%3D1GB", "options=--role%3Dnone"} {
			_, err := pgconn.Connect(t.Context(), url+"&"+option)
			require.ErrorContains(t, err, "permission denied to set", option)
		}
	})

	t.Run("a query has its time", func(t *testing.T) {
		hasty := f
		hasty.reader.Timeout = time.Second
		url := urlOf(hasty.listen(t, nil), secret, plain)
		require.ErrorContains(t, <-sleep(connect(t, url)), "statement timeout")

		// Clients that stop reading in the middle of an answer lose their turns.
		for range sqlwire.MaxQueriesAtOnce - 1 {
			conn := connect(t, url).PgConn()
			for _, message := range []pgproto3.FrontendMessage{
				&pgproto3.Parse{Query: "select generate_series(1, 2)"}, &pgproto3.Bind{}, &pgproto3.Execute{MaxRows: 1}, &pgproto3.Flush{},
			} {
				conn.Frontend().Send(message)
			}
			require.NoError(t, conn.Frontend().Flush())
			_, err := conn.ReceiveMessage(t.Context())
			require.NoError(t, err)
		}
		require.Equal(t, "1", psql(t, url+"&connect_timeout=60", "select 1"))
	})

	t.Run("a connection's memory is bounded", func(t *testing.T) {
		conn := connect(t, url).PgConn()
		var err error
		for i := 0; i < 5 && err == nil; i++ {
			_, err = conn.Prepare(t.Context(), fmt.Sprint(i), "select 1"+strings.Repeat(" ", 1e6), nil)
		}
		require.ErrorContains(t, err, "of 4 MiB in all")
	})

	t.Run("queries take turns and can be cancelled, and idle sessions hold nothing of Postgres", func(t *testing.T) {
		url := urlOf(address, f.token(t, api.RoleRead).Secret, plain)
		var conns []*pgx.Conn
		for range sqlwire.MaxSessionsOfToken {
			conns = append(conns, connect(t, url))
		}
		_, err := pgconn.Connect(t.Context(), url)
		require.ErrorContains(t, err, "too many SQL connections")
		const ofToken = sqlwire.MaxQueriesAtOnce - 1
		var ends []<-chan error
		for i, conn := range conns[:ofToken+1] {
			ends = append(ends, sleep(conn))
			f.awaitSleepers(t, min(i+1, ofToken))
		}
		// Another token still has its turn, and can neither read those queries nor end them.
		other := urlOf(address, secret, plain+"&connect_timeout=30")
		const others = " from pg_stat_activity where usename = session_user and pid <> pg_backend_pid()"
		require.Equal(t, "<insufficient privilege>", psql(t, other, "select distinct query"+others))
		require.Contains(t, psql(t, other, "select pg_cancel_backend(pid)"+others), "ERROR:")
		f.awaitSleepers(t, ofToken)
		for i, ended := range ends {
			require.NoError(t, conns[i].PgConn().CancelRequest(t.Context()))
			require.ErrorContains(t, <-ended, "due to user request")
			f.awaitSleepers(t, ofToken-i)
		}
		require.NoError(t, conns[0].PgConn().Exec(t.Context(), "select 1").Close())
	})

	t.Run("a revocation ends open sessions and their queries", func(t *testing.T) {
		token := f.token(t, api.RoleRead)
		url := urlOf(address, token.Secret, plain)
		idle, next, ended := connect(t, url), connect(t, url), sleep(connect(t, url))
		f.awaitSleepers(t, 1)
		_, err := access.RevokeToken(t.Context(), f.DB, token.ID)
		require.NoError(t, err)
		require.Error(t, next.PgConn().Exec(t.Context(), "select 1").Close())
		require.ErrorContains(t, <-ended, "revoked")
		_, err = idle.PgConn().ReceiveMessage(t.Context())
		require.ErrorContains(t, err, "revoked")
		f.awaitSleepers(t, 0)
	})
}
