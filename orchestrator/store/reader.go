package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/kernelfarm/kernelfarm/internal/api"
)

const (
	// MaxQueryBytes bounds the answer to one query.
	MaxQueryBytes = 64 << 20
	// readerConnections leaves most of the server's connections to the farm itself.
	readerConnections = 20
)

// Reader runs users' SQL, as a login that can see the views and nothing else.
type Reader struct {
	URL     string
	Timeout time.Duration
}

// CreateReader makes the read-only login, or brings it back to how it should be.
func (s *Store) CreateReader(ctx context.Context, timeout time.Duration) (Reader, error) {
	password, err := s.setting(ctx, "reader-password", rand.Text())
	if err != nil {
		return Reader{}, err
	}
	// Roles belong to the whole server, which other farms may share.
	owner, name := s.pool.Config().ConnConfig, "kfarm_reader_"+s.FarmID
	role, database := pgx.Identifier{name}.Sanitize(), pgx.Identifier{owner.Database}.Sanitize()
	err = s.exclusively(ctx, func(conn *pgx.Conn) error {
		existing, err := column[string](ctx, conn, `SELECT rolname::text FROM pg_roles WHERE rolname = $1`, name)
		if err != nil {
			return err
		}
		verb := "CREATE"
		if len(existing) > 0 {
			verb = "ALTER"
		}
		// DDL takes no parameters. The password is ours, and only letters and digits.
		_, err = conn.Exec(ctx, strings.Join([]string{
			fmt.Sprintf("%s ROLE %s LOGIN CONNECTION LIMIT %d PASSWORD '%s'", verb, role, readerConnections, password),
			fmt.Sprintf("ALTER ROLE %s SET statement_timeout = %d", role, timeout.Milliseconds()),
			// Compiling a query over the views takes longer than running it.
			"ALTER ROLE " + role + " SET jit = off",
			"ALTER ROLE " + role + " SET default_transaction_read_only = on",
			"ALTER ROLE " + role + " SET idle_in_transaction_session_timeout = '1min'",
			"REVOKE TEMPORARY ON DATABASE " + database + " FROM PUBLIC",
			"REVOKE CREATE ON SCHEMA public FROM PUBLIC",
			"GRANT CONNECT ON DATABASE " + database + " TO " + role,
			"GRANT SELECT ON ALL TABLES IN SCHEMA public TO " + role,
			revokeSideEffects,
		}, ";"))
		return err
	})
	if err != nil {
		return Reader{}, fmt.Errorf("creating the read-only login (give the database user CREATEROLE, or set --sql-url): %w", err)
	}
	return Reader{URL: readerURL(owner, url.UserPassword(name, password)), Timeout: timeout}, nil
}

// revokeSideEffects closes the functions that store data or take locks even in a read-only login. Only a superuser can.
const revokeSideEffects = `DO $$ DECLARE f regprocedure; BEGIN
	IF current_setting('is_superuser') = 'on' THEN
		FOR f IN SELECT oid FROM pg_proc WHERE proname ~ '^(lo_(creat|from_bytea|put)|lowrite|pg_(try_)?advisory_.*lock|pg_notify|pg_logical_emit_message)' LOOP
			EXECUTE format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC', f);
		END LOOP;
	END IF;
END $$`

// readerURL reaches the same database as owner, the same way, as another user.
func readerURL(owner *pgx.ConnConfig, user *url.Userinfo) string {
	u := url.URL{Scheme: "postgres", User: user, Path: "/" + owner.Database}
	query := url.Values{}
	if given, err := url.Parse(owner.ConnString()); err == nil {
		for _, key := range []string{"sslmode", "sslrootcert"} {
			if value := given.Query().Get(key); value != "" {
				query.Set(key, value)
			}
		}
	}
	if port := strconv.Itoa(int(owner.Port)); strings.HasPrefix(owner.Host, "/") {
		query.Set("host", owner.Host)
		query.Set("port", port)
	} else {
		u.Host = net.JoinHostPort(owner.Host, port)
	}
	u.RawQuery = query.Encode()
	return u.String()
}

// Query runs one statement on a connection of its own, so that nothing it sets outlives it. The values are for $1, $2 and so on.
func (r Reader) Query(ctx context.Context, sql string, values ...string) (api.QueryResult, error) {
	config, err := pgconn.ParseConfig(r.URL)
	if err != nil {
		return api.QueryResult{}, err
	}
	config.RuntimeParams["statement_timeout"] = strconv.FormatInt(r.Timeout.Milliseconds(), 10)
	config.RuntimeParams["timezone"] = "UTC"
	config.RuntimeParams["datestyle"] = "ISO"
	config.MaxProtocolMessageBodyLen = MaxQueryBytes
	ctx, cancel := context.WithTimeout(ctx, r.Timeout+10*time.Second)
	defer cancel()
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return api.QueryResult{}, fmt.Errorf("connecting as the read-only login: %w", err)
	}
	// Closing rolls the transaction back.
	defer func() { _ = conn.Close(ctx) }()
	// Once a transaction has read, it cannot be made writable.
	if err := conn.Exec(ctx, "BEGIN READ ONLY; SELECT 1").Close(); err != nil {
		return api.QueryResult{}, err
	}
	params := make([][]byte, len(values))
	for i, value := range values {
		params[i] = []byte(value)
	}
	// The extended protocol refuses more than one statement.
	result, err := readAll(conn.ExecParams(ctx, sql, params, nil, nil, nil))
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Severity == "ERROR" {
		return result, errorOf(ErrInvalid, "%s", strings.TrimSpace(refusal.Message+". "+refusal.Hint))
	}
	return result, err
}
