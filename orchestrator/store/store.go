// Package store keeps the farm's state in Postgres. No other package speaks to the database.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"
)

// Errors that callers tell apart. Each is wrapped with what it is about.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
	// ErrInvalid means that the database refused the values or the statement; trying again cannot help.
	ErrInvalid = errors.New("invalid")
)

// kindError reads as its message alone, but is one of the errors above.
type kindError struct {
	kind    error
	message string
}

func (e kindError) Error() string { return e.message }
func (e kindError) Unwrap() error { return e.kind }

func errorOf(kind error, format string, args ...any) error {
	return kindError{kind, fmt.Sprintf(format, args...)}
}

// Store is a migrated database.
type Store struct {
	pool *pgxpool.Pool
	// longestPause is how long a transaction may be idle before Postgres ends it.
	longestPause time.Duration
	// detecting keeps those who wait for a round of change detection from using up the pool.
	detecting *semaphore.Weighted
	// lastFullDisk is when a write last found the disk full.
	lastFullDisk *atomic.Pointer[time.Time]
	// FarmID tells this farm's workflows from those of others in one Temporal namespace.
	FarmID string
	// SigningKey is a secret that all orchestrators of the farm share.
	SigningKey []byte
}

// Open connects, and brings the schema up to date.
func Open(ctx context.Context, url string) (*Store, error) {
	s, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	if err := s.prepare(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// connect leaves the database as it is.
func connect(ctx context.Context, url string) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errorOf(ErrInvalid, "the database URL: %v", err)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = 16
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	return &Store{pool: pool, longestPause: time.Minute, detecting: semaphore.NewWeighted(1), lastFullDisk: new(atomic.Pointer[time.Time])}, err
}

func (s *Store) prepare(ctx context.Context) error {
	if err := s.migrate(ctx); err != nil {
		return err
	}
	var err error
	if s.FarmID, err = s.setting(ctx, "farm-id", strings.ToLower(rand.Text()[:10])); err != nil {
		return err
	}
	key, err := s.setting(ctx, "signing-key", rand.Text()+rand.Text())
	s.SigningKey = []byte(key)
	return err
}

// setting returns the stored value of key, storing first if there is none yet.
func (s *Store) setting(ctx context.Context, key, first string) (value string, err error) {
	err = s.pool.QueryRow(ctx, `
		INSERT INTO kfarm.settings VALUES ($1, $2)
		ON CONFLICT (key) DO UPDATE SET key = excluded.key RETURNING value`, key, first).Scan(&value)
	return value, err
}

// Now is the time by the database's clock.
func (s *Store) Now(ctx context.Context) (now time.Time, err error) {
	err = s.pool.QueryRow(ctx, `SELECT now()`).Scan(&now)
	return now, err
}

// Close ends all connections.
func (s *Store) Close() { s.pool.Close() }

// querier is a pool, a connection or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// all reads each row into the fields of a T, in order.
func all[T any](ctx context.Context, q querier, sql string, args ...any) ([]T, error) {
	rows, _ := q.Query(ctx, sql, args...) // The rows carry the error too.
	values, err := pgx.CollectRows(rows, pgx.RowToStructByPos[T])
	return values, classify(err)
}

// column reads rows of one value each.
func column[T any](ctx context.Context, q querier, sql string, args ...any) ([]T, error) {
	rows, _ := q.Query(ctx, sql, args...)
	values, err := pgx.CollectRows(rows, pgx.RowTo[T])
	return values, classify(err)
}

// one is like all for exactly one row; what names it if it is missing.
func one[T any](ctx context.Context, q querier, what, sql string, args ...any) (T, error) {
	var missing T
	values, err := all[T](ctx, q, sql, args...)
	if err != nil {
		return missing, err
	}
	if len(values) == 0 {
		return missing, errorOf(ErrNotFound, "there is no %s", what)
	}
	return values[0], nil
}

func (s *Store) exec(ctx context.Context, sql string, args ...any) (changed int64, err error) {
	tag, err := s.pool.Exec(ctx, sql, args...)
	return tag.RowsAffected(), classify(s.noteFullDisk(err))
}

func (s *Store) transact(ctx context.Context, body func(pgx.Tx) error) error {
	// Postgres takes hours to notice an orchestrator that has lost power, and would keep its runs locked until then.
	begin := fmt.Sprint("BEGIN; SET LOCAL idle_in_transaction_session_timeout = ", s.longestPause.Milliseconds())
	return classify(s.noteFullDisk(pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: begin}, body)))
}

// takeTurn locks a row until the transaction ends. An advisory lock would not do: the read-only login could take that too.
func takeTurn(ctx context.Context, tx pgx.Tx, name string) error {
	_, err := tx.Exec(ctx, `INSERT INTO kfarm.settings VALUES ($1, '') ON CONFLICT (key) DO UPDATE SET value = ''`, "turn-"+name)
	return err
}

// classify marks the errors that are the fault of the values, by their SQLSTATE.
func classify(err error) error {
	const uniqueViolation, dataException, integrityViolation = "23505", "22", "23"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return err
	case refusal.Code == uniqueViolation:
		return errorOf(ErrConflict, "%s", refusal.Message)
	case strings.HasPrefix(refusal.Code, dataException), strings.HasPrefix(refusal.Code, integrityViolation):
		return errorOf(ErrInvalid, "%s", refusal.Message)
	default:
		return err
	}
}

// CreateDatabase makes a database on the server at url, unless it is there.
func CreateDatabase(ctx context.Context, url, name string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	existing, err := column[string](ctx, conn, `SELECT datname::text FROM pg_database WHERE datname = $1`, name)
	if err != nil || len(existing) > 0 {
		return err
	}
	_, err = conn.Exec(ctx, "CREATE DATABASE "+pgx.Identifier{name}.Sanitize())
	return err
}
