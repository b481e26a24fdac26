package runs

import (
	"context"
	"fmt"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// Miscalculator is a device whose canary gave a wrong answer around the time that it ran a run's jobs.
type Miscalculator struct {
	Machine, Backend string
	// Wrong counts the run's wrong outputs, crashes and time-outs there.
	Wrong int
}

func (m Miscalculator) String() string {
	return fmt.Sprintf("the %s canary of %s gave a wrong answer, so its results are no evidence, whether right or wrong", m.Backend, m.Machine)
}

// Miscalculators lists those of a run.
func Miscalculators(ctx context.Context, q db.Querier, runID int64) ([]Miscalculator, error) {
	return db.All[Miscalculator](ctx, q, `
		SELECT m.name, s.backend, count(*) FILTER (WHERE r.status IN ('incorrect', 'crashed', 'timeout'))
		FROM kfarm.results r JOIN kfarm.series s ON s.id = r.series_id JOIN kfarm.machines m ON m.id = s.machine_id
		WHERE r.run_id = $1 AND r.suspect AND EXISTS (
			SELECT FROM kfarm.incidents i JOIN kfarm.canaries c USING (machine_id, backend)
			WHERE (i.machine_id, i.backend) = (s.machine_id, s.backend) AND c.grade = 'wrong' AND c.measured_at >= i.began_at
				AND greatest(c.measured_at, r.measured_at) <= coalesce(i.ended_at, 'infinity'))
		GROUP BY m.name, s.backend ORDER BY m.name, s.backend`, runID)
}

// discountMiscalculators counts their results as missing, so that they neither pass a commit nor blame it. The notes say why.
func discountMiscalculators(ctx context.Context, q db.Querier, runID int64, tally *job.Tally) (notes []string, err error) {
	found, err := Miscalculators(ctx, q, runID)
	for _, m := range found {
		tally.Wrong -= m.Wrong
		tally.Missing += max(1, m.Wrong)
		notes = append(notes, m.String())
	}
	return notes, err
}
