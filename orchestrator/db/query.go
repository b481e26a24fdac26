package db

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Querier is a pool, a connection or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// All reads each row into the fields of a T, in order.
func All[T any](ctx context.Context, q Querier, sql string, args ...any) ([]T, error) {
	rows, _ := q.Query(ctx, sql, args...) // The rows carry the error too.
	values, err := pgx.CollectRows(rows, pgx.RowToStructByPos[T])
	return values, Classify(err)
}

// AllByName is All for a wide row, whose columns are named as the fields are, case and underscores aside.
func AllByName[T any](ctx context.Context, q Querier, sql string, args ...any) ([]T, error) {
	rows, _ := q.Query(ctx, sql, args...)
	values, err := pgx.CollectRows(rows, pgx.RowToStructByName[T])
	return values, Classify(err)
}

// Column reads rows of one value each.
func Column[T any](ctx context.Context, q Querier, sql string, args ...any) ([]T, error) {
	rows, _ := q.Query(ctx, sql, args...)
	values, err := pgx.CollectRows(rows, pgx.RowTo[T])
	return values, Classify(err)
}

// One is All for exactly one row. If there is none, the ErrNotFound says that there is no what.
func One[T any](ctx context.Context, q Querier, what, sql string, args ...any) (T, error) {
	values, err := All[T](ctx, q, sql, args...)
	return first(values, err, what)
}

// OneByName is One for a wide row, as in AllByName.
func OneByName[T any](ctx context.Context, q Querier, what, sql string, args ...any) (T, error) {
	values, err := AllByName[T](ctx, q, sql, args...)
	return first(values, err, what)
}

func first[T any](values []T, err error, what string) (value T, _ error) {
	switch {
	case err != nil:
		return value, err
	case len(values) == 0:
		return value, Errorf(ErrNotFound, "there is no %s", what)
	}
	return values[0], nil
}

// Exec runs a statement, and counts the rows that it changed.
func (p *Pool) Exec(ctx context.Context, sql string, args ...any) (changed int64, err error) {
	tag, err := p.Pool.Exec(ctx, sql, args...)
	return tag.RowsAffected(), Classify(p.noteFullDisk(err))
}

// Transact runs body in a transaction, which it commits unless body fails.
func (p *Pool) Transact(ctx context.Context, body func(pgx.Tx) error) error {
	// Postgres takes hours to notice an orchestrator that has lost power, and would keep its runs locked until then.
	begin := fmt.Sprint("BEGIN; SET LOCAL idle_in_transaction_session_timeout = ", p.idleLimit.Milliseconds())
	return Classify(p.noteFullDisk(pgx.BeginTxFunc(ctx, p, pgx.TxOptions{BeginQuery: begin}, body)))
}

// Array makes one column of a statement's arrays.
func Array[T, V any](items []T, value func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}

// PlanAnew is given as a query's first argument. It keeps Postgres from reusing a plan that it made while the tables were small.
const PlanAnew = pgx.QueryExecModeCacheDescribe

// DiscardPlansFor prepares for many new rows: checks of foreign keys that were planned while the tables were small would scan them for each.
func DiscardPlansFor(ctx context.Context, tx pgx.Tx, rows int) (err error) {
	const many = 1000
	if rows > many {
		_, err = tx.Exec(ctx, `DISCARD PLANS`)
	}
	return err
}
