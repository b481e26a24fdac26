package db

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// requireOwnSession refuses a pooler that hands sessions round between transactions, where locks, LISTEN and prepared
// statements would reach other clients. Such a pooler gives two connections one process, or one connection two.
func (p *Pool) requireOwnSession(ctx context.Context, conn *pgx.Conn) error {
	other, err := p.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("connecting to Postgres: %w", err)
	}
	defer other.Release()
	// Other clients of the pooler could hide it for one round.
	const rounds = 5
	var first [2]uint32
	for round := range rounds {
		var pids [2]uint32
		for i, c := range []*pgx.Conn{conn, other.Conn()} {
			// The simple protocol leaves nothing behind in the session.
			if err := c.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&pids[i]); err != nil {
				return err
			}
		}
		if round == 0 {
			first = pids
		}
		if pids != first || pids[0] == pids[1] {
			return Errorf(ErrInvalid, "the database URL leads to a pooler in transaction or statement mode, and the farm needs sessions of its own: "+
				"connect to Postgres directly, or give this database pool_mode=session in PgBouncer")
		}
	}
	return nil
}
