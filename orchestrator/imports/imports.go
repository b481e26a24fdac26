// Package imports stores results that were measured outside the farm, as runs without jobs. Sending a file twice adds
// nothing: a result that repeats a stored one of the same run is recognised by its figures, and left out.
package imports

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
)

// Store stores all of a request or none, less what repeats an earlier import.
func Store(ctx context.Context, pool *db.Pool, request api.Import) (done api.Imported, err error) {
	if request.More && request.ID == "" {
		return done, db.Errorf(db.ErrInvalid, "a request with more needs an import_id")
	}
	err = pool.Transact(ctx, func(tx pgx.Tx) error {
		if err := db.Lock(ctx, tx, db.ImportsLock); err != nil {
			return err
		}
		im := &importer{Import: request, tx: tx}
		for _, step := range []func(context.Context) error{im.groupRuns, im.findRuns, im.dropRepeats, im.createRuns, im.addResults, im.judgeRuns} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		done = im.done
		return nil
	})
	return done, err
}

// importer takes one request through its steps.
type importer struct {
	api.Import
	tx   pgx.Tx
	now  time.Time
	runs []*importedRun
	done api.Imported
}

// importedRun is all that a request has for one machine, commit, branch and date.
type importedRun struct {
	api.ImportOrigin
	key []byte
	// formerKey is the key of api.ImportedRun.WithoutHeader, if any.
	formerKey []byte
	rows      []*history.Row
	// id and formerID are 0 while there is no such run.
	id, formerID int64
}

// anonymous reports whether only the moment of its import tells the run from others.
func (r *importedRun) anonymous() bool { return r.Commit == "" && r.Date == nil }

// dateOf is a run's date, unless it has none or one in the future.
func (im *importer) dateOf(run *importedRun) time.Time {
	if run.Date == nil || run.Date.After(im.now) {
		return im.now
	}
	return *run.Date
}

// runKey is stored in runs.import_key, and so must never change.
func (im *importer) runKey(machineID string, origin api.ImportOrigin) []byte {
	if origin.Date != nil {
		origin.Date = new(origin.Date.UTC().Truncate(time.Microsecond))
	}
	encoded, _ := json.Marshal([]any{im.Project, im.Suite, machineID, origin.Commit, origin.Branch, origin.Date}) // They have just been decoded from JSON.
	sum := sha256.Sum256(encoded)
	return sum[:]
}

// groupRuns turns the request into rows, each with its series.
func (im *importer) groupRuns(ctx context.Context) error {
	if err := im.tx.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&im.now); err != nil {
		return err
	}
	machines, err := im.machineIDs(ctx)
	if err != nil {
		return err
	}
	spec := job.Spec{
		ID: job.ID{Variant: im.Variant, DType: im.DType, Backend: im.Backend},
		Op: job.CommandOp, Definition: job.CommandDefinition, Timer: job.TimerHarness, Params: json.RawMessage("{}"),
	}
	byKey := map[string]*importedRun{}
	var all []*history.Row
	for _, sent := range im.Runs {
		origin := api.ImportOrigin{Machine: sent.Machine, Commit: sent.Commit, Branch: sent.Branch, Date: sent.Date}
		key := im.runKey(machines[sent.Machine], origin)
		run := byKey[string(key)]
		if run == nil {
			run = &importedRun{ImportOrigin: origin, key: key}
			byKey[string(key)], im.runs = run, append(im.runs, run)
		}
		if former := sent.WithoutHeader; former != nil {
			run.formerKey = im.runKey(machines[former.Machine], *former)
		}
		results := job.Result{Parts: sent.Results}.Expand(spec)
		for i := range results {
			row := &history.Row{Result: &results[i], MachineID: machines[sent.Machine], MeasuredAt: im.dateOf(run)}
			run.rows, all = append(run.rows, row), append(all, row)
		}
	}
	// Runs dated in the future all count as now, so only their order of arrival can keep them in order.
	future := func(run *importedRun) time.Time {
		if run.Date != nil && run.Date.After(im.now) {
			return *run.Date
		}
		return im.now
	}
	slices.SortStableFunc(im.runs, func(a, b *importedRun) int { return future(a).Compare(future(b)) })
	return history.AssignSeries(ctx, im.tx, im.Project, im.Suite, spec, all)
}

// machineIDs maps names to IDs. A machine that is new is made retired: it has no worker, and one that enrols under its name gets its history.
func (im *importer) machineIDs(ctx context.Context) (map[string]string, error) {
	_, err := im.tx.Exec(ctx, `
		INSERT INTO kfarm.machines (name, protocol, canary_due_at, hold, hold_reason)
		SELECT DISTINCT unnest($1::text[]), $2::integer, now(), 'retired', 'known only from imports' ON CONFLICT DO NOTHING`,
		db.Array(im.Runs, func(run api.ImportedRun) string { return run.Machine }), api.WorkerProtocol)
	if err != nil {
		return nil, err
	}
	var ids map[string]string
	err = im.tx.QueryRow(ctx, `SELECT jsonb_object_agg(name, id) FROM kfarm.machines`).Scan(&ids)
	return ids, err
}

