package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

const tokenColumns = `id, role, coalesce((SELECT m.name FROM kfarm.machines m WHERE m.id = machine_id), name) AS name,
	coalesce(machine_id::text, '') AS machine_id, created_at, expires_at, revoked_at, only_projects`

// CreateToken makes a token. Its secret is returned this once.
func CreateToken(ctx context.Context, pool *db.Pool, request api.TokenRequest) (api.Token, error) {
	return IssueToken(ctx, pool, request, nil)
}

// IssueToken is CreateToken within a transaction, and for a machine if one is given.
func IssueToken(ctx context.Context, q db.Querier, request api.TokenRequest, machineID *string) (api.Token, error) {
	secret := newSecret()
	token, err := db.OneByName[api.Token](ctx, q, "new token", `
		INSERT INTO kfarm.tokens (sha256, role, name, machine_id, expires_at, only_projects) VALUES (@hash, @role, @name, @machine, @expires_at, @only_projects)
		RETURNING `+tokenColumns,
		pgx.StrictNamedArgs{
			"hash": hash(secret), "role": request.Role, "name": request.Name, "machine": machineID, "expires_at": request.ExpiresAt,
			"only_projects": request.OnlyProjects,
		})
	token.Secret = secret
	return token, err
}

// newSecret has a prefix that lets secret scanners, and package mask, know it. With 130 random bits, a plain hash is enough.
func newSecret() string { return "kfarm_" + rand.Text() }

func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Authenticate returns the token with this secret, or db.ErrNotFound if it is unknown, expired or revoked.
func Authenticate(ctx context.Context, pool *db.Pool, secret string) (api.Token, error) {
	return db.OneByName[api.Token](ctx, pool, "such token, or it has expired or been revoked", `
		SELECT `+tokenColumns+` FROM kfarm.tokens
		WHERE sha256 = $1 AND revoked_at IS NULL AND coalesce(expires_at > now(), true)`, hash(secret))
}

// Tokens lists all tokens, oldest first.
func Tokens(ctx context.Context, pool *db.Pool) ([]api.Token, error) {
	return db.AllByName[api.Token](ctx, pool, `SELECT `+tokenColumns+` FROM kfarm.tokens ORDER BY id`)
}

// RevokeToken ends a token for good. A machine that loses its token counts as stopped.
func RevokeToken(ctx context.Context, pool *db.Pool, id int64) (api.Token, error) {
	return db.OneByName[api.Token](ctx, pool, fmt.Sprint("token ", id), `
		WITH stop AS (
			UPDATE kfarm.machines SET presence = 'stopped'
			WHERE id = (SELECT machine_id FROM kfarm.tokens WHERE id = $1 AND revoked_at IS NULL))
		UPDATE kfarm.tokens SET revoked_at = coalesce(revoked_at, now()) WHERE id = $1
		RETURNING `+tokenColumns, id)
}
