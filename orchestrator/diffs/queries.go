package diffs

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/analysis/diff"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// run is one of a side's runs.
type run struct {
	ID                    int64
	Suite, Commit         string
	CommitTime, CreatedAt time.Time
	Open                  bool
}

// usable admits the runs that can stand for their commit. Those of one commit share its time, under whatever name they have it.
const (
	// result_count still counts the results of deleted series.
	hasResults   = `(SELECT true FROM kfarm.results WHERE run_id = run.id ORDER BY arrival LIMIT 1)`
	ofTheProject = `project = @project AND @suite IN ('', suite) AND NOT tuning AND ` + hasResults
	usable       = ofTheProject + ` AND excluded_at IS NULL AND NOT dirty`
	listRuns     = `SELECT id, suite, coalesce(commit_sha, ''), commit_time, created_at, finished_at IS NULL FROM kfarm.runs run WHERE `
)

// measuredOn is true of a run that has results, other than lost ones, on the machine of the given name.
func measuredOn(name string) string {
	return `CASE WHEN run.import_key IS NULL
		THEN EXISTS (SELECT FROM kfarm.lanes l JOIN kfarm.machines m ON m.id = l.machine_id WHERE l.run_id = run.id AND m.name = ` + name + `
			AND (SELECT true FROM kfarm.jobs j, LATERAL (
				SELECT FROM kfarm.results WHERE job_id = j.id AND status NOT IN ('lost', 'cancelled') LIMIT 1) r WHERE j.lane_id = l.id LIMIT 1))
		ELSE (SELECT m.name FROM kfarm.results r JOIN kfarm.series s ON s.id = r.series_id JOIN kfarm.machines m ON m.id = s.machine_id
			WHERE r.run_id = run.id ORDER BY r.arrival LIMIT 1) = ` + name + ` END`
}

// runsOf lists the runs that stand for some code, oldest first.
func (d *differ) runsOf(ctx context.Context, t target) ([]run, error) {
	condition := map[kind]string{
		runKind:    ofTheProject + ` AND id = @name::text::bigint`,
		commitKind: usable + ` AND commit_sha IN (SELECT sha FROM kfarm.commits WHERE project = @project AND @name IN (sha, same_as))`,
		// A commit whose run is still open, or was cancelled, would seem to have lost results.
		branchKind: usable + ` AND (suite, commit_time) IN (
			SELECT DISTINCT ON (suite) suite, commit_time FROM kfarm.runs run WHERE ` + usable + ` AND coalesce(branch, '') = @name
				AND (coalesce(@machines::text[], '{}') = '{}' OR ` + measuredOn("ANY (@machines)") + `)
			ORDER BY suite, state = 'finished' DESC, commit_time DESC)`,
	}[t.kind]
	return db.All[run](ctx, d.pool, listRuns+condition+` ORDER BY id`, pgx.NamedArgs{"project": d.Project, "suite": d.Suite, "name": t.name, "machines": d.Machines})
}

// runsOfMachine lists, for each suite, a machine's runs of the last commit that another machine has too, or else of its own last.
func (d *differ) runsOfMachine(ctx context.Context, machine, other string) ([]run, error) {
	return db.All[run](ctx, d.pool, listRuns+usable+` AND (suite, commit_time) IN (
		SELECT DISTINCT ON (suite) suite, commit_time FROM kfarm.runs run WHERE `+usable+`
		GROUP BY suite, commit_time HAVING bool_or(`+measuredOn("@machine")+`)
		ORDER BY suite, bool_or(`+measuredOn("@other")+`) DESC, bool_or(mainline) DESC, bool_or(state = 'finished') DESC, commit_time DESC)
		ORDER BY id`, pgx.NamedArgs{"project": d.Project, "suite": d.Suite, "machine": machine, "other": other})
}

