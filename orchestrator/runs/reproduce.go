package runs

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// addReproductions gives each wrong result its command. The farm writes it, since people run it and a job could forge one.
func addReproductions(ctx context.Context, tx pgx.Tx, run api.Run, spec job.Spec, results []job.Result) error {
	how := api.Reproduction{Suite: run.Suite}
	if slices.ContainsFunc(results, func(r job.Result) bool { return r.Status != job.OK }) {
		err := tx.QueryRow(ctx, `SELECT coalesce(request->>'suite_file', ''), coalesce(request->>'thorough' = 'true', false) FROM kfarm.runs WHERE id = $1`,
			run.ID).Scan(&how.SuiteFile, &how.Thorough)
		if err != nil {
			return err
		}
	}
	for i := range results {
		results[i].Reproduce = how.Command(spec, &results[i])
	}
	return nil
}
