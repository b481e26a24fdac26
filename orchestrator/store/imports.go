package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/job"
)

// Import stores all of a request or none. A result is known if its run, name and figures are.
func (s *Store) Import(ctx context.Context, request api.Import) (done api.Imported, err error) {
	err = s.transact(ctx, func(tx pgx.Tx) error {
		// One import at a time, so that two cannot lock the same runs in different orders.
		if err := takeTurn(ctx, tx, "imports"); err != nil {
			return err
		}
		for _, run := range request.Runs {
			added, err := importRun(ctx, tx, request, run)
			if err != nil {
				return err
			}
			done.Added, done.Known = done.Added+added, done.Known+len(run.Results)-added
		}
		return nil
	})
	return done, err
}

func keyOf(values ...any) []byte {
	encoded, _ := json.Marshal(values) // They have just been decoded from JSON.
	sum := sha256.Sum256(encoded)
	return sum[:]
}

func importRun(ctx context.Context, tx pgx.Tx, request api.Import, run api.ImportedRun) (added int, err error) {
	row := resultRow{date: run.Date}
	if run.Date != nil {
		row.date = new(run.Date.UTC().Truncate(time.Microsecond))
	}
	// A machine that is new is made retired: it has no worker, and one that enrols under its name gets its history.
	err = tx.QueryRow(ctx, `
		WITH made AS (
			INSERT INTO kfarm.machines (name, protocol, canary_due_at, hold, hold_reason) VALUES ($1, $2, now(), 'retired', 'known only from imports')
			ON CONFLICT DO NOTHING RETURNING id)
		SELECT id::text FROM made UNION ALL SELECT id::text FROM kfarm.machines WHERE name = $1`, run.Machine, api.WorkerProtocol).Scan(&row.machineID)
	if err != nil {
		return 0, err
	}
	runKey := keyOf(request.Project, request.Suite, row.machineID, run.Commit, run.Branch, row.date)
	var verdict job.Verdict
	err = tx.QueryRow(ctx, `
		INSERT INTO kfarm.runs (project, suite, commit_sha, branch, dirty, priority, attended, request, import_key, notes, created_at, finished_at, state, verdict)
		VALUES ($1, $2, nullif($3, ''), nullif($4, ''), false, 3, false, jsonb_strip_nulls(jsonb_build_object('default_branch', nullif($7, ''))),
			$5, '{imported}', coalesce($6, now()), coalesce($6, now()), 'finished', 'incomplete')
		ON CONFLICT (import_key) DO UPDATE SET import_key = excluded.import_key RETURNING id, result_count, verdict`,
		request.Project, request.Suite, run.Commit, run.Branch, runKey, row.date, request.DefaultBranch).Scan(&row.runID, &row.arrival, &verdict)
	if err != nil {
		return 0, err
	}

	spec := job.Spec{
		ID: job.ID{Variant: request.Variant, DType: request.DType, Backend: request.Backend},
		Op: job.CommandOp, Definition: job.CommandDefinition, Timer: job.TimerHarness, Params: json.RawMessage("{}"),
	}
	keys := make([][]byte, len(run.Results))
	for i, part := range run.Results {
		keys[i] = keyOf(runKey, spec.ID, part)
	}
	stored, err := column[[]byte](ctx, tx, `SELECT import_key FROM kfarm.results WHERE import_key = ANY ($1)`, keys)
	if err != nil {
		return 0, err
	}
	known := map[string]bool{}
	for _, key := range stored {
		known[string(key)] = true
	}

	// The old verdict stands for the old rows, so that a large run is not read again for each request.
	var tally job.Tally
	if row.arrival > 0 {
		tally = map[job.Verdict]job.Tally{job.VerdictPass: {OK: 1}, job.VerdictIncorrect: {Wrong: 1}, job.VerdictIncomplete: {Missing: 1}}[verdict]
	}
	batch := new(pgx.Batch)
	for i, result := range (job.Result{Parts: run.Results}).Expand(spec) {
		if row.importKey = keys[i]; !known[string(keys[i])] {
			known[string(keys[i])], row.arrival, added = true, row.arrival+1, added+1
			tally.Count(result.Status, "")
			queueResult(batch, row, spec, result)
		}
	}
	batch.Queue(`UPDATE kfarm.runs SET verdict = $2, result_count = $3 WHERE id = $1`, row.runID, tally.Verdict(0), row.arrival)
	return added, tx.SendBatch(ctx, batch).Close()
}
