package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/job"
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
}

// Undecided lists the first of a lane's jobs that have no outcome, those with the fewest rounds first.
func (s *Store) Undecided(ctx context.Context, laneID int64, limit int) ([]Undecided, error) {
	return all[Undecided](ctx, s.pool, `
		SELECT id, spec, rounds FROM kfarm.jobs j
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

// AddRound stores a round of a job, unless it has that round, and returns all that it has.
// That is none if the job has its outcome, or the run has ended.
func (s *Store) AddRound(ctx context.Context, runID, jobID int64, number int, result job.Result) (rounds []job.Result, err error) {
	err = s.changeRun(ctx, runID, func(tx pgx.Tx, _ api.Run) error {
		_, err := tx.Exec(ctx, `
			WITH counted AS (
				UPDATE kfarm.jobs j SET rounds = rounds + 1
				WHERE id = $1 AND rounds = $2 AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id) RETURNING id)
			INSERT INTO kfarm.rounds SELECT id, $2, $3 FROM counted`, jobID, number, result)
		if err == nil {
			rounds, err = column[job.Result](ctx, tx, `SELECT result FROM kfarm.rounds WHERE job_id = $1 ORDER BY round`, jobID)
		}
		return err
	})
	return rounds, err
}

// StoreJudgement is StoreResults for a job that was measured in rounds, which are dropped.
func (s *Store) StoreJudgement(ctx context.Context, runID, jobID int64, machineID string, results []job.Result, comparisons []api.Comparison) (bool, error) {
	batch := new(pgx.Batch)
	batch.Queue(`DELETE FROM kfarm.rounds WHERE job_id = $1`, jobID)
	for _, c := range comparisons {
		queueComparison(batch, runID, machineID, c)
	}
	return s.storeOutcome(ctx, runID, jobID, machineID, results, batch)
}

// dropRounds removes what the jobs of a run that was cut short had measured.
func dropRounds(ctx context.Context, tx pgx.Tx, runID int64) error {
	_, err := tx.Exec(ctx, `
		DELETE FROM kfarm.rounds r USING kfarm.jobs j JOIN kfarm.lanes l ON l.id = j.lane_id WHERE r.job_id = j.id AND l.run_id = $1`, runID)
	return err
}

// BaselineTimes gives the last trustworthy times of a result's series at the given
// commits, which are newest first, as the times of the oldest commit first. It leaves out the run that asks.
func (s *Store) BaselineTimes(ctx context.Context, runID int64, machineID string, spec job.Spec, commits []string, limit int) ([]float64, error) {
	return column[float64](ctx, s.pool, `
		SELECT seconds FROM (
			SELECT r.seconds::float8, ancestor.age, r.id
			FROM kfarm.runs asking
			JOIN kfarm.series s ON (s.project, s.suite, s.name, s.variant, s.dtype, s.backend, s.machine_id, s.timer, s.definition) =
				(asking.project, asking.suite, $3, $4, $5, $6, $2, $7, $8)
			JOIN kfarm.results r ON r.series_id = s.id
			JOIN kfarm.runs run ON run.id = r.run_id
			JOIN unnest($9::text[]) WITH ORDINALITY AS ancestor (sha, age) ON ancestor.sha = run.commit_sha
			WHERE asking.id = $1 AND run.id <> $1 AND NOT run.dirty AND r.counts AND r.seconds IS NOT NULL AND NOT r.suspect
			ORDER BY ancestor.age, r.id DESC LIMIT $10) newest
		ORDER BY age DESC, id`,
		runID, machineID, spec.Name, spec.Variant, spec.DType, spec.Backend, spec.Timer, spec.Definition, commits, limit)
}
