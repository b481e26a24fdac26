package store

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/kernelfarm/kernelfarm/migrations"
)

// setUpLock is the advisory lock under which one process at a time changes the schema or roles.
const setUpLock = 0x6b6661726d

// exclusively runs body while no other process is setting the database up.
func (s *Store) exclusively(ctx context.Context, body func(*pgx.Conn) error) error {
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return fmt.Errorf("connecting to Postgres: %w", err)
	}
	// Closing the connection releases the lock.
	defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, setUpLock); err != nil {
		return err
	}
	return body(conn)
}

func (s *Store) migrate(ctx context.Context) error {
	return s.exclusively(ctx, func(conn *pgx.Conn) error {
		if err := refuseHalfRestored(ctx, conn); err != nil {
			return err
		}
		return s.migrateTo(ctx, conn, newestVersion)
	})
}

// newestVersion asks migrateTo for every migration.
const newestVersion = 0

func (s *Store) migrateTo(ctx context.Context, conn *pgx.Conn, version int64) error {
	if _, err := conn.Exec(ctx, `CREATE SCHEMA IF NOT EXISTS kfarm`); err != nil {
		return fmt.Errorf("creating the schema: %w", err)
	}
	db := stdlib.OpenDBFromPool(s.pool)
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithTableName("kfarm.migrations"))
	if err != nil {
		return err
	}
	current, newest, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("reading the schema's version: %w", err)
	}
	if needed := max(current, version); needed > newest {
		return errorOf(ErrInvalid, "the database is newer than this kfarm: its schema is at version %d, and this build knows up to %d; upgrade kfarm", needed, newest)
	}
	if _, err := provider.UpTo(ctx, cmp.Or(version, newest)); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	return nil
}