// resultsOf reads the results of some runs that pass the filters, oldest first. No machines means all.
func (d *differ) resultsOf(ctx context.Context, runs []run, machines []string) (kept []diff.Stored, err error) {
	rows, _ := d.pool.Query(ctx, `
		SELECT r.id, s.id, split_part(s.definition, '+', 1), s.name, s.variant, s.dtype, s.backend, s.op, m.name, r.status, coalesce(r.reason, ''),
			r.seconds, coalesce(r.timer, ''), r.cycles, r.tflops, r.gbps, coalesce(r.flops, s.flops, 0), coalesce(r.bytes, s.bytes, 0),
			r.metrics, r.metric_units, r.conditions - '{facts,defines,notes}'::text[], r.suspect,
			coalesce(r.job_id, 0), coalesce(j.name, ''), coalesce(j.variant, ''), coalesce(j.dtype, '')
		FROM kfarm.results r JOIN kfarm.series s ON s.id = r.series_id JOIN kfarm.machines m ON m.id = s.machine_id
		LEFT JOIN LATERAL (
			SELECT spec->>'name' AS name, spec->>'variant' AS variant, spec->>'dtype' AS dtype FROM kfarm.jobs
			WHERE s.op = 'command' AND id = r.job_id OFFSET 0) j ON true
		WHERE r.run_id = ANY ($1) AND (coalesce(cardinality($2::text[]), 0) = 0 OR m.name = ANY ($2)) ORDER BY r.id`,
		db.PlanAnew, db.Array(runs, func(r run) int64 { return r.ID }), machines)
	defer rows.Close()
	admits := d.Filter.Admits()
	for rows.Next() {
		var r diff.Stored
		err := rows.Scan(&r.ResultID, &r.SeriesID, &r.Definition, &r.Name, &r.Variant, &r.DType, &r.Backend, &r.Op, &r.Machine, &r.Status, &r.Reason,
			&r.Seconds, &r.Timer, &r.Cycles, &r.Stated.TFLOPs, &r.Stated.GBps, &r.Work.FLOPs, &r.Work.Bytes, &r.Metrics, &r.Units, &r.Conditions, &r.Suspect,
			&r.JobID, &r.Command.Name, &r.Command.Variant, &r.Command.DType)
		if err != nil {
			return nil, err
		}
		r.Command.Backend = r.Backend
		// A command that fails as a whole has no rows for a filter to match, and must still show.
		if !admits(r.ID) && (!r.FailedWhole() || !d.Filter.MayAdmitRows(r.ID)) {
			continue
		}
		if d.read++; d.read > api.MaxDiffResults {
			return nil, db.Errorf(db.ErrInvalid, "the sides have more than the limit of %d results: choose a suite, a machine or some cases", api.MaxDiffResults)
		}
		kept = append(kept, r)
	}
	return kept, rows.Err()
}

// historiesOf reads the figures of each series in its last trusted results up to a commit, and in the first few after it.
func historiesOf(ctx context.Context, pool *db.Pool, seriesIDs []int64, around time.Time) (map[int64][]job.Figure, error) {
	// A kernel has only a time, which the index holds.
	rows, _ := pool.Query(ctx, `
		SELECT s.id, f.figure, f.value, f.unit FROM kfarm.series s, LATERAL (
			(SELECT id, seconds, commit_time, measured_at FROM kfarm.results WHERE series_id = s.id AND counts AND trusted AND commit_time <= $2
				ORDER BY commit_time DESC, measured_at DESC LIMIT 20)
			UNION ALL
			(SELECT id, seconds, commit_time, measured_at FROM kfarm.results WHERE series_id = s.id AND counts AND trusted AND commit_time > $2
				ORDER BY commit_time, measured_at LIMIT 10)) near,
		LATERAL (
			SELECT 'seconds' AS figure, near.seconds::float8 AS value, 's' AS unit WHERE s.op <> 'command' AND near.seconds IS NOT NULL
			UNION ALL
			SELECT figure, value, unit FROM kfarm.results r, kfarm.figures_of(r) WHERE s.op = 'command' AND r.id = near.id) f
		WHERE s.id = ANY ($1) ORDER BY near.commit_time, near.measured_at, near.id`, db.PlanAnew, seriesIDs, around)
	histories := map[int64][]job.Figure{}
	var id int64
	var figure job.Figure
	_, err := pgx.ForEachRow(rows, []any{&id, &figure.Name, &figure.Value, &figure.Unit}, func() error {
		histories[id] = append(histories[id], figure)
		return nil
	})
	return histories, err
}

func machineLabels(ctx context.Context, pool *db.Pool) (map[string]map[string]string, error) {
	machines, err := db.All[struct {
		Name   string
		Labels map[string]string
	}](ctx, pool, `SELECT name, labels FROM kfarm.machines`)
	labels := map[string]map[string]string{}
	for _, m := range machines {
		labels[m.Name] = m.Labels
	}
	return labels, err
}
