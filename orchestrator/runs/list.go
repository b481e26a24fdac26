package runs

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// Find lists the runs that meet a filter, newest first, and no tunings. A Limit of 0 is none.
func Find(ctx context.Context, q db.Querier, f api.RunFilter) ([]api.Run, error) {
	// Planned for its values, the query drops the conditions that are not given, and so finds open runs by their index.
	return db.AllByName[api.Run](ctx, q, `
		SELECT `+runColumns+` FROM kfarm.runs
		WHERE NOT tuning
			AND (@project::text = '' OR project = @project) AND (@branch::text = '' OR branch = @branch) AND (@suite::text = '' OR suite = @suite)
			AND (coalesce(@verdicts::text[], '{}') = '{}' OR verdict = ANY (@verdicts))
			AND (coalesce(@states::text[], '{}') = '{}' OR state = ANY (@states))
			AND (NOT @open::boolean OR finished_at IS NULL)
			AND created_at >= @since AND (@endless::boolean OR created_at < @until)
			AND (@before::bigint = 0 OR id < @before)
		ORDER BY id DESC LIMIT nullif(@limit::integer, 0)`,
		db.PlanAnew, pgx.StrictNamedArgs{
			"project": f.Project, "branch": f.Branch, "suite": f.Suite, "verdicts": f.Verdicts, "states": f.States, "open": f.Open,
			"since": f.Since, "until": f.Until, "endless": f.Until.IsZero(), "before": f.Before, "limit": f.Limit,
		})
}
