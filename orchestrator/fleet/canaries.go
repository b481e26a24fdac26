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

// CanaryPace is how often canaries run.
type CanaryPace struct {
	// Interval is the time between a healthy machine's canaries, and Recheck that for one in doubt.
	Interval, Recheck time.Duration
	// Patience is how long a change must last before it is believed.
	Patience time.Duration
}

// canaryMemory is the fewest healthy readings that a baseline is made from, where there are so many.
const canaryMemory = 100

// RecordCanary grades and stores a reading, and begins or ends an incident if it is the deciding one.
func RecordCanary(ctx context.Context, pool *db.Pool, c Canary, pace CanaryPace) error {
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
			VALUES ($1, $2, $3, $4, nullif($5::float8, 0), nullif($6::float8, 0), $7, $8) ON CONFLICT (attempt) DO NOTHING`,
			c.MachineID, c.Backend, c.Attempt, c.Class, c.Seconds, usual, c.Grade, now)
		if err != nil || added.RowsAffected() == 0 {
			return err
		}

		readings := append([]health.Reading{{At: now, Seconds: c.Seconds, Grade: c.Grade}}, evidence.Past...)
		batch := new(pgx.Batch)
		switch incident, begins := health.Begins(readings, usual, pace.Patience); {
		case c.Breakdown != "":
			batch.Queue(beginIncident, c.MachineID, c.Backend, c.Breakdown, now, false)
		case begins:
			reason := fmt.Sprintf("the %s canary %s", c.Backend, incident.Reason)
			batch.Queue(beginIncident, c.MachineID, c.Backend, reason, incident.Since, incident.NeverHealthy)
		case health.Ends(readings, pace.Patience):
			batch.Queue(`UPDATE kfarm.incidents SET ended_at = $3 WHERE machine_id = $1 AND backend = $2 AND ended_at IS NULL`, c.MachineID, c.Backend, now)
		}
		// An incident that begins makes earlier results suspect, and a ceiling may rest on one.
		history.QueueNewCeilings(batch, `SELECT machine_id, backend FROM kfarm.incidents WHERE (machine_id, backend) = ($2, $3) AND ended_at IS NULL`, c.MachineID, c.Backend)
		batch.Queue(reviewMachine, c.MachineID, pace.Interval, pace.Recheck)
		return tx.SendBatch(ctx, batch).Close()
	})
}

// beginIncident marks the results since the last healthy reading; with none ($5), all that the machine ran.
const beginIncident = `
	WITH begun AS (
		INSERT INTO kfarm.incidents (machine_id, backend, reason, began_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING began_at)
	UPDATE kfarm.results r SET suspect = true FROM begun, kfarm.series s JOIN kfarm.machines m ON m.id = s.machine_id
	WHERE s.id = r.series_id AND s.machine_id = $1 AND s.backend = $2 AND r.job_id IS NOT NULL
		AND r.measured_at >= CASE WHEN $5 THEN coalesce(m.accepted_at, '-infinity') ELSE begun.began_at END`

// reviewMachine derives a machine's standing from its open incidents. The last usable machine only warns.
const reviewMachine = `
	UPDATE kfarm.machines m SET ailment = open.reasons,
		quarantined = open.reasons IS NOT NULL AND EXISTS (SELECT FROM kfarm.machines other WHERE other.id <> m.id AND other.state = 'online'),
		canary_due_at = now() + CASE WHEN open.reasons IS NULL AND NOT EXISTS (
			SELECT FROM unnest(m.backends) AS b (name) WHERE 'good' <> (
				SELECT grade FROM kfarm.canaries WHERE machine_id = m.id AND backend = b.name ORDER BY id DESC LIMIT 1)
		) THEN $2::interval ELSE $3::interval END
	FROM (SELECT string_agg(reason, '; ' ORDER BY id) AS reasons FROM kfarm.incidents WHERE machine_id = $1 AND ended_at IS NULL) open
	WHERE m.id = $1`

func gatherEvidence(ctx context.Context, tx pgx.Tx, c Canary, pace CanaryPace) (e health.Evidence, now time.Time, err error) {
	err = tx.QueryRow(ctx, `SELECT accepted_at IS NOT NULL, clock_timestamp() FROM kfarm.machines WHERE id = $1`, c.MachineID).Scan(&e.Accepted, &now)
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
			WHERE c.machine_id = $1 AND c.backend = $2 AND ($3 = '' OR c.class IN ($3, '')) AND coalesce(c.measured_at > m.accepted_at, true)
		) readings WHERE NOT in_incident OR age <= $4 ORDER BY age LIMIT 2 * $4`, c.MachineID, c.Backend, c.Class, canaryMemory)
	if err != nil {
		return e, now, err
	}
	e.Siblings, err = db.Column[float64](ctx, tx, `
		SELECT min(recent.seconds)::float8 FROM kfarm.machines m, LATERAL (
			SELECT seconds, class, measured_at FROM kfarm.canaries WHERE machine_id = m.id AND backend = $2 ORDER BY id DESC LIMIT 2) recent
		WHERE m.id <> $1 AND recent.class = $3 AND recent.seconds IS NOT NULL AND recent.measured_at > now() - 3 * $4::interval
		GROUP BY m.id`, c.MachineID, c.Backend, c.Class, pace.Interval)
	return e, now, err
}

// TakeDueCanaries lists the machines whose canary is due, and puts it off by retry in case it does not come to run.
func TakeDueCanaries(ctx context.Context, pool *db.Pool, retry time.Duration) ([]string, error) {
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
