package runs

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/analysis/tuner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/suite"
)

// This file has what differs for a run that is a tuning. Package tuning has the rest.

// GetOrdinary is Get for those who would take a tuning for a run without results.
func GetOrdinary(ctx context.Context, q db.Querier, id int64) (api.Run, error) {
	run, err := Get(ctx, q, id)
	if err == nil && run.Tuning {
		return api.Run{}, db.Errorf(db.ErrNotFound, `%d is a tuning, not a run; see "kfarm tune show %[1]d"`, id)
	}
	return run, err
}

// checkTuning refuses a tuning that has nothing to try.
func checkTuning(request api.RunRequest, suite *suite.Suite, machines []api.Machine) error {
	if request.Tune == nil {
		return nil
	}
	tasks, _, err := tuner.Plan(request, suite, machines)
	if err != nil {
		return err
	}
	return tuner.Check(tasks)
}

// closeTuningLanes gives no result to the trials in flight: their configurations are only put back.
func closeTuningLanes(ctx context.Context, tx pgx.Tx, run api.Run, laneID *int64, reason string) error {
	_, err := tx.Exec(ctx, `
		WITH closed AS (
			UPDATE kfarm.lanes SET finished_at = now(), waiting_since = NULL, waiting_for = NULL
			WHERE run_id = @run AND id = coalesce(@lane, id) AND finished_at IS NULL RETURNING id)
		UPDATE kfarm.runs SET notes = notes || @reason::text WHERE id = @run AND @reason <> '' AND @reason <> ALL (notes) AND EXISTS (SELECT FROM closed)`,
		pgx.StrictNamedArgs{"run": run.ID, "lane": laneID, "reason": job.CleanReason(reason)})
	if err != nil {
		return err
	}
	return DropJobs(ctx, tx, run.ID, laneID)
}

// DropJobs deletes the jobs that one lane of a tuning holds, or all of its lanes, and with them their trials.
func DropJobs(ctx context.Context, tx pgx.Tx, runID int64, laneID *int64) error {
	_, err := tx.Exec(ctx, `
		WITH dropped AS (
			DELETE FROM kfarm.jobs j USING kfarm.lanes l JOIN kfarm.runs run ON run.id = l.run_id
			WHERE l.id = j.lane_id AND run.id = $1 AND run.tuning AND l.id = coalesce($2, l.id) RETURNING j.id)
		DELETE FROM kfarm.uploads WHERE job_id IN (SELECT id FROM dropped)`, runID, laneID)
	return err
}
