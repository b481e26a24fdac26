package imports_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/imports"
)

// BenchmarkImport stores 100,000 rows in a new farm. The ceiling is a COPY of as many into a table with no index or constraint.
func BenchmarkImport(b *testing.B) {
	const rows = 100_000
	server, ctx := postgrestest.Start(b), b.Context()
	history := func(commits int) api.Import {
		request := api.Import{Project: "p", Suite: "s", Variant: "v", DType: "f32", Backend: "cpu"}
		for c := range commits {
			run := api.ImportedRun{Machine: "m", Commit: fmt.Sprint("commit", c), Date: new(dbtest.DayOf2020(c))}
			for i := range rows / commits {
				run.Results = append(run.Results, job.Part{Name: fmt.Sprint("gemm/n=", i), Status: job.OK, Seconds: float64(1+c+i) / 1e6})
			}
			request.Runs = append(request.Runs, run)
		}
		return request
	}
	for _, shape := range []struct {
		name     string
		commits  int
		repeated bool
	}{{"new series", 1, false}, {"history", 1000, false}, {"repeat", 1, true}} {
		b.Run(shape.name, func(b *testing.B) {
			request := history(shape.commits)
			for b.Loop() {
				b.StopTimer()
				s, err := db.Open(ctx, server.NewDatabase(b))
				require.NoError(b, err)
				want := api.Imported{Added: rows}
				if shape.repeated {
					_, err = imports.Store(ctx, s, request)
					require.NoError(b, err)
					want = api.Imported{Known: rows}
				}
				b.StartTimer()
				done, err := imports.Store(ctx, s, request)
				require.NoError(b, err)
				require.Equal(b, want, done)
				s.Close()
			}
		})
	}
	b.Run("bare COPY", func(b *testing.B) {
		parts := history(1).Runs[0].Results
		conn, err := pgx.Connect(ctx, server.NewDatabase(b))
		require.NoError(b, err)
		_, err = conn.Exec(ctx, `CREATE TABLE bare (name text, status text, seconds float8)`)
		require.NoError(b, err)
		for b.Loop() {
			_, err := conn.CopyFrom(ctx, pgx.Identifier{"bare"}, []string{"name", "status", "seconds"},
				pgx.CopyFromSlice(rows, func(i int) ([]any, error) { return []any{parts[i].Name, "ok", parts[i].Seconds}, nil }))
			require.NoError(b, err)
		}
		require.NoError(b, conn.Close(ctx))
	})
}
