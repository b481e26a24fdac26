package history

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// chosenSeries is a series that is to be renamed or deleted.
type chosenSeries struct {
	ID                              int64
	Suite, Name, Variant, MachineID string
	Results                         int
	// NewName and Joins are set in a renaming.
	NewName string `db:"-"`
	Joins   bool   `db:"-"`
}

func idsOf(chosen []chosenSeries) []int64 {
	return db.Array(chosen, func(s chosenSeries) int64 { return s.ID })
}

// chooseSeries lists those that meet a filter and have results, by suite and name. Unless it is empty, they are of the name under, or below it.
func chooseSeries(ctx context.Context, tx pgx.Tx, f api.SeriesFilter, under string) ([]chosenSeries, error) {
	return db.All[chosenSeries](ctx, tx, `
		SELECT s.id, s.suite, s.name, s.variant, s.machine_id::text, r.results
		FROM kfarm.series s JOIN kfarm.machines m ON m.id = s.machine_id, LATERAL (SELECT count(*) AS results FROM kfarm.results WHERE series_id = s.id) r
		WHERE s.project = @project AND @suite IN ('', s.suite) AND @machine IN ('', m.name) AND (@under::text = '' OR starts_with(s.name || '/', @under || '/'))
			AND (coalesce(@names::text[], '{}') = '{}' OR s.name LIKE ANY (@names))
			AND (coalesce(@variants::text[], '{}') = '{}' OR s.variant = ANY (@variants))
			AND (coalesce(@backends::text[], '{}') = '{}' OR s.backend = ANY (@backends))
			AND (coalesce(@dtypes::text[], '{}') = '{}' OR s.dtype = ANY (@dtypes)) AND r.results > 0
		ORDER BY s.suite, s.name, s.variant`,
		db.PlanAnew, pgx.StrictNamedArgs{
			"project": f.Project, "suite": f.Suite, "machine": f.Machine, "under": under, "names": db.LikePatterns(f.Cases),
			"variants": f.Variants, "backends": f.Backends, "dtypes": f.DTypes,
		})
}

// describeChange counts what hangs on some series.
func describeChange(ctx context.Context, tx pgx.Tx, project string, chosen []chosenSeries) (api.SeriesChange, error) {
	change := api.SeriesChange{Project: project, Series: len(chosen), Names: []api.SeriesNamed{}}
	var suites []string
	for rest := chosen; len(rest) > 0; {
		first, machines := rest[0], map[string]bool{}
		named := api.SeriesNamed{Suite: first.Suite, Name: first.Name, NewName: first.NewName}
		for ; len(rest) > 0 && rest[0].Suite == first.Suite && rest[0].Name == first.Name; rest = rest[1:] {
			s := rest[0]
			named.Variants, named.Results, named.Joins = append(named.Variants, s.Variant), named.Results+s.Results, named.Joins || s.Joins
			machines[s.MachineID] = true
		}
		named.Variants, named.Machines = slices.Compact(named.Variants), len(machines)
		change.NameCount, change.Results, suites = change.NameCount+1, change.Results+named.Results, append(suites, first.Suite)
		if len(change.Names) < api.MaxListedSeries {
			change.Names = append(change.Names, named)
		}
	}
	err := tx.QueryRow(ctx, `
		SELECT (SELECT count(DISTINCT run_id) FROM kfarm.results WHERE series_id = ANY ($1)),
			(SELECT count(*) FROM kfarm.change_points WHERE series_id = ANY ($1) AND NOT withdrawn),
			ARRAY (SELECT id FROM kfarm.runs WHERE finished_at IS NULL AND NOT tuning AND project = $2 AND suite = ANY ($3) ORDER BY id)`,
		db.PlanAnew, idsOf(chosen), project, slices.Compact(suites)).Scan(&change.Runs, &change.Steps, &change.OpenRuns)
	return change, err
}

// changeSeries runs body in a transaction. One that will write keeps change detection out meanwhile.
func changeSeries(ctx context.Context, pool *db.Pool, writes bool, body func(pgx.Tx) error) error {
	return pool.Transact(ctx, func(tx pgx.Tx) error {
		if writes {
			if err := db.Lock(ctx, tx, db.ChangesLock); err != nil {
				return err
			}
		}
		return body(tx)
	})
}

// examineAnew has change detection read the series $1 again from their first results, on every branch.
const examineAnew = `
	INSERT INTO kfarm.stale_series (series_id, branch, since_place, since_measured_at, since_result_id)
	SELECT DISTINCT ON (1, 2) r.series_id, coalesce(run.branch, ''), r.commit_time, r.measured_at, r.id
	FROM kfarm.results r JOIN kfarm.runs run ON run.id = r.run_id WHERE r.series_id = ANY ($1) AND NOT run.dirty ORDER BY 1, 2, 3, 4, 5
	ON CONFLICT (series_id, branch) DO UPDATE
	SET since_place = excluded.since_place, since_measured_at = excluded.since_measured_at, since_result_id = excluded.since_result_id`
