package runs

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/placement"
)

// moreUrgentLanes completes a query over the open lanes, named other, of runs more urgent than run.
const moreUrgentLanes = ` FROM kfarm.lanes other JOIN kfarm.runs urgent ON urgent.id = other.run_id
	WHERE other.finished_at IS NULL AND urgent.priority < run.priority `

// findLane finds a lane.
func findLane(ctx context.Context, pool *db.Pool, id int64) (placement.Lane, error) {
	lane, err := db.OneByName[placement.Lane](ctx, pool, fmt.Sprint("lane ", id), `
		SELECT l.run_id, l.machine_id::text, l.waiting_since, (run.request->>'queue_timeout')::float8 AS queue_timeout, (run.request->>'grace')::float8 AS grace,
			ARRAY(SELECT other.machine_id::text`+moreUrgentLanes+`AND other.machine_id = ANY (l.pool)) AS outranked, now()
		FROM kfarm.lanes l JOIN kfarm.runs run ON run.id = l.run_id WHERE l.id = $1`, id)
	if err != nil {
		return lane, err
	}
	lane.Pool, err = fleet.OfLane(ctx, pool, id)
	return lane, err
}

// PlaceLane gives a lane to a machine, and notes what it still waits for, if anything.
func PlaceLane(ctx context.Context, pool *db.Pool, id int64, machineID, waitingFor string) error {
	_, err := pool.Exec(ctx, `
		WITH changed AS (
			UPDATE kfarm.lanes SET machine_id = @machine, waiting_for = nullif(@waiting_for, ''),
				waiting_since = CASE WHEN @waiting_for <> '' THEN coalesce(waiting_since, now()) END
			WHERE id = @lane AND (machine_id, coalesce(waiting_for, '')) <> (@machine, @waiting_for) RETURNING run_id)
		SELECT pg_notify(@channel, run_id::text) FROM changed`,
		pgx.StrictNamedArgs{"lane": id, "machine": machineID, "waiting_for": waitingFor, "channel": runChannel})
	return err
}

// Waiting says why lanes of a run have no machine at present.
func Waiting(ctx context.Context, pool *db.Pool, runID int64) ([]string, error) {
	return db.Column[string](ctx, pool, `
		SELECT waiting_for FROM kfarm.lanes WHERE run_id = $1 AND finished_at IS NULL AND waiting_for IS NOT NULL ORDER BY id`, runID)
}

// strandedLanes lists the lanes that expect an answer from a machine whose worker is gone.
func strandedLanes(ctx context.Context, pool *db.Pool) ([]int64, error) {
	return db.Column[int64](ctx, pool, `
		SELECT l.id FROM kfarm.lanes l JOIN kfarm.machines m ON m.id = l.machine_id
		WHERE l.finished_at IS NULL AND l.waiting_since IS NULL AND m.presence <> 'online'`)
}

// NextJobs lists a lane's first jobs that have no outcome, among those after the given one.
func NextJobs(ctx context.Context, pool *db.Pool, laneID, afterJobID int64, limit int) ([]api.Task, error) {
	// OFFSET rules out a merge join, which would read the results of every earlier job each time.
	return db.All[api.Task](ctx, pool, `
		SELECT id, spec FROM kfarm.jobs j
		WHERE lane_id = $1 AND id > $2 AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id OFFSET 0)
		ORDER BY id LIMIT $3`, laneID, afterJobID, limit)
}

// Claim reports whether a machine may start a job now, and if so records that it has.
// Job 0 is a canary, which a quarantined machine may run too.
//
// Temporal's priorities alone cannot let an urgent run pass: it has one job in
// flight, so whenever that ends, only the other run's job is in the queue.
func Claim(ctx context.Context, pool *db.Pool, jobID int64, machineID string) (bool, error) {
	if jobID == 0 {
		held, err := db.Column[string](ctx, pool, `SELECT hold FROM kfarm.machines WHERE id = $1 AND hold IS NOT NULL`, machineID)
		return len(held) == 0, err
	}
	claimed, err := pool.Exec(ctx, `
		UPDATE kfarm.jobs j SET machine_id = m.id, started_at = now()
		FROM kfarm.lanes l JOIN kfarm.runs run ON run.id = l.run_id JOIN kfarm.machines m ON m.id = l.machine_id
		WHERE j.id = $1 AND l.id = j.lane_id AND l.finished_at IS NULL AND m.id = $2 AND m.state = 'online'
			AND NOT EXISTS (SELECT`+moreUrgentLanes+`AND other.machine_id = m.id)`, jobID, machineID)
	return claimed == 1, err
}

// CloseLane ends a lane. Jobs that have no outcome are lost, for the given reason.
func CloseLane(ctx context.Context, pool *db.Pool, runID, laneID int64, reason string) error {
	return changeRun(ctx, pool, runID, func(tx pgx.Tx, run api.Run) error {
		return closeLanes(ctx, tx, run, &laneID, job.Lost, reason)
	})
}

// closeLanes ends one lane of a locked run, or all of them.
func closeLanes(ctx context.Context, tx pgx.Tx, run api.Run, laneID *int64, status job.Status, reason string) error {
	if run.Tuning {
		return closeTuningLanes(ctx, tx, run, laneID, reason)
	}
	if err := db.DiscardPlansFor(ctx, tx, run.PlannedJobs-run.FinishedJobs); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `
		WITH closed AS (
			UPDATE kfarm.lanes SET finished_at = now(), waiting_since = NULL, waiting_for = NULL
			WHERE run_id = @run AND id = coalesce(@lane, id) AND finished_at IS NULL RETURNING id, machine_id),
		added AS (
			INSERT INTO kfarm.results (run_id, job_id, arrival, series_id, status, reason)
			SELECT run.id, j.id, run.result_count + row_number() OVER (ORDER BY j.id), kfarm.series_of(run.project, run.suite, j.spec, closed.machine_id), @status, @reason
			FROM closed JOIN kfarm.jobs j ON j.lane_id = closed.id, kfarm.runs run
			WHERE run.id = @run AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)
			RETURNING 1)
		UPDATE kfarm.runs SET finished_jobs = finished_jobs + n, result_count = result_count + n FROM (SELECT count(*) AS n FROM added) total WHERE id = @run`,
		pgx.StrictNamedArgs{"run": run.ID, "lane": laneID, "status": status, "reason": job.CleanReason(reason)})
	return err
}
