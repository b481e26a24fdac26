package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// fullDiskMemory is how long a write that found the disk full counts against the database.
const fullDiskMemory = 30 * time.Second

// CheckWritable commits a write that changes nothing. That needs no new page, so it also recalls how real writes have fared.
func (s *Store) CheckWritable(ctx context.Context) error {
	if last := s.lastFullDisk.Load(); last != nil && time.Since(*last) < fullDiskMemory {
		return errors.New("a write has just failed because the disk of Postgres is full")
	}
	_, err := s.exec(ctx, `UPDATE kfarm.settings SET value = value WHERE key = 'farm-id'`)
	return err
}

// noteFullDisk passes err on.
func (s *Store) noteFullDisk(err error) error {
	const diskFull = "53100"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == diskFull {
		s.lastFullDisk.Store(new(time.Now()))
	}
	return err
}
