package db

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// LockName names one of the farm's locks.
type LockName string

// The farm's locks. A transaction takes at most one, before it locks any row.
const (
	// CanariesLock keeps the last two machines from quarantining each other at once.
	CanariesLock LockName = "canaries"
	// ChangesLock is held by whatever writes steps or alerts.
	ChangesLock LockName = "changes"
	// ExclusionsLock keeps a ceiling from being rebuilt from a run that another transaction is excluding.
	ExclusionsLock LockName = "exclusions"
	// ImportsLock is held by imports and by whatever orders commits, which each lock many runs in an order of their own.
	ImportsLock LockName = "imports"
	// PacksLock is held to add, keep or drop a pack, so that none is dropped between being found and being kept.
	PacksLock LockName = "packs"
	// SchedulesLock makes the check of a schedule's name and of the limit on schedules hold until it is stored.
	SchedulesLock LockName = "schedules"
	// SubmissionsLock lets the second of two submissions with one key, or of two pushes, see the first.
	SubmissionsLock LockName = "submissions"
)

// Lock holds a lock until the transaction ends. It locks a row, since the read-only login could take an advisory lock too.
func Lock(ctx context.Context, tx pgx.Tx, name LockName) error {
	_, err := tx.Exec(ctx, `INSERT INTO kfarm.settings VALUES ($1, '') ON CONFLICT (key) DO UPDATE SET value = ''`, "turn-"+string(name))
	return err
}

// setUpLock is the advisory lock under which one process at a time changes the schema or roles.
const setUpLock = 0x6b6661726d

// Exclusively runs body while no other process is setting the database up.
func (p *Pool) Exclusively(ctx context.Context, body func(*pgx.Conn) error) error {
	conn, err := pgx.ConnectConfig(ctx, p.Config().ConnConfig)
	if err != nil {
		return fmt.Errorf("connecting to Postgres: %w", err)
	}
	defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()
	if err := p.requireOwnSession(ctx, conn); err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, setUpLock); err != nil {
		return err
	}
	// A pooler keeps the session after the connection closes, and may not reset it.
	defer func() { _, _ = conn.Exec(context.WithoutCancel(ctx), `SELECT pg_advisory_unlock($1)`, setUpLock) }()
	return body(conn)
}
