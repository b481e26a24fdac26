package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/analysis/health"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
)

// Canary is a new reading.
type Canary struct {
	MachineID, Backend string
	// Attempt names the execution, so that storing it twice adds nothing.
	Attempt string
	// Class is what must be the same for two times to be compared.
	Class string
	// Grade is health.Failed or health.Wrong, or empty for a right answer, which has Seconds.
	Grade   health.Grade
	Seconds float64
	// Breakdown, if set, is a device's own word that it has failed, which begins an incident at once.
	Breakdown string
}

// canaryMemory is the fewest healthy readings that a baseline is made from, where there are so many.
const canaryMemory = 100

// RecordCanary grades and stores a reading, and begins or ends an incident if it is the deciding one.
func RecordCanary(ctx context.Context, pool *db.Pool, c Canary, pace health.Pace) error {
	return pool.Transact(ctx, func(tx pgx.Tx) error {
		if err := db.Lock(ctx, tx, db.CanariesLock); err != nil {
			return err
		}
		evidence, now, err := gatherEvidence(ctx, tx, c, pace)
		if err != nil {
			return err
		}
		var usual float64
		if c.Grade == "" {
			c.Grade, usual = evidence.Judge(c.Seconds)
		}
		added, err := tx.Exec(ctx, `
			INSERT INTO kfarm.canaries (machine_id, backend, attempt, class, seconds, usual_seconds, grade, measured_at)
			VALUES (@machine, @backend, @attempt, @class, nullif(@seconds::float8, 0), nullif(@usual::float8, 0), @grade, @now) ON CONFLICT (attempt) DO NOTHING`,
			pgx.StrictNamedArgs{
				"machine": c.MachineID, "backend": c.Backend, "attempt": c.Attempt, "class": c.Class, "seconds": c.Seconds, "usual": usual,
				"grade": c.Grade, "now": now,
			})
		if err != nil || added.RowsAffected() == 0 {
			return err
		}

		readings := append([]health.Reading{{At: now, Seconds: c.Seconds, Grade: c.Grade}}, evidence.Past...)
		switch incident, begins := health.Begins(readings, usual, pace.Debounce); {
		case c.Breakdown != "":
			err = beginIncident(ctx, tx, c, health.Incident{Since: now, Reason: c.Breakdown})
		case begins:
			incident.Reason = fmt.Sprintf("the %s canary %s", c.Backend, incident.Reason)
			err = beginIncident(ctx, tx, c, incident)
		case health.Ends(readings, pace.Debounce):
			_, err = tx.Exec(ctx, `UPDATE kfarm.incidents SET ended_at = $3 WHERE machine_id = $1 AND backend = $2 AND ended_at IS NULL`, c.MachineID, c.Backend, now)
		}
		if err != nil {
			return err
		}
		return renewStanding(ctx, tx, c.MachineID, pace)
	})
}

// beginIncident makes the results since the last healthy reading suspect or, if there is no such reading, all that the machine ran.
// It does not do so again for a device that has an open incident.
func beginIncident(ctx context.Context, tx pgx.Tx, c Canary, incident health.Incident) error {
	batch := new(pgx.Batch)
	batch.Queue(`
		WITH begun AS (
			INSERT INTO kfarm.incidents (machine_id, backend, reason, began_at) VALUES (@machine, @backend, @reason, @since)
			ON CONFLICT DO NOTHING RETURNING began_at)
		UPDATE kfarm.results r SET suspect = true FROM begun, kfarm.series s JOIN kfarm.machines m ON m.id = s.machine_id
		WHERE s.id = r.series_id AND s.machine_id = @machine AND s.backend = @backend AND r.job_id IS NOT NULL
			AND r.measured_at >= CASE WHEN @never_healthy THEN coalesce(m.accepted_at, '-infinity') ELSE begun.began_at END`,
		pgx.StrictNamedArgs{"machine": c.MachineID, "backend": c.Backend, "reason": incident.Reason, "since": incident.Since, "never_healthy": incident.NeverHealthy})
	// A ceiling may rest on a result that is now suspect.
	history.QueueNewCeilings(batch, `SELECT $2::uuid, $3::text`, c.MachineID, c.Backend)
	return tx.SendBatch(ctx, batch).Close()
}

// renewStanding quarantines or readmits a machine, and says when its next canary is due.
func renewStanding(ctx context.Context, tx pgx.Tx, machineID string, pace health.Pace) error {
	situation, err := db.OneByName[health.Situation](ctx, tx, "such machine", `
		SELECT ARRAY (SELECT reason FROM kfarm.incidents WHERE machine_id = m.id AND ended_at IS NULL ORDER BY id) AS incidents,
			EXISTS (SELECT FROM unnest(m.backends) AS b (name) WHERE 'good' <> (
				SELECT grade FROM kfarm.canaries WHERE machine_id = m.id AND backend = b.name ORDER BY id DESC LIMIT 1)) AS doubtful,
			EXISTS (SELECT FROM kfarm.machines other WHERE other.id <> m.id AND other.state = 'online') AS others_online
		FROM kfarm.machines m WHERE m.id = $1`, machineID)
	if err != nil {
		return err
	}
	standing := situation.Standing(pace)
	_, err = tx.Exec(ctx, `
		UPDATE kfarm.machines SET ailment = nullif(@warning, ''), quarantined = @quarantined, canary_due_at = now() + @next::interval WHERE id = @machine`,
		pgx.StrictNamedArgs{"machine": machineID, "warning": standing.Warning, "quarantined": standing.Quarantined, "next": standing.NextCanary})
	return err
}

