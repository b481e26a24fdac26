package samplefarm

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/jackc/pgx/v5"
)

// table is rows to copy. Each has its own id, where the table has one.
type table struct {
	name, columns string
	rows          iter.Seq[[]any]
}

// load writes to the tables directly, with triggers and foreign keys off: through the store, ten million results would take hours.
// Check constraints still hold.
func (l *lab) load(ctx context.Context, tx pgx.Tx) error {
	var inUse bool
	if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM kfarm.machines)`).Scan(&inUse); err != nil {
		return err
	}
	if inUse {
		return errors.New("the database already holds a farm; a made-up lab goes only into an empty one")
	}
	// An index that is not in order of arrival is far cheaper to build at the end.
	var dropIndexes, createIndexes string
	err := tx.QueryRow(ctx, `
		SELECT string_agg('DROP INDEX ' || indexrelid::regclass, ';'), string_agg(pg_get_indexdef(indexrelid), ';')
		FROM pg_index WHERE indrelid = 'kfarm.results'::regclass AND NOT indisunique`).Scan(&dropIndexes, &createIndexes)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `SET LOCAL session_replication_role = replica; SET LOCAL maintenance_work_mem = '1GB';`+dropIndexes); err != nil {
		return err
	}
	for _, t := range append(l.fleetTables(), l.historyTables()...) {
		if err := t.copy(ctx, tx); err != nil {
			return fmt.Errorf("filling %s: %w", t.name, err)
		}
	}
	if _, err := tx.Exec(ctx, createIndexes+";"+deriveCeilings); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `INSERT INTO kfarm.unexamined_results (run_id) SELECT id FROM kfarm.runs WHERE $1 OR suite = $2 ORDER BY id`, l.Results == 0, trainingSuite)
	return err
}

const deriveCeilings = `
	INSERT INTO kfarm.ceilings
	SELECT s.machine_id, s.backend, max(s.flops / r.seconds) FILTER (WHERE s.op = 'peak-flops'),
		max(s.flops / r.seconds) FILTER (WHERE s.op = 'peak-matrix-flops'), max(s.bytes / r.seconds) FILTER (WHERE s.op = 'read-bandwidth')
	FROM kfarm.series s, LATERAL (SELECT min(seconds) AS seconds FROM kfarm.results WHERE series_id = s.id AND trusted) r
	WHERE s.suite = 'ceilings' GROUP BY s.machine_id, s.backend`

func (t table) copy(ctx context.Context, tx pgx.Tx) error {
	next, stop := iter.Pull(t.rows)
	defer stop()
	columns := strings.Fields(t.columns)
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"kfarm", t.name}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		row, _ := next() // Nil ends the copy.
		return row, nil
	}))
	if err == nil && columns[0] == "id" {
		_, err = tx.Exec(ctx, fmt.Sprintf(`SELECT setval(pg_get_serial_sequence('kfarm.%s', 'id'), max(id)) FROM kfarm.%[1]s`, t.name))
	}
	return err
}

// each makes a row of every item.
func each[T any](items []T, row func(T) []any) iter.Seq[[]any] {
	return func(yield func([]any) bool) {
		for _, item := range items {
			if !yield(row(item)) {
				return
			}
		}
	}
}

// orNull is SQL's null for the zero value.
func orNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// when is value, or else SQL's null.
func when(condition bool, value any) any {
	if !condition {
		return nil
	}
	return value
}
