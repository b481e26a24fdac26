// Package fleet keeps track of the farm's machines: their enrolment and heartbeats, the holds that people put on them, and
// the canaries that quarantine and readmit them. What a canary means for a machine is decided in analysis/health.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// presentBackends is those of a machine's back ends that its worker finds now.
const presentBackends = `ARRAY(SELECT d->>'backend' FROM jsonb_array_elements(devices) d WHERE d->>'absent' IS NULL)`

const selectMachines = `
	SELECT id::text, name, state, state_since, coalesce(reason, '') AS reason,
		concat_ws('; ', CASE WHEN NOT quarantined THEN ailment END, health->>'disk_trouble', (
			SELECT 'it has lost its ' || string_agg(name, ' and ') || ' device' FROM unnest(backends) name WHERE name <> ALL (` + presentBackends + `))) AS warning,
		reserved_until, labels, backends, devices, version, protocol, health, last_seen,
		(SELECT count(*) FROM kfarm.lanes l WHERE l.machine_id = m.id AND l.finished_at IS NULL) AS open_runs
	FROM kfarm.machines m `

// Machines lists the fleet by name.
func Machines(ctx context.Context, pool *db.Pool) ([]api.Machine, error) {
	return db.AllByName[api.Machine](ctx, pool, selectMachines+`ORDER BY name`)
}

// Machine finds a machine by its ID, or else by its name.
func Machine(ctx context.Context, pool *db.Pool, idOrName string) (api.Machine, error) {
	return db.OneByName[api.Machine](ctx, pool, fmt.Sprintf("machine %q", idOrName),
		selectMachines+`WHERE $1 IN (id::text, name) ORDER BY id::text = $1 DESC`, idOrName)
}

// Enrol gives a machine its identity. A known name is taken over, with its
// history, only if its token was revoked, or its worker is absent and the caller may revoke it.
func Enrol(ctx context.Context, pool *db.Pool, e api.Enrolment, mayRevoke bool, firstCanary time.Duration) (identity api.Identity, err error) {
	err = pool.Transact(ctx, func(tx pgx.Tx) error {
		var present bool
		err := tx.QueryRow(ctx, `
			INSERT INTO kfarm.machines AS m (name, protocol, canary_due_at) VALUES ($1, $2, now() + $3)
			ON CONFLICT (name) DO UPDATE SET protocol = excluded.protocol, hold = nullif(m.hold, 'retired')
			RETURNING id::text, presence = 'online'`, e.Name, e.Protocol, firstCanary).Scan(&identity.MachineID, &present)
		if err != nil {
			return err
		}
		revoked, err := tx.Exec(ctx, `UPDATE kfarm.tokens SET revoked_at = now() WHERE machine_id = $1 AND revoked_at IS NULL`, identity.MachineID)
		if err != nil {
			return err
		}
		if revoked.RowsAffected() > 0 && (present || !mayRevoke) {
			return db.Errorf(db.ErrConflict, "a machine named %s is already enrolled: choose another --name, or retire that machine to hand its name and history to this one", e.Name)
		}
		token, err := access.IssueToken(ctx, tx, api.TokenRequest{Role: api.RoleWorker, Name: e.Name}, &identity.MachineID)
		identity.Token = token.Secret
		return err
	})
	return identity, err
}

// RecordHeartbeat stores what a worker says of its machine. A back end that it no longer
// finds stays expected, or a broken driver would quietly shrink every run.
func RecordHeartbeat(ctx context.Context, pool *db.Pool, machineID string, beat api.Heartbeat) error {
	changed, err := pool.Exec(ctx, `
		UPDATE kfarm.machines SET name = @name, labels = @labels, backends = backends || ARRAY(SELECT unnest(@backends::text[]) EXCEPT SELECT unnest(backends)), devices = coalesce(@devices::jsonb, '[]'),
			host_id = @host, version = @version, protocol = @protocol, health = @health, last_seen = now(), presence = CASE WHEN @leaving THEN 'stopped' ELSE 'online' END,
			hold = CASE WHEN (hold, hold_reason) = ('drained', @until_return) THEN NULL ELSE hold END
		WHERE id = @machine AND (presence <> 'online' OR host_id IN ('', @host))`,
		pgx.StrictNamedArgs{
			"machine": machineID, "name": beat.Name, "labels": beat.Labels, "backends": protocol.Present(beat.Devices),
			"devices": beat.Devices, "version": beat.Version, "protocol": beat.Protocol, "health": beat.Health, "leaving": beat.Leaving,
			"host": beat.HostID, "until_return": untilReturn,
		})
	if err == nil && changed == 0 {
		return db.Errorf(db.ErrConflict, "another host is online with this machine's identity; on a copied disk, delete the folder workers in the data directory and enrol it")
	}
	if errors.Is(err, db.ErrConflict) {
		return db.Errorf(db.ErrConflict, "another machine is already named %s", beat.Name)
	}
	return err
}

