// Package db is the farm's connection to Postgres: the pool, transactions and locks, the kinds of error that callers
// tell apart, the upgrade of the schema, and the bounded reader that runs users' SQL. It knows no feature: each of
// the packages beside it keeps its own queries, as functions that take a Pool or a Querier.
package db

import (
	"context"
	"crypto/rand"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Pool is the connections to a migrated database.
type Pool struct {
	*pgxpool.Pool
	// idleLimit is how long a transaction may be idle before Postgres ends it.
	idleLimit time.Duration
	// lastFullDisk is when a write last found the disk full.
	lastFullDisk *atomic.Pointer[time.Time]
	// FarmID tells this farm's workflows from those of others in one Temporal namespace.
	FarmID string
	// SigningKey is a secret that all orchestrators of the farm share.
	SigningKey []byte
}

// Open connects, and brings the schema up to date.
func Open(ctx context.Context, url string) (*Pool, error) {
	p, err := Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	if err := p.prepare(ctx); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Connect is Open, but leaves the database as it is.
func Connect(ctx context.Context, url string) (*Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, Errorf(ErrInvalid, "the database URL: %v", err)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = 16
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	return &Pool{Pool: pool, idleLimit: time.Minute, lastFullDisk: new(atomic.Pointer[time.Time])}, err
}

func (p *Pool) prepare(ctx context.Context) error {
	if err := p.migrate(ctx); err != nil {
		return err
	}
	var err error
	if p.FarmID, err = p.setting(ctx, "farm-id", strings.ToLower(rand.Text()[:10])); err != nil {
		return err
	}
	key, err := p.setting(ctx, "signing-key", rand.Text()+rand.Text())
	p.SigningKey = []byte(key)
	return err
}

// setting returns the stored value of key, storing first if there is none yet.
func (p *Pool) setting(ctx context.Context, key, first string) (value string, err error) {
	err = p.QueryRow(ctx, `
		INSERT INTO kfarm.settings VALUES ($1, $2)
		ON CONFLICT (key) DO UPDATE SET key = excluded.key RETURNING value`, key, first).Scan(&value)
	return value, err
}

// Now is the time by the database's clock.
func (p *Pool) Now(ctx context.Context) (now time.Time, err error) {
	err = p.QueryRow(ctx, `SELECT now()`).Scan(&now)
	return now, err
}

// CreateDatabase makes a database on the server at url, unless it is there.
func CreateDatabase(ctx context.Context, url, name string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	existing, err := Column[string](ctx, conn, `SELECT datname::text FROM pg_database WHERE datname = $1`, name)
	if err != nil || len(existing) > 0 {
		return err
	}
	_, err = conn.Exec(ctx, "CREATE DATABASE "+pgx.Identifier{name}.Sanitize())
	return err
}
