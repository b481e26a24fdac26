package runs

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

const runColumns = `id, project, suite, coalesce(commit_sha, '') AS commit, coalesce(branch, '') AS branch, dirty, coalesce(seed, 0) AS seed, priority, attended, tuning,
	state, coalesce(verdict, '') AS verdict, notes, planned_jobs, finished_jobs, result_count, created_at, finished_at,
	coalesce(gate, '') AS gate, coalesce(base_commit, '') AS base_commit, coalesce(pull_request, 0) AS pull_request, coalesce(superseded_by, 0) AS superseded_by`

// Insert queues a request whose defaults have been filled in.
func Insert(ctx context.Context, q db.Querier, r api.RunRequest) (api.Run, error) {
	gate, baseCommit := r.Gate()
	commit, branch := r.Commit, r.Branch
	if r.Tune != nil {
		// Only a tuning's request names them, so that it has no place in the order of commits.
		commit, branch = "", ""
	}
	return db.OneByName[api.Run](ctx, q, "new run", `
		INSERT INTO kfarm.runs (project, suite, commit_sha, branch, dirty, seed, priority, attended, request, gate, base_commit, pull_request, tuning)
		VALUES (@project, @suite, nullif(@commit, ''), nullif(@branch, ''), @dirty, @seed, @priority, @attended, @request, nullif(@gate, ''), nullif(@base_commit, ''), nullif(@pull_request, 0), @tuning)
		RETURNING `+runColumns,
		pgx.StrictNamedArgs{
			"project": r.Project, "suite": r.Suite, "commit": commit, "branch": branch, "dirty": r.Dirty, "seed": r.Seed,
			"priority": r.Priority, "attended": r.Attended, "request": r, "gate": gate, "base_commit": baseCommit,
			"pull_request": r.PullRequest, "tuning": r.Tune != nil,
		})
}

// Get finds a run or a tuning.
func Get(ctx context.Context, q db.Querier, id int64) (api.Run, error) {
	return db.OneByName[api.Run](ctx, q, fmt.Sprint("run ", id), `SELECT `+runColumns+` FROM kfarm.runs WHERE id = $1`, id)
}

// Request is what a run was asked to do.
func Request(ctx context.Context, pool *db.Pool, id int64) (request api.RunRequest, err error) {
	err = pool.QueryRow(ctx, `SELECT request FROM kfarm.runs WHERE id = $1`, id).Scan(&request)
	return request, err
}

// Page narrows a list of runs.
type Page struct {
	OpenOnly bool
	// Before, unless 0, admits only runs with a lower ID. A Limit of 0 is none.
	Before int64
	Limit  int
}

// List lists runs and tunings, newest first.
func List(ctx context.Context, pool *db.Pool, page Page) ([]api.Run, error) {
	open := "true"
	if page.OpenOnly {
		open = "finished_at IS NULL"
	}
	return db.AllByName[api.Run](ctx, pool, `
		SELECT `+runColumns+` FROM kfarm.runs WHERE `+open+` AND ($1::bigint = 0 OR id < $1)
		ORDER BY id DESC LIMIT nullif($2::integer, 0)`, page.Before, page.Limit)
}

// RequestCancel notes that an open run is to be cancelled.
func RequestCancel(ctx context.Context, pool *db.Pool, id int64) error {
	_, err := pool.Exec(ctx, `UPDATE kfarm.runs SET cancel_requested = true WHERE id = $1 AND finished_at IS NULL`, id)
	return err
}

// CancelRequested reports whether RequestCancel was called for the run.
func CancelRequested(ctx context.Context, pool *db.Pool, id int64) (requested bool, err error) {
	err = pool.QueryRow(ctx, `SELECT cancel_requested FROM kfarm.runs WHERE id = $1`, id).Scan(&requested)
	return requested, err
}

// Start stores the lanes of a queued run, and returns the open lanes that the run then has.
// A run that has already started keeps its own.
func Start(ctx context.Context, pool *db.Pool, id int64, lanes []planner.Lane, notes []string) ([]int64, error) {
	err := changeRun(ctx, pool, id, func(tx pgx.Tx, run api.Run) error {
		if run.State != api.RunQueued {
			return nil
		}
		batch, planned := new(pgx.Batch), 0
		for _, lane := range lanes {
			planned += len(lane.Jobs)
			batch.Queue(`
				WITH lane AS (INSERT INTO kfarm.lanes (run_id, machine_id, pool) VALUES (@run, @machine, @pool::text[]::uuid[]) RETURNING id)
				INSERT INTO kfarm.jobs (lane_id, spec)
				SELECT lane.id, spec FROM lane, jsonb_array_elements(@jobs) WITH ORDINALITY AS specs (spec, position) ORDER BY position`,
				pgx.StrictNamedArgs{"run": id, "machine": lane.MachineID, "pool": lane.Pool, "jobs": lane.Jobs})
			queueComparisons(batch, id, lane.MachineID, lane.Vanished)
		}
		batch.Queue(`UPDATE kfarm.runs SET state = 'running', planned_jobs = $2, notes = notes || $3::text[] WHERE id = $1`, id, planned, notes)
		return tx.SendBatch(ctx, batch).Close()
	})
	if err != nil {
		return nil, err
	}
	return db.Column[int64](ctx, pool, `SELECT id FROM kfarm.lanes WHERE run_id = $1 AND finished_at IS NULL ORDER BY id`, id)
}

