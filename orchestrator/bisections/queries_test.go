package bisections_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/bisect"
	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/bisections"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

func TestSteps(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"a step is stored once": testStepOnce,
	})
}

func testStepOnce(f *dbtest.Farm) {
	ctx, id := f.T.Context(), f.CreateBisection("h")
	confirm, halve := bisect.Probe{Phase: bisection.Confirm, Head: 2}, bisect.Probe{Phase: bisection.Halve, Head: 1}
	slower, subject := bisection.Reading{Finding: bisection.Slower, Ratio: 2}, &bisections.BisectionSubject{ID: job.ID{Name: "first"}}
	f.AtOnce(func() error { return bisections.AddStep(ctx, f.DB, id, 0, confirm, dbtest.PlainRun) })
	require.NoError(f.T, bisections.StoreReading(ctx, f.DB, id, 1, slower, subject))
	require.NoError(f.T, bisections.StoreReading(ctx, f.DB, id, 1, bisection.Reading{Finding: bisection.Same}, &bisections.BisectionSubject{ID: job.ID{Name: "second"}}))
	require.NoError(f.T, runs.Finish(ctx, f.DB, 1, job.Lost, "ended"))
	f.AtOnce(func() error { return bisections.AddStep(ctx, f.DB, id, 1, halve, dbtest.PlainRun) })

	require.NoError(f.T, bisections.Finish(ctx, f.DB, id, bisect.Conclusion{Outcome: bisection.Cancelled}))
	require.NoError(f.T, bisections.Finish(ctx, f.DB, id, bisect.Conclusion{Outcome: bisection.Found}))
	require.NoError(f.T, bisections.AddStep(ctx, f.DB, id, 2, halve, dbtest.PlainRun))
	b, err := bisections.Find(ctx, f.DB, id)
	require.NoError(f.T, err)
	require.Equal(f.T, []bisections.BisectionStep{{Step: bisect.Step{Probe: confirm, Reading: slower}, RunID: 1}, {Step: bisect.Step{Probe: halve}, RunID: 2}}, b.Steps)
	require.Equal(f.T, []any{subject, bisection.Cancelled}, []any{b.Subject, b.Conclusion.Outcome})
	require.Equal(f.T, []string{"false", "true"}, f.Texts(`SELECT cancel_requested::text FROM kfarm.runs ORDER BY id`))
}