// gatherEvidence also locks the machine, so that nobody resumes it while its standing is decided.
func gatherEvidence(ctx context.Context, tx pgx.Tx, c Canary, pace health.Pace) (e health.Evidence, now time.Time, err error) {
	err = tx.QueryRow(ctx, `SELECT accepted_at IS NOT NULL, clock_timestamp() FROM kfarm.machines WHERE id = $1 FOR NO KEY UPDATE`, c.MachineID).Scan(&e.Accepted, &now)
	if err != nil {
		return e, now, err
	}
	// A failure has no class, so it counts for every class, and every class for it.
	// Only the newest readings of incidents are kept, so that a long one cannot push the healthy past out of view.
	e.Past, err = db.All[health.Reading](ctx, tx, `
		SELECT measured_at, seconds, grade, in_incident FROM (
			SELECT c.id, c.measured_at, coalesce(c.seconds, 0) AS seconds, c.grade, row_number() OVER (ORDER BY c.id DESC) AS age, EXISTS (
				SELECT FROM kfarm.incidents i WHERE (i.machine_id, i.backend) = (c.machine_id, c.backend)
					AND c.measured_at > i.began_at AND coalesce(c.measured_at <= i.ended_at, true)) AS in_incident
			FROM kfarm.canaries c JOIN kfarm.machines m ON m.id = c.machine_id
			WHERE c.machine_id = @machine AND c.backend = @backend AND (@class = '' OR c.class IN (@class, '')) AND coalesce(c.measured_at > m.accepted_at, true)
		) readings WHERE NOT in_incident OR age <= @memory ORDER BY age LIMIT 2 * @memory`,
		pgx.StrictNamedArgs{"machine": c.MachineID, "backend": c.Backend, "class": c.Class, "memory": canaryMemory})
	if err != nil {
		return e, now, err
	}
	e.Siblings, err = db.Column[float64](ctx, tx, `
		SELECT min(recent.seconds)::float8 FROM kfarm.machines m, LATERAL (
			SELECT seconds, class, measured_at FROM kfarm.canaries WHERE machine_id = m.id AND backend = @backend ORDER BY id DESC LIMIT 2) recent
		WHERE m.id <> @machine AND recent.class = @class AND recent.seconds IS NOT NULL AND recent.measured_at > now() - 3 * @interval::interval
		GROUP BY m.id`,
		pgx.StrictNamedArgs{"machine": c.MachineID, "backend": c.Backend, "class": c.Class, "interval": pace.Interval})
	return e, now, err
}

// takeDueCanaries lists the machines whose canary is due, and puts it off by retry in case it does not come to run.
func takeDueCanaries(ctx context.Context, pool *db.Pool, retry time.Duration) ([]string, error) {
	return db.Column[string](ctx, pool, `
		UPDATE kfarm.machines SET canary_due_at = now() + $1
		WHERE canary_due_at <= now() AND state IN ('online', 'quarantined') RETURNING id::text`, retry)
}

// MakeCanaryDue asks for a machine's canary after at most the given time.
func MakeCanaryDue(ctx context.Context, pool *db.Pool, machineID string, after time.Duration) error {
	_, err := pool.Exec(ctx, `UPDATE kfarm.machines SET canary_due_at = least(canary_due_at, now() + $2) WHERE id = $1`, machineID, after)
	return err
}

// ThinCanaries keeps, of the readings older than age, the first of each day and grade. An alert compares the readings
// of the weeks around it, and still finds some. Those that a usual time is made from stay, however old they are.
func ThinCanaries(ctx context.Context, pool *db.Pool, age time.Duration) error {
	machines, err := db.Column[string](ctx, pool, `
		SELECT id::text FROM kfarm.machines m WHERE `+db.RetentionInForce+`
			AND EXISTS (SELECT FROM kfarm.canaries WHERE machine_id = m.id AND measured_at < now() - $1::interval)`, age)
	if err != nil {
		return err
	}
	for _, machineID := range machines {
		_, err := pool.Exec(ctx, `
			DELETE FROM kfarm.canaries WHERE id IN (
				SELECT id FROM (
					SELECT id, measured_at,
						row_number() OVER (PARTITION BY backend, class, in_incident ORDER BY id DESC) AS age,
						row_number() OVER (PARTITION BY backend, class, grade, (measured_at AT TIME ZONE 'UTC')::date ORDER BY id) AS of_day
					FROM (
						SELECT *, EXISTS (
							SELECT FROM kfarm.incidents i WHERE (i.machine_id, i.backend) = (c.machine_id, c.backend)
								AND c.measured_at > i.began_at AND coalesce(c.measured_at <= i.ended_at, true)) AS in_incident
						FROM kfarm.canaries c WHERE machine_id = $2) readings
				) ranked WHERE measured_at < now() - $1::interval AND of_day > 1 AND age > 2 * $3)`, age, machineID, canaryMemory)
		if err != nil {
			return err
		}
	}
	return nil
}
