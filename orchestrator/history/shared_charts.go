package history

import (
	"context"
	"net/url"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// moveShares has links to charts follow their results from the old series to the new ones. A page has one name, so a link
// of which only some series have moved stays with the rest.
func moveShares(ctx context.Context, tx pgx.Tx, oldIDs, newIDs []int64) error {
	type link struct {
		ID    int64
		Page  string
		Names []string
	}
	links, err := db.All[link](ctx, tx, `
		UPDATE kfarm.shares SET series_ids = ARRAY (
			SELECT DISTINCT coalesce(new_id, old_id) FROM unnest(series_ids) old_id
			LEFT JOIN unnest($1::bigint[], $2::bigint[]) AS moved (old_id, new_id) USING (old_id) ORDER BY 1)
		WHERE series_ids && $1
		RETURNING id, page, ARRAY (SELECT DISTINCT name FROM kfarm.series WHERE id = ANY (series_ids) ORDER BY 1)`, oldIDs, newIDs)
	if err != nil {
		return err
	}
	for _, l := range links {
		page, err := url.Parse(l.Page)
		if err != nil {
			return err
		}
		view := page.Query()
		if slices.Contains(l.Names, view.Get("name")) {
			continue
		}
		view.Set("name", l.Names[0])
		page.RawQuery = view.Encode()
		if _, err := tx.Exec(ctx, `UPDATE kfarm.shares SET page = $2 WHERE id = $1`, l.ID, page.String()); err != nil {
			return err
		}
	}
	return nil
}
