package history

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// RenameSeries files all results of a name, and of those below it, under another name, with their steps. Where that one has a
// series already, the two become one. The old series stay without results, since a run may be about to add to them.
func RenameSeries(ctx context.Context, pool *db.Pool, r api.SeriesRenaming) (change api.SeriesChange, err error) {
	switch {
	case r.New == r.Old:
		return change, db.Errorf(db.ErrInvalid, "the new name is the old one")
	case r.New != strings.TrimSpace(job.CleanReason(r.New)):
		return change, db.Errorf(db.ErrInvalid, "the new name %q is too long, has a control character, or starts or ends with a space", r.New)
	}
	err = changeSeries(ctx, pool, r.Confirm, func(tx pgx.Tx) error {
		chosen, err := chooseSeries(ctx, tx, r.SeriesFilter, r.Old)
		if err != nil {
			return err
		}
		if strings.HasPrefix(r.New, r.Old+"/") {
			// These have the new name already.
			chosen = slices.DeleteFunc(chosen, func(s chosenSeries) bool { return strings.HasPrefix(s.Name+"/", r.New+"/") })
		}
		if len(chosen) == 0 {
			return db.Errorf(db.ErrNotFound, "the project %q has no series named %q that meets the filters", r.Project, r.Old)
		}
		for i := range chosen {
			chosen[i].NewName = r.New + strings.TrimPrefix(chosen[i].Name, r.Old)
		}
		if err := findJoins(ctx, tx, chosen, r.Force); err != nil {
			return err
		}
		if change, err = describeChange(ctx, tx, r.Project, chosen); err != nil || !r.Confirm {
			return err
		}
		change.Done = true
		return refile(ctx, tx, chosen)
	})
	return change, err
}

// renamedSeries pairs each of the series $1, as old, with the one that differs only by having the name in $2, as new.
const renamedSeries = `
	FROM unnest($1::bigint[], $2::text[]) WITH ORDINALITY AS chosen (id, name, position) JOIN kfarm.series old USING (id)
	JOIN kfarm.series new ON (new.project, new.suite, new.name, new.variant, new.dtype, new.backend, new.machine_id, new.timer, new.definition) =
		(old.project, old.suite, chosen.name, old.variant, old.dtype, old.backend, old.machine_id, old.timer, old.definition) `

func newNamesOf(chosen []chosenSeries) []string {
	return db.Array(chosen, func(s chosenSeries) string { return s.NewName })
}

// findJoins marks the series whose new names have results. Two that one run has measured are two benchmarks, and joining cannot be undone.
func findJoins(ctx context.Context, tx pgx.Tx, chosen []chosenSeries, force bool) error {
	type join struct {
		Index     int
		SharedRun int64
	}
	joins, err := db.All[join](ctx, tx, `
		SELECT position - 1, coalesce((
			SELECT run_id FROM kfarm.results WHERE series_id = old.id AND status = 'ok' INTERSECT
			SELECT run_id FROM kfarm.results WHERE series_id = new.id AND status = 'ok' LIMIT 1), 0)`+renamedSeries+`
		WHERE new.id <> ALL ($1) AND EXISTS (SELECT FROM kfarm.results WHERE series_id = new.id)`, db.PlanAnew, idsOf(chosen), newNamesOf(chosen))
	for _, j := range joins {
		s := &chosen[j.Index]
		if j.SharedRun != 0 && !force {
			return db.Errorf(db.ErrConflict, "run %d measured both %q and %q, so they seem to be two benchmarks; --yes joins them all the same", j.SharedRun, s.Name, s.NewName)
		}
		s.Joins = true
	}
	return err
}

func refile(ctx context.Context, tx pgx.Tx, chosen []chosenSeries) error {
	ids, names := idsOf(chosen), newNamesOf(chosen)
	_, err := tx.Exec(ctx, `
		INSERT INTO kfarm.series (project, suite, name, variant, dtype, backend, machine_id, timer, definition, op, params, flops, bytes)
		SELECT project, suite, chosen.name, variant, dtype, backend, machine_id, timer, definition, op, params, flops, bytes
		FROM unnest($1::bigint[], $2::text[]) AS chosen (id, name) JOIN kfarm.series USING (id) ON CONFLICT DO NOTHING`, db.PlanAnew, ids, names)
	if err != nil {
		return err
	}
	var oldIDs, newIDs []int64
	err = tx.QueryRow(ctx, `
		WITH moved AS (SELECT old.id AS old_id, old.name AS old_name, new.id AS new_id, new.name AS new_name`+renamedSeries+`),
		steps AS (UPDATE kfarm.change_points SET series_id = new_id FROM moved WHERE series_id = old_id),
		queued AS (DELETE FROM kfarm.stale_series WHERE series_id = ANY ($1)),
		refiled AS (UPDATE kfarm.results SET series_id = new_id, former_name = coalesce(former_name, old_name) FROM moved WHERE series_id = old_id)
		SELECT array_agg(old_id), array_agg(new_id) FROM moved`, db.PlanAnew, ids, names).Scan(&oldIDs, &newIDs)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, examineAnew, db.PlanAnew, newIDs); err != nil {
		return err
	}
	return moveShares(ctx, tx, oldIDs, newIDs)
}
