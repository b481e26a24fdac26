// Package shares makes links that show one run or one chart, and holds the dashboard's queries to what a link shows.
// The secrets of links are package access's.
package shares

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

// Create makes a link for a token. A chart's series are fixed now, so a machine that joins later is not shown.
func Create(ctx context.Context, pool *db.Pool, token api.Token, request api.ShareRequest) (api.Share, error) {
	share, lifetime := api.Share{TokenID: token.ID, Name: request.Name, RunID: request.RunID}, api.DefaultShareLifetime
	view, err := url.ParseQuery(request.View)
	switch {
	case err != nil:
		return share, db.Errorf(db.ErrInvalid, "the view: %v", err)
	case (request.RunID == 0) == (request.Chart == nil):
		return share, db.Errorf(db.ErrInvalid, "a link shows either a run or a chart")
	case request.Seconds > int64(api.MaxShareLifetime.Seconds()):
		return share, db.Errorf(db.ErrInvalid, "a link may last at most %d days", api.MaxShareLifetime/(24*time.Hour))
	case request.Seconds > 0:
		lifetime = time.Duration(request.Seconds) * time.Second
	}
	page := url.URL{Path: "/history"}
	if request.Chart == nil {
		page.Path = fmt.Sprint("/runs/", request.RunID)
		_, err = runs.GetOrdinary(ctx, pool, request.RunID)
	} else {
		share.SeriesIDs, share.Branches, err = resolve(ctx, pool, *request.Chart, view)
	}
	if err != nil {
		return share, err
	}
	page.RawQuery = view.Encode()
	share.Page = page.String()
	return access.IssueShare(ctx, pool, share, lifetime)
}

// resolve finds a chart's series and branches, and completes the view that draws them.
func resolve(ctx context.Context, pool *db.Pool, chart api.SharedChart, view url.Values) (series []int64, branches []string, err error) {
	type benchmark struct {
		Project, Suite string
		Series         []int64
		Mainline       bool
	}
	found, err := db.All[benchmark](ctx, pool, `
		SELECT project, suite, array_agg(series_id ORDER BY series_id), bool_or(mainline) FROM public.mainline_results
		WHERE name = @name AND @project IN ('', project) AND @suite IN ('', suite)
			AND @variant IN ('', variant) AND @dtype IN ('', dtype) AND @backend IN ('', backend)
			AND (coalesce(cardinality(@machines::text[]), 0) = 0 OR machine = ANY (@machines))
			AND (coalesce(cardinality(@series::bigint[]), 0) = 0 OR series_id = ANY (@series))
		GROUP BY project, suite ORDER BY project, suite`,
		pgx.StrictNamedArgs{
			"name": chart.Name, "project": chart.Project, "suite": chart.Suite, "variant": chart.Variant, "dtype": chart.DType,
			"backend": chart.Backend, "machines": chart.Machines, "series": chart.Series,
		})
	switch {
	case err != nil:
		return nil, nil, err
	case len(found) == 0:
		return nil, nil, db.Errorf(db.ErrNotFound, "there is no history of %.200q with these filters", chart.Name)
	case len(found) > 1:
		choices := db.Array(found[:min(len(found), 10)], func(b benchmark) string { return fmt.Sprintf("project %q, suite %q", b.Project, b.Suite) })
		return nil, nil, db.Errorf(db.ErrInvalid, "several suites have %.200q, so choose one: %s", chart.Name, strings.Join(choices, "; "))
	}
	one := found[0]
	switch branches = chart.Branches; {
	case slices.Contains(branches, api.AllBranches), len(branches) == 0 && !one.Mainline:
		branches = []string{api.AllBranches}
	case len(branches) == 0:
		branches = []string{}
	}
	if len(view) == 0 {
		view["branch"] = branches
		// Machines that are named get more room in the chart.
		view["machine"] = chart.Machines
		for _, filter := range []string{"variant", "dtype", "backend"} {
			view.Set(filter, "*")
		}
	}
	view["project"], view["suite"], view["name"] = []string{one.Project}, []string{one.Suite}, []string{chart.Name}
	return one.Series, branches, nil
}