// Finish gives every job that has no outcome the status job.Cancelled or
// job.Lost, and judges the run by what is stored. A run that has ended stays as it is.
func Finish(ctx context.Context, pool *db.Pool, id int64, remainder job.Status, reason string) error {
	return changeRun(ctx, pool, id, func(tx pgx.Tx, run api.Run) error {
		superseded := run.SupersededBy != 0 && remainder == job.Cancelled
		if superseded {
			reason = supersededReason(run)
		}
		if err := closeLanes(ctx, tx, run, nil, remainder, reason); err != nil {
			return err
		}
		if err := dropRounds(ctx, tx, id); err != nil {
			return err
		}
		tally, err := tallyOf(ctx, tx, id)
		if err != nil {
			return err
		}
		notes, err := discountFaultyDevices(ctx, tx, id, &tally)
		if err != nil {
			return err
		}
		state := api.RunFinished
		if cutShort := run.Tuning || run.State == api.RunQueued || run.FinishedJobs < run.PlannedJobs; cutShort && remainder == job.Cancelled {
			state = api.RunCancelled
		}
		if run.State == api.RunQueued && reason != "" || superseded && state == api.RunCancelled {
			// There is no job to carry the reason, or it is the whole run's.
			notes = append(notes, reason)
		}
		_, err = tx.Exec(ctx, `
			UPDATE kfarm.runs SET state = @state, verdict = CASE WHEN NOT tuning THEN @verdict::text END, notes = notes || @notes::text[], finished_at = now() WHERE id = @run`,
			pgx.StrictNamedArgs{"run": id, "state": state, "verdict": tally.Verdict(run.PlannedJobs), "notes": notes})
		return err
	})
}

func tallyOf(ctx context.Context, tx pgx.Tx, runID int64) (tally job.Tally, err error) {
	err = tx.QueryRow(ctx, `
		SELECT count(*) FILTER (WHERE change = $2), count(*) FILTER (WHERE change = $3) FROM kfarm.comparisons WHERE run_id = $1`,
		runID, api.Inconclusive, api.Incomplete).Scan(&tally.Inconclusive, &tally.Missing)
	if err != nil {
		return tally, err
	}
	rows, _ := tx.Query(ctx, `SELECT status, coalesce(fault, ''), regression IS NOT NULL FROM kfarm.results WHERE run_id = $1`, runID)
	var status job.Status
	var fault job.Fault
	var regressed bool
	_, err = pgx.ForEachRow(rows, []any{&status, &fault, &regressed}, func() error {
		if tally.Count(status, fault); regressed {
			tally.Regressed++
		}
		return nil
	})
	return tally, err
}

// changeRun calls change with an open run locked, and wakes those who watch it. It does nothing to a run that has ended.
func changeRun(ctx context.Context, pool *db.Pool, id int64, change func(pgx.Tx, api.Run) error) error {
	return pool.Transact(ctx, func(tx pgx.Tx) error {
		// Postgres sends the notification only when the transaction commits, so it needs no round trip of its own at the end.
		run, err := db.OneByName[api.Run](ctx, tx, fmt.Sprint("run ", id), `
			SELECT `+runColumns+` FROM kfarm.runs, pg_notify($2, id::text) WHERE id = $1 FOR NO KEY UPDATE OF runs`, id, runChannel)
		if err != nil || !run.State.Open() {
			return err
		}
		return change(tx, run)
	})
}

// AddNote adds to an open run's notes, unless it has that one or very many.
func AddNote(ctx context.Context, pool *db.Pool, runID int64, note string) error {
	_, err := pool.Exec(ctx, `
		UPDATE kfarm.runs SET notes = notes || $2::text
		WHERE id = $1 AND finished_at IS NULL AND $2 <> ALL (notes) AND cardinality(notes) < 200`, runID, job.CleanReason(note))
	return err
}
