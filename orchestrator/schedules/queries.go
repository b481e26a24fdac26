package schedules

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

const (
	cadenceColumns = `coalesce(cron, '') AS cron, coalesce(time_zone, '') AS time_zone, coalesce(every_seconds::float8, 0) AS every`
	// unanswered is a condition on the schedule s: nothing has fired since it was due.
	unanswered = `s.due_at IS NOT NULL AND NOT EXISTS (SELECT FROM kfarm.firings f WHERE f.schedule_id = s.id AND f.due_at >= s.due_at)`
	// presentSchedules has the request that each schedule would make now.
	presentSchedules = `(
		SELECT id, key, name, cron, time_zone, every_seconds, suite, follows, paused, created_at, due_at,
			CASE WHEN follows THEN kfarm.followed_request(request, suite) ELSE request END AS request FROM kfarm.schedules OFFSET 0)`
	// selectSchedules takes the number of firings as $1.
	selectSchedules = `
		SELECT name, ` + cadenceColumns + `, suite, CASE WHEN follows THEN request->>'branch' ELSE '' END AS follows,
			coalesce(request->>'commit', '') AS commit, request ? 'dirty' AS dirty,
			coalesce(request->>'select', '') AS select, coalesce(request->>'bundle', '') AS bundle, paused, created_at,
			CASE WHEN NOT paused AND s.due_at < now() - interval '2 minutes' AND ` + unanswered + ` THEN s.due_at END AS overdue_since,
			(SELECT coalesce(jsonb_agg(f ORDER BY due_at DESC), '[]') FROM (
				SELECT due_at, triggered, run_id, verdict, skipped FROM kfarm.firings LEFT JOIN kfarm.runs r ON r.id = run_id
				WHERE schedule_id = s.id ORDER BY due_at DESC LIMIT $1) f) AS firings
		FROM ` + presentSchedules + ` s `
	timerColumns = `key, ` + cadenceColumns + `, paused`

	// skippedFiringLife keeps a short interval from filling the table.
	skippedFiringLife = 30 * 24 * time.Hour
)

func scheduleNamed(name string) string { return fmt.Sprintf("schedule %q", name) }

// Timer is the part of a schedule that Temporal holds.
type Timer struct {
	Key string
	api.Cadence
	Paused bool
}

// Put stores a checked schedule under a new key. If it replaces one, it returns that one's key.
func Put(ctx context.Context, pool *db.Pool, key, suite string, r api.ScheduleRequest) (oldKey string, err error) {
	err = pool.Transact(ctx, func(tx pgx.Tx) error {
		if err := db.Lock(ctx, tx, db.SchedulesLock); err != nil {
			return err
		}
		var count int
		err := tx.QueryRow(ctx, `SELECT count(*), coalesce(min(key) FILTER (WHERE name = $1), '') FROM kfarm.schedules`, r.Name).Scan(&count, &oldKey)
		switch {
		case err != nil:
			return err
		case oldKey != "" && !r.Replace:
			return db.Errorf(db.ErrConflict, "there is a %s already; replace it, or choose another name", scheduleNamed(r.Name))
		case oldKey == "" && count >= api.MaxSchedules:
			return db.Errorf(db.ErrInvalid, "the farm is at its limit of %d schedules", api.MaxSchedules)
		}
		_, err = tx.Exec(ctx, `
			INSERT INTO kfarm.schedules AS s (name, key, cron, time_zone, every_seconds, suite, request, follows, paused)
			VALUES (@name, @key, nullif(@cron, ''), nullif(@time_zone, ''), nullif(@every::float8, 0), @suite, @request, @follows, @paused)
			ON CONFLICT (name) DO UPDATE SET key = excluded.key, cron = excluded.cron, time_zone = excluded.time_zone,
				every_seconds = excluded.every_seconds, suite = excluded.suite, request = excluded.request, follows = excluded.follows,
				paused = s.paused OR excluded.paused, created_at = now(), due_at = NULL`,
			pgx.StrictNamedArgs{
				"name": r.Name, "key": key, "cron": r.Cron, "time_zone": r.TimeZone, "every": float64(r.Every), "suite": suite,
				"request": r.Run, "follows": r.Follow, "paused": r.Paused,
			})
		return err
	})
	return oldKey, err
}

// List lists the schedules by name, each with its latest firing.
func List(ctx context.Context, pool *db.Pool) ([]api.Schedule, error) {
	return db.AllByName[api.Schedule](ctx, pool, selectSchedules+`ORDER BY name`, 1)
}

// Find finds a schedule, with its latest firings.
func Find(ctx context.Context, pool *db.Pool, name string) (api.Schedule, error) {
	const firings = 10
	return db.OneByName[api.Schedule](ctx, pool, scheduleNamed(name), selectSchedules+`WHERE name = $2`, firings, name)
}

// Timers lists what Temporal should hold.
func Timers(ctx context.Context, pool *db.Pool) ([]Timer, error) {
	return db.All[Timer](ctx, pool, `SELECT `+timerColumns+` FROM kfarm.schedules ORDER BY id`)
}

