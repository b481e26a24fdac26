package db

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/kernelfarm/kernelfarm/migrations"
)

func (p *Pool) migrate(ctx context.Context) error {
	return p.Exclusively(ctx, func(conn *pgx.Conn) error {
		if err := refuseHalfRestored(ctx, conn); err != nil {
			return err
		}
		return p.MigrateTo(ctx, conn, newestVersion)
	})
}

// newestVersion asks MigrateTo for every migration.
const newestVersion = 0

// MigrateTo brings the schema to a version. The caller holds conn from Exclusively.
func (p *Pool) MigrateTo(ctx context.Context, conn *pgx.Conn, version int64) error {
	if _, err := conn.Exec(ctx, `CREATE SCHEMA IF NOT EXISTS kfarm`); err != nil {
		return fmt.Errorf("creating the schema: %w", err)
	}
	sqlDB := stdlib.OpenDBFromPool(p.Pool)
	defer sqlDB.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, sqlDB, migrations.Files, goose.WithTableName("kfarm.migrations"))
	if err != nil {
		return err
	}
	current, newest, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("reading the schema's version: %w", err)
	}
	if needed := max(current, version); needed > newest {
		return Errorf(ErrInvalid, "the database is newer than this kfarm: its schema is at version %d, and this build knows up to %d; upgrade kfarm", needed, newest)
	}
	version = cmp.Or(version, newest)
	if _, err := provider.UpTo(ctx, version); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	if version < newest {
		// The definitions fit only the newest tables.
		return nil
	}
	return applyDefinitions(ctx, conn, version, migrations.Definitions)
}

// BeingRestored is the schema's comment from the start of a restore until it has stored everything.
const BeingRestored = "being restored"

// refuseHalfRestored keeps the empty tables of a restore that was killed from starting as a new farm.
func refuseHalfRestored(ctx context.Context, conn *pgx.Conn) error {
	var half bool
	err := conn.QueryRow(ctx, `SELECT obj_description(to_regnamespace('kfarm'), 'pg_namespace') IS NOT DISTINCT FROM $1`, BeingRestored).Scan(&half)
	if half {
		return Errorf(ErrInvalid, `a restore into this database did not finish: run "kfarm restore" again, or drop the schema kfarm to start an empty farm`)
	}
	return err
}

// RetentionInForce is an SQL condition: this database has had retention for longer than $1. With it, nothing is pruned right after an upgrade or a restore.
const RetentionInForce = `(SELECT min(tstamp) FROM kfarm.migrations WHERE version_id = 16) < now() - $1::interval`
