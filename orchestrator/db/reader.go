package db

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

const (
	// MaxQueryBytes bounds the answer to one query.
	MaxQueryBytes = 64 << 20
	// maxRowBytes is lower, because a row is copied several times on its way to JSON.
	maxRowBytes = 16 << 20
)

// Reader runs users' SQL, as a login that can see the views and nothing else.
type Reader struct {
	URL string
	// Role, if set, is the one that Query switches to.
	Role    string
	Timeout time.Duration
	// unprinted completes URL with what whoever is shown it must not learn.
	unprinted string
}

// Query runs one statement on a connection of its own, so that nothing it sets outlives it. The values are for $1, $2 and so on.
func (r Reader) Query(ctx context.Context, sql string, values ...string) (api.QueryResult, error) {
	ctx, cancel := context.WithTimeout(ctx, r.MaxDuration())
	defer cancel()
	conn, err := r.connect(ctx)
	if err != nil {
		return api.QueryResult{}, err
	}
	// Closing rolls the transaction back.
	defer func() { _ = conn.Close(ctx) }()
	result, err := runQuery(ctx, conn, sql, values)
	return result, blameQuery(err)
}

// MaxDuration is how long a statement may keep its connection.
func (r Reader) MaxDuration() time.Duration { return r.Timeout + 10*time.Second }

func (r Reader) connect(ctx context.Context) (*pgconn.PgConn, error) {
	config, err := pgconn.ParseConfig(r.URL + r.unprinted)
	if err != nil {
		return nil, err
	}
	config.MaxProtocolMessageBodyLen = maxRowBytes
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connecting as the read-only login, which a pooler must know too: %w", err)
	}
	if err := r.begin(ctx, conn, config.User); err != nil {
		_ = conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

// begin sets the bounds within the transaction, since poolers refuse or drop them as start-up parameters.
func (r Reader) begin(ctx context.Context, conn *pgconn.PgConn, login string) error {
	// Once a transaction has read, it cannot be made writable.
	answers, err := conn.Exec(ctx, fmt.Sprintf(`BEGIN READ ONLY; SET LOCAL statement_timeout = %d; SET LOCAL timezone = 'UTC';
		SET LOCAL datestyle = ISO; SELECT session_user`, r.Timeout.Milliseconds())).ReadAll()
	if err != nil || r.Role == "" {
		return err
	}
	// The other limits are settings of the login.
	if actual := string(answers[len(answers)-1].Rows[0][0]); actual != login {
		return fmt.Errorf("a pooler signs the read-only login in as %s, which lacks its limits: remove user= from PgBouncer's entry for this database, or set --sql-url", actual)
	}
	return conn.Exec(ctx, "SET LOCAL ROLE "+pgx.Identifier{r.Role}.Sanitize()).Close()
}

// prepareQuery makes sql the unnamed statement, if it is one query.
func prepareQuery(ctx context.Context, conn *pgconn.PgConn, sql string, types []uint32) (*pgconn.StatementDescription, error) {
	// The extended protocol refuses more than one statement.
	statement, err := conn.Prepare(ctx, "", sql, types)
	if err != nil {
		return nil, err
	}
	// This keeps out DO, whose code could raise its own limits, and catch its time-out to run for ever.
	if len(statement.Fields) == 0 {
		// A query of no columns differs from such statements in having a plan.
		if _, err := conn.Prepare(ctx, "plan", "EXPLAIN "+sql, types); err != nil {
			return nil, Errorf(ErrInvalid, "permission denied: SQL is read-only, so the statement must be a query")
		}
	}
	return statement, nil
}

func runQuery(ctx context.Context, conn *pgconn.PgConn, sql string, values []string) (api.QueryResult, error) {
	statement, err := prepareQuery(ctx, conn, sql, nil)
	if err != nil {
		return api.QueryResult{}, err
	}
	params := make([][]byte, len(values))
	for i, value := range values {
		params[i] = []byte(value)
	}
	return readAll(conn.ExecPrepared(ctx, statement.Name, params, nil, nil))
}

// blameQuery makes ErrInvalid of the errors that the statement would meet again.
func blameQuery(err error) error {
	const outOfMemory, limitExceeded = "53200", "53400"
	if _, tooLong := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); tooLong {
		return Errorf(ErrInvalid, "a row of the answer is larger than the limit of %d MiB; return more and smaller rows", maxRowBytes>>20)
	}
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || refusal.Severity != "ERROR" {
		return err
	}
	hint := refusal.Hint
	if refusal.Code == outOfMemory || refusal.Code == limitExceeded {
		hint = "The statement is past the limit for one query; make it sort or gather fewer rows."
	}
	return Errorf(ErrInvalid, "%s", strings.TrimSpace(job.CleanReason(refusal.Message)+". "+hint))
}
