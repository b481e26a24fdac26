package secrets

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// SealedSecret is a secret as it is stored.
type SealedSecret struct {
	api.Secret
	KeyID  string
	Sealed []byte
}

const secretColumns = `project, name, updated_at, key_id, sealed`

// listSealed lists a project's secrets, or with no project those of all.
func listSealed(ctx context.Context, pool *db.Pool, project string) ([]SealedSecret, error) {
	return db.All[SealedSecret](ctx, pool, `SELECT `+secretColumns+` FROM kfarm.secrets WHERE $1 IN ('', project) ORDER BY project, name`, project)
}

// putSealed stores or replaces the secret that seal makes. Seal is told the keys of all stored secrets, which nobody can add to meanwhile.
func putSealed(ctx context.Context, pool *db.Pool, seal func(keyIDs []string) (SealedSecret, error)) (stored SealedSecret, err error) {
	err = pool.Transact(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `LOCK kfarm.secrets IN EXCLUSIVE MODE`); err != nil {
			return err
		}
		keyIDs, err := db.Column[string](ctx, tx, `SELECT DISTINCT key_id FROM kfarm.secrets`)
		if err != nil {
			return err
		}
		secret, err := seal(keyIDs)
		if err != nil {
			return err
		}
		stored, err = db.One[SealedSecret](ctx, tx, "new secret", `
			INSERT INTO kfarm.secrets (project, name, key_id, sealed) VALUES (@project, @name, @key_id, @sealed)
			ON CONFLICT (project, name) DO UPDATE SET key_id = excluded.key_id, sealed = excluded.sealed, updated_at = now()
			RETURNING `+secretColumns,
			pgx.StrictNamedArgs{"project": secret.Project, "name": secret.Name, "key_id": secret.KeyID, "sealed": secret.Sealed})
		return err
	})
	return stored, err
}

// Delete removes a secret.
func Delete(ctx context.Context, pool *db.Pool, project, name string) (api.Secret, error) {
	return db.One[api.Secret](ctx, pool, fmt.Sprintf("secret %s in the project %q", name, project), `
		DELETE FROM kfarm.secrets WHERE project = $1 AND name = $2 RETURNING project, name, updated_at`, project, name)
}

// OfJob is the project of a job that this machine is running, and the secrets that the job names.
func OfJob(ctx context.Context, pool *db.Pool, jobID int64, machineID string) (project string, names []string, err error) {
	type heldJob struct {
		Project string
		Spec    job.Spec
	}
	held, err := db.One[heldJob](ctx, pool, "job that this machine is running under that ID", `
		SELECT run.project, j.spec FROM kfarm.jobs j JOIN kfarm.lanes l ON l.id = j.lane_id JOIN kfarm.runs run ON run.id = l.run_id
		WHERE j.id = $1 AND j.machine_id = $2 AND l.machine_id = $2 AND l.finished_at IS NULL
			AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)`, jobID, machineID)
	return held.Project, held.Spec.SecretNames(), err
}
