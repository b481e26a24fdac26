package access

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/time/rate"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// A shared link's secret is no token, so only the routes that ask AdmitShare know it.

// The limits on shared links. The rate is for each link, on each orchestrator.
const (
	MaxSharesOfToken       = 1000
	ShareRequestsPerSecond = 30
	ShareRequestBurst      = 100
)

const (
	shareColumns = `s.id, s.name, s.page, coalesce(s.run_id, 0) AS run_id, s.series_ids, s.branches, s.token_id, t.name AS token_name,
		s.created_at, least(s.expires_at, t.expires_at) AS expires_at`
	shareWorks = `t.id = s.token_id AND t.revoked_at IS NULL AND least(s.expires_at, t.expires_at) > now()`
)

// shareKey keeps a link's limiter apart from that of the token with the same number.
type shareKey int64

// AdmitShare returns the link whose secret is in an Authorization header.
func (g *Guard) AdmitShare(ctx context.Context, authorization string) (api.Share, error) {
	share, err := db.OneByName[api.Share](ctx, g.DB, "such link", `
		SELECT `+shareColumns+` FROM kfarm.shares s, kfarm.tokens t WHERE s.sha256 = $1 AND `+shareWorks,
		hash(strings.TrimPrefix(authorization, "Bearer ")))
	switch {
	case errors.Is(err, db.ErrNotFound):
		return share, Refusal{http.StatusUnauthorized, "the link has expired, has been revoked, or was not copied whole"}
	case err != nil:
		return share, err
	}
	limiter, _ := g.limiters.LoadOrStore(shareKey(share.ID), rate.NewLimiter(ShareRequestsPerSecond, ShareRequestBurst))
	if !limiter.(*rate.Limiter).Allow() {
		return share, Refusal{http.StatusTooManyRequests, fmt.Sprintf("past the limit of %d requests a second for one link", ShareRequestsPerSecond)}
	}
	return share, nil
}

// IssueShare stores a link, and forgets those that have run out. Its secret is returned this once.
func IssueShare(ctx context.Context, pool *db.Pool, share api.Share, lifetime time.Duration) (api.Share, error) {
	secret := newSecret()
	share, err := db.OneByName[api.Share](ctx, pool, "room", `
		WITH expired AS (DELETE FROM kfarm.shares WHERE expires_at < now()),
		s AS (
			INSERT INTO kfarm.shares (sha256, token_id, name, page, run_id, series_ids, branches, expires_at)
			SELECT @hash, @token, @name, @page, nullif(@run::bigint, 0), @series, @branches, now() + @lifetime::interval
			WHERE (SELECT count(*) FROM kfarm.shares WHERE token_id = @token AND expires_at > now()) < @most
			RETURNING *)
		SELECT `+shareColumns+` FROM s JOIN kfarm.tokens t ON t.id = s.token_id`,
		pgx.StrictNamedArgs{
			"hash": hash(secret), "token": share.TokenID, "name": share.Name, "page": share.Page, "run": share.RunID,
			"series": share.SeriesIDs, "branches": share.Branches, "lifetime": lifetime, "most": MaxSharesOfToken,
		})
	if errors.Is(err, db.ErrNotFound) {
		return share, db.Errorf(db.ErrConflict, "a token may have %d links at a time: revoke some", MaxSharesOfToken)
	}
	share.Secret = secret
	return share, err
}

// Shares lists the working links that a token has made, or for an admin all, newest first.
func Shares(ctx context.Context, pool *db.Pool, asker api.Token) ([]api.Share, error) {
	return db.AllByName[api.Share](ctx, pool, `
		SELECT `+shareColumns+` FROM kfarm.shares s, kfarm.tokens t WHERE (s.token_id = $1 OR $2) AND `+shareWorks+` ORDER BY s.id DESC`,
		asker.ID, asker.Role == api.RoleAdmin)
}

// RevokeShare ends one of the links that Shares lists.
func RevokeShare(ctx context.Context, pool *db.Pool, asker api.Token, id int64) (api.Share, error) {
	return db.OneByName[api.Share](ctx, pool, fmt.Sprintf("link %d that still works and that this token may revoke", id), `
		DELETE FROM kfarm.shares s USING kfarm.tokens t WHERE s.id = $3 AND (s.token_id = $1 OR $2) AND `+shareWorks+` RETURNING `+shareColumns,
		asker.ID, asker.Role == api.RoleAdmin, id)
}