// FindTimer finds a schedule's timer.
func FindTimer(ctx context.Context, pool *db.Pool, name string) (Timer, error) {
	return db.One[Timer](ctx, pool, scheduleNamed(name), `SELECT `+timerColumns+` FROM kfarm.schedules WHERE name = $1`, name)
}

// SetPaused pauses or resumes a schedule.
func SetPaused(ctx context.Context, pool *db.Pool, name string, paused bool) error {
	_, err := db.One[Timer](ctx, pool, scheduleNamed(name), `
		UPDATE kfarm.schedules SET paused = $2, due_at = CASE WHEN paused = $2 THEN due_at END WHERE name = $1 RETURNING `+timerColumns, name, paused)
	return err
}

// Expect records when a schedule should next fire, unless an earlier time still waits for its firing.
func Expect(ctx context.Context, pool *db.Pool, key string, dueAt time.Time) error {
	_, err := pool.Exec(ctx, `UPDATE kfarm.schedules s SET due_at = $2 WHERE key = $1 AND NOT paused AND NOT (`+unanswered+`)`, key, dueAt)
	return err
}

// Remove removes a schedule and its firings. Their runs stay.
func Remove(ctx context.Context, pool *db.Pool, name string) (Timer, error) {
	return db.One[Timer](ctx, pool, scheduleNamed(name), `DELETE FROM kfarm.schedules WHERE name = $1 RETURNING `+timerColumns, name)
}

// ScheduledRequest is what the schedule with this key asks for now, and whether it follows a branch.
func ScheduledRequest(ctx context.Context, pool *db.Pool, key string) (request api.RunRequest, follows bool, err error) {
	found, err := db.One[struct {
		Request api.RunRequest
		Follows bool
	}](ctx, pool, "such schedule", `
		SELECT CASE WHEN follows THEN kfarm.followed_request(request, suite) ELSE request END, follows FROM kfarm.schedules WHERE key = $1`, key)
	return found.Request, found.Follows, err
}

// Fire records a firing together with its run, and does so only once for each due time. A firing gets no run if it
// comes with a reason to skip it, or if the schedule's last run had not ended when it was due.
// One that finds the schedule paused is not recorded, unless it was triggered.
func Fire(ctx context.Context, pool *db.Pool, key string, firing api.Firing, request api.RunRequest) (api.Firing, error) {
	err := pool.Transact(ctx, func(tx pgx.Tx) error {
		schedule, err := db.One[struct {
			ID     int64
			Paused bool
		}](ctx, tx, "such schedule", `SELECT id, paused FROM kfarm.schedules WHERE key = $1 FOR NO KEY UPDATE`, key)
		if err != nil || schedule.Paused && !firing.Triggered {
			return err
		}
		earlier, err := db.All[api.Firing](ctx, tx, `
			SELECT due_at, triggered, coalesce(run_id, 0), '', coalesce(skipped, '') FROM kfarm.firings
			WHERE schedule_id = $1 AND due_at = $2`, schedule.ID, firing.DueAt)
		if err != nil {
			return err
		}
		if len(earlier) > 0 {
			firing = earlier[0]
			return nil
		}
		return addFiring(ctx, tx, schedule.ID, &firing, request)
	})
	return firing, err
}

func addFiring(ctx context.Context, tx pgx.Tx, scheduleID int64, firing *api.Firing, request api.RunRequest) error {
	overlapping, err := db.Column[int64](ctx, tx, `
		SELECT id FROM kfarm.runs WHERE id = (SELECT max(run_id) FROM kfarm.firings WHERE schedule_id = $1)
			AND (finished_at IS NULL OR finished_at > $2 AND NOT $3)`, scheduleID, firing.DueAt, firing.Triggered)
	switch {
	case err != nil:
		return err
	case len(overlapping) > 0:
		firing.Skipped = fmt.Sprintf("run %d had not ended", overlapping[0])
	case firing.Skipped == "":
		// The project's default branch may have changed since the schedule was made.
		err := tx.QueryRow(ctx, `SELECT coalesce((SELECT default_branch FROM kfarm.projects WHERE project = $1), $2)`,
			request.Project, request.DefaultBranch).Scan(&request.DefaultBranch)
		if err != nil {
			return err
		}
		run, err := runs.Insert(ctx, tx, request)
		if err != nil {
			return err
		}
		firing.RunID = run.ID
	}
	_, err = tx.Exec(ctx, `
		WITH pruned AS (DELETE FROM kfarm.firings WHERE schedule_id = @schedule AND run_id IS NULL AND due_at < @due_at::timestamptz - @life::interval)
		INSERT INTO kfarm.firings VALUES (@schedule, @due_at, @triggered, nullif(@run::bigint, 0), nullif(@skipped, ''))`,
		pgx.StrictNamedArgs{
			"schedule": scheduleID, "due_at": firing.DueAt, "triggered": firing.Triggered, "run": firing.RunID,
			"skipped": firing.Skipped, "life": skippedFiringLife,
		})
	return err
}
