package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// namedDigests selects every digest that may yet be needed. Any in the text of a request counts, which covers
// the bundles of both sides and the assets of both suites. Whatever else keeps blobs adds its digests here.
const namedDigests = `
	SELECT (regexp_matches(lower(naming), '[0-9a-f]{64}(?![0-9a-f])', 'g'))[1] FROM (
		SELECT request::text FROM kfarm.runs WHERE finished_at IS NULL
		UNION ALL SELECT request::text FROM kfarm.schedules
		UNION ALL SELECT concat_ws(' ', request, history, bundles) FROM kfarm.bisections WHERE finished_at IS NULL
	) AS open (naming)`

// DropUnusedFiles gives up the bundles and packs that nothing names and nobody has asked for in that long.
func (s *Store) DropUnusedFiles(ctx context.Context, unusedFor time.Duration) error {
	return s.changePacks(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM kfarm.bundles WHERE used_at < now() - $1::interval AND digest NOT IN (`+namedDigests+`)`, unusedFor); err != nil {
			return err
		}
		return dropPacks(ctx, tx, `used_at < now() - $1::interval AND NOT EXISTS (SELECT FROM kfarm.bundle_packs WHERE pack_id = p.id)
			AND id NOT IN (SELECT pack_id FROM kfarm.blobs WHERE digest = ANY (ARRAY(`+namedDigests+`)))`, unusedFor)
	})
}

// DroppedPacks lists the packs that were given up more than that long ago.
func (s *Store) DroppedPacks(ctx context.Context, ago time.Duration) ([]Pack, error) {
	return all[Pack](ctx, s.pool, `SELECT id, coalesce(size, 0), in_database FROM kfarm.packs WHERE dropped_at < now() - $1::interval`, ago)
}

// retentionInForce holds once a retention of $1 has run its length in this database. An upgrade or a restore so removes nothing.
const retentionInForce = `(SELECT min(tstamp) FROM kfarm.migrations WHERE version_id = 16) < now() - $1::interval`

// PruneLogs removes the logs of jobs older than age, unless their run is open.
func (s *Store) PruneLogs(ctx context.Context, age time.Duration) error {
	const batch = 1000
	for {
		pruned, err := s.exec(ctx, `
			UPDATE kfarm.jobs SET log = NULL WHERE id IN (
				SELECT j.id FROM kfarm.jobs j JOIN kfarm.lanes l ON l.id = j.lane_id JOIN kfarm.runs r ON r.id = l.run_id
				WHERE j.log IS NOT NULL AND j.started_at < now() - $1::interval AND r.finished_at IS NOT NULL AND `+retentionInForce+`
				LIMIT $2 FOR NO KEY UPDATE OF j SKIP LOCKED)`, age, batch)
		if err != nil || pruned < batch {
			return err
		}
	}
}

// ThinCanaries keeps, of the readings older than age, the first of each day and grade. An alert compares the readings
// of the weeks around it, and still finds some. Those that a usual time is made from stay, however old they are.
func (s *Store) ThinCanaries(ctx context.Context, age time.Duration) error {
	machines, err := column[string](ctx, s.pool, `
		SELECT id::text FROM kfarm.machines m WHERE `+retentionInForce+`
			AND EXISTS (SELECT FROM kfarm.canaries WHERE machine_id = m.id AND measured_at < now() - $1::interval)`, age)
	if err != nil {
		return err
	}
	for _, machineID := range machines {
		_, err := s.exec(ctx, `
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
