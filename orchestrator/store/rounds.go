package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// GateOfLane gives the gate of a lane's run, which is empty for most.
func (s *Store) GateOfLane(ctx context.Context, laneID int64) (api.Gate, error) {
	found, err := one[struct{ Gate api.Gate }](ctx, s.pool, fmt.Sprint("lane ", laneID), `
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

// Undecided lists the first of a lane's jobs that have no outcome, those with the fewest rounds first.
func (s *Store) Undecided(ctx context.Context, laneID int64, limit int) ([]Undecided, error) {
	return all[Undecided](ctx, s.pool, `
		SELECT id, spec, rounds, first_pair FROM kfarm.jobs j
		WHERE lane_id = $1 AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)
		ORDER BY rounds, id LIMIT $2`, laneID, limit)
}

// RoundsSoFar says how far a run's undecided jobs have come.
func (s *Store) RoundsSoFar(ctx context.Context, runID int64) (*api.Rounds, error) {
	rounds, err := one[api.Rounds](ctx, s.pool, "count", `
		SELECT count(*), coalesce(min(j.rounds), 0) FROM kfarm.lanes l JOIN kfarm.jobs j ON j.lane_id = l.id
		WHERE l.run_id = $1 AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)`, runID)
	return &rounds, err
}

// AddRound stores a round of a job, unless it has that round. It returns
// the job's whole spec, or nil if the job has its outcome or the run has ended.
func (s *Store) AddRound(ctx context.Context, runID, jobID int64, number int, result job.Result) (open *job.Spec, err error) {
	err = s.changeRun(ctx, runID, func(tx pgx.Tx, _ api.Run) error {
		specs, err := column[job.Spec](ctx, tx, `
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

// VisitRounds reads a job's rounds in order, from the given one, and holds one at a time.
func (s *Store) VisitRounds(ctx context.Context, jobID int64, from int, visit func(job.Result)) error {
	rows, _ := s.pool.Query(ctx, `SELECT result FROM kfarm.rounds WHERE job_id = $1 AND round >= $2 ORDER BY round`, jobID, from)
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

// StartPairs ends a job's screen, so that its base takes part in the next round.
func (s *Store) StartPairs(ctx context.Context, jobID int64) error {
	_, err := s.exec(ctx, `UPDATE kfarm.jobs SET first_pair = rounds WHERE id = $1 AND first_pair IS NULL`, jobID)
	return err
}

// StoreJudgement is StoreResults for a job that was measured in rounds, which are dropped.
func (s *Store) StoreJudgement(ctx context.Context, runID, jobID int64, machineID string, results []job.Result, comparisons []api.Comparison) (bool, error) {
	batch := new(pgx.Batch)
	batch.Queue(`DELETE FROM kfarm.rounds WHERE job_id = $1`, jobID)
	queueComparisons(batch, runID, machineID, comparisons)
	return s.storeOutcome(ctx, runID, jobID, machineID, results, batch)
}

// dropRounds removes what the jobs of a run that was cut short had measured.
func dropRounds(ctx context.Context, tx pgx.Tx, runID int64) error {
	_, err := tx.Exec(ctx, `
		DELETE FROM kfarm.rounds r USING kfarm.jobs j JOIN kfarm.lanes l ON l.id = j.lane_id WHERE r.job_id = j.id AND l.run_id = $1`, runID)
	return err
}