// RecordOutdatedWorker keeps the version of a worker that was turned away, so that the fleet list shows it.
func RecordOutdatedWorker(ctx context.Context, pool *db.Pool, machineID, version string, workerProtocol int) error {
	_, err := pool.Exec(ctx, `UPDATE kfarm.machines SET version = $2, protocol = $3 WHERE id = $1`, machineID, version, workerProtocol)
	return err
}

// Hold takes a machine out of service, as api.Drained, api.Reserved or api.Retired. Retiring revokes its token.
func Hold(ctx context.Context, pool *db.Pool, machineID string, hold api.MachineState, change api.MachineChange) error {
	changed, err := pool.Exec(ctx, `
		WITH revoke AS (
			UPDATE kfarm.tokens SET revoked_at = now() WHERE machine_id = @machine AND revoked_at IS NULL AND @hold = 'retired')
		UPDATE kfarm.machines SET hold = @hold, hold_reason = nullif(@reason, ''), reserved_until = @until,
			presence = CASE WHEN @hold = 'retired' THEN 'stopped' ELSE presence END
		WHERE id = @machine AND (hold IS DISTINCT FROM 'retired' OR @hold = 'retired')`,
		pgx.StrictNamedArgs{"machine": machineID, "hold": hold, "reason": change.Reason, "until": change.Until})
	if err == nil && changed == 0 {
		return errRetired
	}
	return err
}

// untilReturn is the reason of a drain that ends with the next heartbeat. No other drain does.
const untilReturn = "it is the worker of an on-demand farm, until it is started again"

// DrainUntilReturn excuses a stopped machine that was only ever meant to work for a while.
func DrainUntilReturn(ctx context.Context, pool *db.Pool, name string) error {
	_, err := pool.Exec(ctx, `UPDATE kfarm.machines SET hold = 'drained', hold_reason = $2 WHERE name = $1 AND state = 'stopped'`, name, untilReturn)
	return err
}

var errRetired = db.Errorf(db.ErrConflict, "the machine is retired; enrol it again to bring it back")

// Resume ends a drain or a reservation. On a machine with neither, it ends a
// quarantine or warning instead, and accepts the machine's present speed and devices as its usual ones.
func Resume(ctx context.Context, pool *db.Pool, machineID string) error {
	return pool.Transact(ctx, func(tx pgx.Tx) error {
		var hold api.MachineState
		if err := tx.QueryRow(ctx, `SELECT coalesce(hold, '') FROM kfarm.machines WHERE id = $1 FOR NO KEY UPDATE`, machineID).Scan(&hold); err != nil {
			return err
		}
		statement := `UPDATE kfarm.machines SET hold = NULL, hold_reason = NULL, reserved_until = NULL WHERE id = $1`
		switch hold {
		case api.Retired:
			return errRetired
		case "":
			statement = `
				WITH ended AS (UPDATE kfarm.incidents SET ended_at = now() WHERE machine_id = $1 AND ended_at IS NULL)
				UPDATE kfarm.machines SET ailment = NULL, quarantined = false, backends = ` + presentBackends + `,
					accepted_at = CASE WHEN ailment IS NULL THEN accepted_at ELSE now() END WHERE id = $1`
		}
		_, err := tx.Exec(ctx, statement, machineID)
		return err
	})
}

// stateChange is a machine that has entered a state.
type stateChange struct {
	Machine string
	State   api.MachineState
}

// expireMachines marks machines offline that were last heard before a deadline, and ends reservations that are over.
func expireMachines(ctx context.Context, pool *db.Pool, deadline time.Time) ([]stateChange, error) {
	return db.All[stateChange](ctx, pool, `
		UPDATE kfarm.machines SET
			presence = CASE WHEN presence = 'online' AND last_seen < $1 THEN 'offline' ELSE presence END,
			hold = CASE WHEN reserved_until <= now() THEN NULL ELSE hold END,
			reserved_until = CASE WHEN reserved_until > now() THEN reserved_until END
		WHERE (presence = 'online' AND last_seen < $1) OR reserved_until <= now()
		RETURNING name, state`, deadline)
}

// Absent reports whether a machine's worker is not there to take a job.
func Absent(ctx context.Context, pool *db.Pool, machineID string) (absent bool, err error) {
	err = pool.QueryRow(ctx, `SELECT presence <> 'online' FROM kfarm.machines WHERE id = $1`, machineID).Scan(&absent)
	return absent, err
}

// OfLane lists the machines that may take a lane's jobs.
func OfLane(ctx context.Context, pool *db.Pool, laneID int64) ([]api.Machine, error) {
	return db.AllByName[api.Machine](ctx, pool, selectMachines+`WHERE id IN (SELECT unnest(pool) FROM kfarm.lanes WHERE id = $1) ORDER BY name`, laneID)
}