// findRuns finds the stored runs that the request adds to. For an anonymous one, that is one which this same import began.
func (im *importer) findRuns(ctx context.Context) error {
	var keys [][]byte
	for _, run := range im.runs {
		keys = append(keys, run.key, run.formerKey)
	}
	found, err := db.All[struct {
		Key   string
		ID    int64
		Begun bool
	}](ctx, im.tx, `
		SELECT encode(import_key, 'hex'), id, false FROM kfarm.runs WHERE import_key = ANY ($1)
		UNION ALL SELECT request->>'origin', id, true FROM kfarm.runs WHERE unfinished_imports <> '{}' AND $2 = ANY (unfinished_imports)`,
		db.PlanAnew, keys, im.ID)
	keyed, begun := map[string]int64{}, map[string]int64{}
	for _, run := range found {
		if run.Begun {
			begun[run.Key] = run.ID
		} else {
			keyed[run.Key] = run.ID
		}
	}
	for _, run := range im.runs {
		key := hex.EncodeToString(run.key)
		if run.id, run.formerID = keyed[key], keyed[hex.EncodeToString(run.formerKey)]; run.anonymous() {
			run.id = begun[key]
		}
	}
	return err
}

// createRuns makes those that are missing. An anonymous run gets a key that no later import has.
func (im *importer) createRuns(ctx context.Context) error {
	missing := slices.DeleteFunc(slices.Clone(im.runs), func(run *importedRun) bool { return run.id != 0 })
	ids, err := db.Column[int64](ctx, im.tx, `
		WITH made AS (
			INSERT INTO kfarm.runs (project, suite, commit_sha, branch, dirty, priority, attended, request, import_key, notes, created_at, finished_at, state, verdict)
			SELECT @project, @suite, nullif(commit_sha, ''), nullif(branch, ''), false, 3, false,
				jsonb_strip_nulls(jsonb_build_object('default_branch', nullif(@default_branch, ''), 'origin', encode(key, 'hex'))),
				CASE WHEN anonymous THEN uuid_send(gen_random_uuid()) ELSE key END, '{imported}', date, date, 'finished', 'incomplete'
			FROM unnest(@commits::text[], @branches::text[], @dates::timestamptz[], @keys::bytea[], @anonymous::boolean[])
				WITH ORDINALITY AS sent (commit_sha, branch, date, key, anonymous, position)
			ORDER BY position RETURNING id)
		SELECT id FROM made ORDER BY id`,
		pgx.NamedArgs{
			"project": im.Project, "suite": im.Suite, "default_branch": im.DefaultBranch,
			"commits":   db.Array(missing, func(run *importedRun) string { return run.Commit }),
			"branches":  db.Array(missing, func(run *importedRun) string { return run.Branch }),
			"dates":     db.Array(missing, im.dateOf),
			"keys":      db.Array(missing, func(run *importedRun) []byte { return run.key }),
			"anonymous": db.Array(missing, (*importedRun).anonymous),
		})
	for i, id := range ids {
		missing[i].id = id
	}
	return err
}

func (im *importer) runIDs() []int64 {
	return db.Array(im.runs, func(run *importedRun) int64 { return run.id })
}

func (im *importer) addResults(ctx context.Context) error {
	// Read only now, since a new run can move the other runs of its commit.
	type lockedRun struct {
		history.RunPlace
		ResultCount int
	}
	locked, err := db.All[lockedRun](ctx, im.tx, `
		SELECT id, commit_time, mainline, excluded_at IS NOT NULL, result_count FROM kfarm.runs WHERE id = ANY ($1) FOR NO KEY UPDATE`, db.PlanAnew, im.runIDs())
	if err != nil {
		return err
	}
	byID := map[int64]*lockedRun{}
	for i := range locked {
		byID[locked[i].ID] = &locked[i]
	}
	var rows []*history.Row
	for _, run := range im.runs {
		for i, row := range run.rows {
			row.Run, row.Arrival = &byID[run.id].RunPlace, byID[run.id].ResultCount+i+1
		}
		rows = append(rows, run.rows...)
		if run.Date != nil && run.Date.After(im.now) {
			im.done.Redated += len(run.rows)
		}
	}
	im.done.Added = len(rows)
	return history.CopyResults(ctx, im.tx, rows)
}

// judgeRuns counts the new results and renews the verdicts. An import's last request also releases the runs of its earlier ones.
func (im *importer) judgeRuns(ctx context.Context) error {
	_, err := im.tx.Exec(ctx, `
		WITH touched AS (
			SELECT id, sum(added) AS added FROM (
				SELECT * FROM unnest(@runs::bigint[], @added::integer[])
				UNION ALL SELECT id, 0 FROM kfarm.runs WHERE NOT @more AND unfinished_imports <> '{}' AND @import = ANY (unfinished_imports)
			) listed (id, added) GROUP BY id)
		UPDATE kfarm.runs run SET (result_count, unfinished_imports, verdict) = (
			SELECT run.result_count + touched.added, unfinished, kfarm.verdict_of_import(run.id, unfinished <> '{}')
			FROM array_cat(array_remove(run.unfinished_imports, @import), CASE WHEN @more THEN ARRAY[@import] END) AS unfinished)
		FROM touched WHERE run.id = touched.id`,
		db.PlanAnew, pgx.NamedArgs{
			"runs": im.runIDs(), "added": db.Array(im.runs, func(run *importedRun) int { return len(run.rows) }), "import": im.ID, "more": im.More,
		})
	return err
}
