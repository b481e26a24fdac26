package runs

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// gateOfLane gives the gate of a lane's run, which is empty for most.
func gateOfLane(ctx context.Context, pool *db.Pool, laneID int64) (api.Gate, error) {
	found, err := db.One[struct{ Gate api.Gate }](ctx, pool, fmt.Sprint("lane ", laneID), `
		SELECT coalesce(gate, '') FROM kfarm.runs WHERE id = (SELECT run_id FROM kfarm.lanes WHERE id = $1)`, laneID)
	return found.Gate, err
}

// Undecided is a job that needs another round.
type Undecided struct {
	JobID  int64
	Spec   job.Spec
	Rounds int
	// FirstPair is the first round in which the base takes part, if a screen has got that far.
	FirstPair *int
}

// listUndecided lists the first of a lane's jobs that have no outcome, those with the fewest rounds first.
func listUndecided(ctx context.Context, pool *db.Pool, laneID int64, limit int) ([]Undecided, error) {
	return db.All[Undecided](ctx, pool, `
		SELECT id, spec, rounds, first_pair FROM kfarm.jobs j
		WHERE lane_id = $1 AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)
		ORDER BY rounds, id LIMIT $2`, laneID, limit)
}

// roundsSoFar says how far a run's undecided jobs have come.
func roundsSoFar(ctx context.Context, pool *db.Pool, runID int64) (*api.Rounds, error) {
	rounds, err := db.One[api.Rounds](ctx, pool, "count", `
		WITH undecided AS (
			SELECT j.id, j.rounds, l.machine_id FROM kfarm.lanes l JOIN kfarm.jobs j ON j.lane_id = l.id
			WHERE l.run_id = $1 AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)
		), estimates AS (
			SELECT e.estimate || jsonb_build_object('machine', m.name) AS estimate, u.id, e.place
			FROM undecided u JOIN kfarm.machines m ON m.id = u.machine_id
			JOIN kfarm.rounds r ON r.job_id = u.id AND r.round >= u.rounds - 2 AND r.estimates IS NOT NULL,
			jsonb_array_elements(r.estimates) WITH ORDINALITY e (estimate, place)
			ORDER BY u.id, e.place LIMIT $2
		)
		SELECT count(*), coalesce(min(rounds), 0), (SELECT jsonb_agg(estimate ORDER BY id, place) FROM estimates) FROM undecided`, runID, api.MaxEstimates)
	return &rounds, err
}

// storeEstimates keeps a job's estimates with the round that gave them, in place of those of the round before.
func storeEstimates(ctx context.Context, pool *db.Pool, jobID int64, round int, estimates []api.Estimate) error {
	_, err := pool.Exec(ctx, `
		UPDATE kfarm.rounds SET estimates = CASE WHEN round = $2 THEN $3::jsonb END WHERE job_id = $1 AND round >= $2 - 1`, jobID, round, estimates)
	return err
}

// addRound stores a round of a job, unless it has that round. It returns
// the job's whole spec, or nil if the job has its outcome or the run has ended.
func addRound(ctx context.Context, pool *db.Pool, runID, jobID int64, number int, result job.Result) (open *job.Spec, err error) {
	err = changeRun(ctx, pool, runID, func(tx pgx.Tx, _ api.Run) error {
		specs, err := db.Column[job.Spec](ctx, tx, `
			WITH undecided AS (
				SELECT id, spec FROM kfarm.jobs j WHERE id = $1 AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)
			), counted AS (
				UPDATE kfarm.jobs SET rounds = rounds + 1 WHERE id = (SELECT id FROM undecided) AND rounds = $2 RETURNING id
			), added AS (INSERT INTO kfarm.rounds SELECT id, $2, $3 FROM counted)
			SELECT spec FROM undecided`, jobID, number, result)
		if len(specs) == 1 {
			open = &specs[0]
		}
		return err
	})
	return open, err
}

// visitRounds reads a job's rounds in order, from the given one, and holds one at a time.
func visitRounds(ctx context.Context, pool *db.Pool, jobID int64, from int, visit func(job.Result)) error {
	rows, _ := pool.Query(ctx, `SELECT result FROM kfarm.rounds WHERE job_id = $1 AND round >= $2 ORDER BY round`, jobID, from)
	defer rows.Close()
	for rows.Next() {
		var round job.Result
		if err := rows.Scan(&round); err != nil {
			return err
		}
		visit(round)
	}
	return rows.Err()
}

// startPairs ends a job's screen, so that its base takes part in the next round.
func startPairs(ctx context.Context, pool *db.Pool, jobID int64) error {
	_, err := pool.Exec(ctx, `UPDATE kfarm.jobs SET first_pair = rounds WHERE id = $1 AND first_pair IS NULL`, jobID)
	return err
}

// storeJudgement is StoreResults for a job that was measured in rounds, which are dropped.
func storeJudgement(ctx context.Context, pool *db.Pool, runID, jobID int64, machineID string, results []job.Result, comparisons []api.Comparison) (bool, error) {
	batch := new(pgx.Batch)
	batch.Queue(`DELETE FROM kfarm.rounds WHERE job_id = $1`, jobID)
	queueComparisons(batch, runID, machineID, comparisons)
	return storeOutcome(ctx, pool, runID, jobID, machineID, results, batch)
}

// dropRounds removes what the jobs of a run that was cut short had measured.
func dropRounds(ctx context.Context, tx pgx.Tx, runID int64) error {
	_, err := tx.Exec(ctx, `
		DELETE FROM kfarm.rounds r USING kfarm.jobs j JOIN kfarm.lanes l ON l.id = j.lane_id WHERE r.job_id = j.id AND l.run_id = $1`, runID)
	return err
}
