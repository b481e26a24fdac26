package tuning

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/analysis/tuner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// logTail is how much of a failed trial's output is kept.
const logTail = 4000

// addTasks stores a tuning's tasks unless it has some, and lists the machines of those that it then has.
func addTasks(ctx context.Context, pool *db.Pool, runID int64, project string, tasks []tuner.Task) (machines []string, err error) {
	err = pool.Transact(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT FROM kfarm.runs WHERE id = $1 FOR NO KEY UPDATE`, runID); err != nil {
			return err
		}
		if planned, err := db.Column[int64](ctx, tx, `SELECT id FROM kfarm.tuning_tasks WHERE run_id = $1 LIMIT 1`, runID); err != nil || len(planned) > 0 {
			return err
		}
		batch := new(pgx.Batch)
		for _, task := range tasks {
			batch.Queue(`
				INSERT INTO kfarm.tuning_tasks (run_id, project, op, variant, code, machines, task, summary)
				VALUES (@run, @project, @op, @variant, @code, coalesce(@machines::text[], '{}')::uuid[], @task, @summary)`,
				pgx.StrictNamedArgs{
					"run": runID, "project": project, "op": task.Spec.Op, "variant": task.Spec.Variant, "code": task.Code,
					"machines": task.Machines, "task": task, "summary": tuner.New(task, nil).Summary(nil),
				})
		}
		return tx.SendBatch(ctx, batch).Close()
	})
	if err != nil {
		return nil, err
	}
	return db.Column[string](ctx, pool, `SELECT DISTINCT unnest(machines)::text FROM kfarm.tuning_tasks WHERE run_id = $1`, runID)
}

// openTasks lists the undecided tasks that a lane's machine shares, in order.
func openTasks(ctx context.Context, q db.Querier, laneID int64) ([]int64, error) {
	return db.Column[int64](ctx, q, `
		SELECT t.id FROM kfarm.lanes l JOIN kfarm.tuning_tasks t ON t.run_id = l.run_id AND l.machine_id = ANY (t.machines)
		WHERE l.id = $1 AND NOT t.done ORDER BY t.id`, laneID)
}

// lockLane keeps a lane from ending before its new job is there to be dropped. It returns db.ErrNotFound if it has ended.
func lockLane(ctx context.Context, tx pgx.Tx, laneID int64) (machine string, now time.Time, err error) {
	found, err := db.One[struct {
		Machine string
		Now     time.Time
	}](ctx, tx, "open lane", `
		SELECT m.name, now() FROM kfarm.lanes l JOIN kfarm.machines m ON m.id = l.machine_id WHERE l.id = $1 AND l.finished_at IS NULL FOR SHARE OF l`, laneID)
	return found.Machine, found.Now, err
}

// loadTuner gives a task's tuner what the farm knows. Of tasks with the same code it takes only the trials that were
// there when the tuning began, so that every orchestrator, at any time, counts the same ones.
func loadTuner(ctx context.Context, q db.Querier, taskID int64) (*tuner.Tuner, error) {
	own, err := db.One[struct{ Task tuner.Task }](ctx, q, fmt.Sprint("task ", taskID), `SELECT task FROM kfarm.tuning_tasks WHERE id = $1`, taskID)
	if err != nil {
		return nil, err
	}
	earlier, err := db.Column[tuner.Record](ctx, q, `
		WITH own AS (SELECT t.*, run.created_at FROM kfarm.tuning_tasks t JOIN kfarm.runs run ON run.id = t.run_id WHERE t.id = $1),
		kin AS (
			SELECT t.id, t.code, t.summary, t.code = own.code AS same_code, own.created_at,
				t.summary->'name' = own.summary->'name' AS same_case, t.summary->'chip' = own.summary->'chip' AS same_chip
			FROM own JOIN kfarm.tuning_tasks t USING (project, op, variant)
			WHERE t.id <> own.id AND (t.code <> own.code OR t.id < own.id)),
		chosen AS (
			SELECT * FROM kin WHERE same_code UNION ALL
			(SELECT * FROM kin WHERE NOT same_code AND summary @@ '$.tries > 0' ORDER BY same_case DESC, same_chip DESC, id DESC LIMIT $2))
		SELECT summary || jsonb_build_object('code', code, 'trials', (
			SELECT jsonb_agg(trial ORDER BY number) FROM kfarm.trials
			WHERE task_id = chosen.id AND finished_at IS NOT NULL AND (NOT same_code OR finished_at <= created_at)))
		FROM chosen ORDER BY id DESC`, taskID, 2*tuner.MostPriors)
	return tuner.New(own.Task, earlier), err
}

func trialsOf(ctx context.Context, q db.Querier, taskID int64) ([]api.Trial, error) {
	return db.Column[api.Trial](ctx, q, `SELECT trial FROM kfarm.trials WHERE task_id = $1 ORDER BY number`, taskID)
}

// addTrial gives a trial a job, by which the gateway and the workers' routes know it.
func addTrial(ctx context.Context, tx pgx.Tx, taskID, laneID int64, trial api.Trial, spec job.Spec) (jobID int64, err error) {
	err = tx.QueryRow(ctx, `
		WITH added AS (INSERT INTO kfarm.jobs (lane_id, spec) VALUES (@lane, @spec) RETURNING id)
		INSERT INTO kfarm.trials (task_id, number, job_id, trial) SELECT @task, @number, id, @trial FROM added RETURNING job_id`,
		pgx.StrictNamedArgs{"lane": laneID, "spec": spec, "task": taskID, "number": trial.Number, "trial": trial}).Scan(&jobID)
	return jobID, err
}

// held is a trial in flight, with the time since its machine took it.
type held struct {
	TaskID  int64
	Number  int
	Seconds float64
}

func heldTrial(ctx context.Context, q db.Querier, jobID int64) (held, error) {
	return db.One[held](ctx, q, "such trial in flight", `
		SELECT t.task_id, t.number, coalesce(extract(epoch FROM now() - j.started_at), 0)::float8
		FROM kfarm.trials t JOIN kfarm.jobs j ON j.id = t.job_id WHERE t.job_id = $1`, jobID)
}

// completeTrial deletes the job, since a machine may read the files and secrets of one that has no result.
func completeTrial(ctx context.Context, tx pgx.Tx, jobID int64, trial api.Trial) (stored bool, err error) {
	failed := trial.Status != job.OK || trial.Base != nil && trial.Base.Status != job.OK
	// The job is locked before its trial, as when it is dropped.
	tag, err := tx.Exec(ctx, `
		UPDATE kfarm.trials SET job_id = NULL, trial = @trial, finished_at = now(), log = CASE WHEN @failed THEN right(j.log, @tail) END
		FROM (SELECT id, log FROM kfarm.jobs WHERE id = @job FOR UPDATE) j WHERE job_id = j.id`,
		pgx.StrictNamedArgs{"job": jobID, "trial": trial, "failed": failed, "tail": logTail})
	if err == nil {
		_, err = tx.Exec(ctx, `WITH upload AS (DELETE FROM kfarm.uploads WHERE job_id = $1) DELETE FROM kfarm.jobs WHERE id = $1`, jobID)
	}
	return err == nil && tag.RowsAffected() == 1, err
}

func setSummary(ctx context.Context, tx pgx.Tx, taskID int64, summary api.TuningTask) error {
	_, err := tx.Exec(ctx, `UPDATE kfarm.tuning_tasks SET summary = $2, done = $3 WHERE id = $1 AND NOT done`, taskID, summary, summary.Done)
	return err
}
