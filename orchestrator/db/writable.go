package db

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// fullDiskMemory is how long a write that found the disk full counts against the database.
const fullDiskMemory = 30 * time.Second

// CheckWritable commits a write that changes nothing. That needs no new page, so it also recalls how real writes have fared.
func (p *Pool) CheckWritable(ctx context.Context) error {
	if last := p.lastFullDisk.Load(); last != nil && time.Since(*last) < fullDiskMemory {
		return errors.New("a write has just failed because the disk of Postgres is full")
	}
	_, err := p.Exec(ctx, `UPDATE kfarm.settings SET value = value WHERE key = 'farm-id'`)
	return err
}

// noteFullDisk passes err on.
func (p *Pool) noteFullDisk(err error) error {
	const diskFull = "53100"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == diskFull {
		p.lastFullDisk.Store(new(time.Now()))
	}
	return err
}
