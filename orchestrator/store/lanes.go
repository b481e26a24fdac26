package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// Lane is the standing of the jobs that one machine works through for a run.
type Lane struct {
	RunID        int64
	MachineID    string
	WaitingSince *time.Time
	QueueTimeout job.Seconds
	Grace        job.Seconds
	// Outranked lists the machines of the pool that have work from a more urgent run.
	Outranked []string
	// Now is by the database's clock, like every other time here.
	Now  time.Time
	Pool []api.Machine `db:"-"`
}

// moreUrgentLanes completes a query over the open lanes, named other, of runs more urgent than run.
const moreUrgentLanes = ` FROM kfarm.lanes other JOIN kfarm.runs urgent ON urgent.id = other.run_id
	WHERE other.finished_at IS NULL AND urgent.priority < run.priority `

// Lane finds a lane.
func (s *Store) Lane(ctx context.Context, id int64) (Lane, error) {
	lane, err := one[Lane](ctx, s.pool, fmt.Sprint("lane ", id), `
		SELECT l.run_id, l.machine_id::text, l.waiting_since, (run.request->>'queue_timeout')::float8, (run.request->>'grace')::float8,
			ARRAY(SELECT other.machine_id::text`+moreUrgentLanes+`AND other.machine_id = ANY (l.pool)), now()
		FROM kfarm.lanes l JOIN kfarm.runs run ON run.id = l.run_id WHERE l.id = $1`, id)
	if err != nil {
		return lane, err
	}
	lane.Pool, err = all[api.Machine](ctx, s.pool, selectMachines+`WHERE id IN (SELECT unnest(pool) FROM kfarm.lanes WHERE id = $1) ORDER BY name`, id)
	return lane, err
}

// PlaceLane gives a lane to a machine, and notes what it still waits for, if anything.
func (s *Store) PlaceLane(ctx context.Context, id int64, machineID, waitingFor string) error {
	_, err := s.exec(ctx, `
		WITH changed AS (
			UPDATE kfarm.lanes SET machine_id = $2, waiting_for = nullif($3, ''),
				waiting_since = CASE WHEN $3 <> '' THEN coalesce(waiting_since, now()) END
			WHERE id = $1 AND (machine_id, coalesce(waiting_for, '')) <> ($2, $3) RETURNING run_id)
		SELECT pg_notify($4, run_id::text) FROM changed`, id, machineID, waitingFor, runChannel)
	return err
}

// Waiting says why lanes of a run have no machine at present.
func (s *Store) Waiting(ctx context.Context, runID int64) ([]string, error) {
	return column[string](ctx, s.pool, `
		SELECT waiting_for FROM kfarm.lanes WHERE run_id = $1 AND finished_at IS NULL AND waiting_for IS NOT NULL ORDER BY id`, runID)
}

// StrandedLanes lists the lanes that expect an answer from a machine whose worker is gone.
func (s *Store) StrandedLanes(ctx context.Context) ([]int64, error) {
	return column[int64](ctx, s.pool, `
		SELECT l.id FROM kfarm.lanes l JOIN kfarm.machines m ON m.id = l.machine_id
		WHERE l.finished_at IS NULL AND l.waiting_since IS NULL AND m.presence <> 'online'`)
}

// NextJobs lists a lane's first jobs that have no outcome, among those after the given one.
func (s *Store) NextJobs(ctx context.Context, laneID, afterJobID int64, limit int) ([]api.Task, error) {
	// OFFSET rules out a merge join, which would read the results of every earlier job each time.
	return all[api.Task](ctx, s.pool, `
		SELECT id, spec FROM kfarm.jobs j
		WHERE lane_id = $1 AND id > $2 AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id OFFSET 0)
		ORDER BY id LIMIT $3`, laneID, afterJobID, limit)
}

// Claim reports whether a machine may start a job now, and if so records that it has.
// Job 0 is a canary, which a quarantined machine may run too.
//
// Temporal's priorities alone cannot let an urgent run pass: it has one job in
// flight, so whenever that ends, only the other run's job is in the queue.
func (s *Store) Claim(ctx context.Context, jobID int64, machineID string) (bool, error) {
	if jobID == 0 {
		held, err := column[string](ctx, s.pool, `SELECT hold FROM kfarm.machines WHERE id = $1 AND hold IS NOT NULL`, machineID)
		return len(held) == 0, err
	}
	claimed, err := s.exec(ctx, `
		UPDATE kfarm.jobs j SET machine_id = m.id, started_at = now()
		FROM kfarm.lanes l JOIN kfarm.runs run ON run.id = l.run_id JOIN kfarm.machines m ON m.id = l.machine_id
		WHERE j.id = $1 AND l.id = j.lane_id AND l.finished_at IS NULL AND m.id = $2 AND m.state = 'online'
			AND NOT EXISTS (SELECT`+moreUrgentLanes+`AND other.machine_id = m.id)`, jobID, machineID)
	return claimed == 1, err
}

// CloseLane ends a lane. Jobs that have no outcome are lost, for the given reason.
func (s *Store) CloseLane(ctx context.Context, runID, laneID int64, reason string) error {
	return s.changeRun(ctx, runID, func(tx pgx.Tx, run api.Run) error {
		return closeLanes(ctx, tx, run, &laneID, job.Lost, reason)
	})
}

// closeLanes ends one lane of a locked run, or all of them.
func closeLanes(ctx context.Context, tx pgx.Tx, run api.Run, laneID *int64, status job.Status, reason string) error {
	if err := discardPlansFor(ctx, tx, run.PlannedJobs-run.FinishedJobs); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `
		WITH closed AS (
			UPDATE kfarm.lanes SET finished_at = now(), waiting_since = NULL, waiting_for = NULL
			WHERE run_id = $1 AND id = coalesce($2, id) AND finished_at IS NULL RETURNING id, machine_id),
		added AS (
			INSERT INTO kfarm.results (run_id, job_id, arrival, series_id, status, reason)
			SELECT run.id, j.id, run.result_count + row_number() OVER (ORDER BY j.id), kfarm.series_of(run.project, run.suite, j.spec, closed.machine_id), $3, $4
			FROM closed JOIN kfarm.jobs j ON j.lane_id = closed.id, kfarm.runs run
			WHERE run.id = $1 AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)
			RETURNING 1)
		UPDATE kfarm.runs SET finished_jobs = finished_jobs + n, result_count = result_count + n FROM (SELECT count(*) AS n FROM added) total WHERE id = $1`,
		run.ID, laneID, status, job.CleanReason(reason))
	return err
}
