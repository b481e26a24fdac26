package access

import (
	"context"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// StartSession lets secret stand for a token until the given time, and forgets the sessions that have run out.
func StartSession(ctx context.Context, pool *db.Pool, secret string, tokenID int64, until time.Time) error {
	_, err := pool.Exec(ctx, `
		WITH expired AS (DELETE FROM kfarm.sessions WHERE expires_at < now())
		INSERT INTO kfarm.sessions (sha256, token_id, expires_at) VALUES ($1, $2, $3)`, hash(secret), tokenID, until)
	return err
}

// SessionToken returns the token that a session stands for, or db.ErrNotFound if either has ended.
func SessionToken(ctx context.Context, pool *db.Pool, secret string) (api.Token, error) {
	return db.OneByName[api.Token](ctx, pool, "such session, or it has ended", `
		SELECT `+tokenColumns+` FROM kfarm.tokens
		WHERE id = (SELECT token_id FROM kfarm.sessions WHERE sha256 = $1 AND expires_at > now())
			AND revoked_at IS NULL AND coalesce(expires_at > now(), true)`, hash(secret))
}

// EndSession forgets a session, if there is one.
func EndSession(ctx context.Context, pool *db.Pool, secret string) error {
	_, err := pool.Exec(ctx, `DELETE FROM kfarm.sessions WHERE sha256 = $1`, hash(secret))
	return err
}
