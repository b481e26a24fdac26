package runs

import (
	"context"
	"fmt"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// FaultyDevice is a device whose canary gave a wrong answer around the time that it ran a run's jobs.
type FaultyDevice struct {
	Machine, Backend string
	// Wrong counts the run's wrong outputs, crashes and time-outs there.
	Wrong int
}

func (m FaultyDevice) String() string {
	return fmt.Sprintf("the %s canary of %s gave a wrong answer, so its results are no evidence, whether right or wrong", m.Backend, m.Machine)
}

// FaultyDevices lists those that a run has results from.
func FaultyDevices(ctx context.Context, q db.Querier, runID int64) ([]FaultyDevice, error) {
	return db.All[FaultyDevice](ctx, q, `
		SELECT m.name, s.backend, count(*) FILTER (WHERE r.status IN ('incorrect', 'crashed', 'timeout'))
		FROM kfarm.results r JOIN kfarm.series s ON s.id = r.series_id JOIN kfarm.machines m ON m.id = s.machine_id
		WHERE r.run_id = $1 AND r.suspect AND EXISTS (
			SELECT FROM kfarm.incidents i JOIN kfarm.canaries c USING (machine_id, backend)
			WHERE (i.machine_id, i.backend) = (s.machine_id, s.backend) AND c.grade = 'wrong' AND c.measured_at >= i.began_at
				AND greatest(c.measured_at, r.measured_at) <= coalesce(i.ended_at, 'infinity'))
		GROUP BY m.name, s.backend ORDER BY m.name, s.backend`, runID)
}

// discountFaultyDevices counts their results as missing, so that they neither pass a commit nor blame it. The notes say why.
func discountFaultyDevices(ctx context.Context, q db.Querier, runID int64, tally *job.Tally) (notes []string, err error) {
	found, err := FaultyDevices(ctx, q, runID)
	for _, m := range found {
		tally.Wrong -= m.Wrong
		tally.Missing += max(1, m.Wrong)
		notes = append(notes, m.String())
	}
	return notes, err
}
