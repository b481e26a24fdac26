package changes

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/analysis/alerts"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// maxWitnesses is how many other machines are consulted about a step, those with the same chip first.
const maxWitnesses = 16

// weighStep gathers the evidence on a step that is in its alert.
func weighStep(ctx context.Context, tx pgx.Tx, step alerts.Step) (b alerts.Benchmark, e alerts.Evidence, err error) {
	err = tx.QueryRow(ctx, `
		SELECT s.name, s.variant, s.dtype, s.backend, s.project, s.suite, m.name, coalesce(run.request->>'suite_file', ''),
			(SELECT count(DISTINCT other.id) FROM kfarm.change_points moved JOIN kfarm.series other ON other.id = moved.series_id
			WHERE moved.alert_id = c.alert_id AND NOT moved.withdrawn AND (other.machine_id, other.backend, other.suite) = (s.machine_id, s.backend, s.suite)),
			(SELECT count(DISTINCT other.id) FROM kfarm.results r JOIN kfarm.series other ON other.id = r.series_id
			WHERE r.run_id = run.id AND r.trusted AND `+hasFigure+` AND (other.machine_id, other.backend) = (s.machine_id, s.backend))
		FROM kfarm.change_points c JOIN kfarm.series s ON s.id = c.series_id JOIN kfarm.machines m ON m.id = s.machine_id
			JOIN kfarm.results r ON r.id = c.result_id JOIN kfarm.runs run ON run.id = r.run_id
		WHERE c.id = $1`, step.ID).Scan(&b.Name, &b.Variant, &b.DType, &b.Backend, &b.Project, &b.Suite, &b.Machine, &b.SuiteFile, &e.Moved, &e.Measured)
	if err != nil {
		return b, e, err
	}
	e.Step, e.Own.Machine = step, b.Machine
	if err := readSides(ctx, tx, &e.Own, step.Good, step.Bad); err != nil {
		return b, e, err
	}
	e.Others, err = otherWitnesses(ctx, tx, step)
	return b, e, err
}

// otherWitnesses gathers the evidence of the other machines that measured the step's benchmark on both sides of it.
func otherWitnesses(ctx context.Context, tx pgx.Tx, step alerts.Step) ([]alerts.Witness, error) {
	others, err := db.All[struct {
		track
		Machine string
		Stepped bool
	}](ctx, tx, `
		SELECT other.id, other.project, c.branch, other.op = 'command', m.name, EXISTS (
			SELECT FROM kfarm.change_points WHERE series_id = other.id AND branch = c.branch AND alert_id = c.alert_id AND NOT withdrawn
				AND figure = c.figure AND (ratio > 1) = (c.ratio > 1)) AS stepped
		FROM kfarm.change_points c JOIN kfarm.series s ON s.id = c.series_id
			JOIN kfarm.series other USING (project, suite, name, variant, dtype, backend, timer, definition)
			JOIN kfarm.machines own ON own.id = s.machine_id JOIN kfarm.machines m ON m.id = other.machine_id
		WHERE c.id = $1 AND other.id <> s.id
		ORDER BY stepped DESC, m.labels->>'chip' IS DISTINCT FROM own.labels->>'chip', m.state = 'retired', m.name LIMIT $2`, step.ID, maxWitnesses)
	if err != nil {
		return nil, err
	}
	afterGood, bad := step.Sides()
	var witnesses []alerts.Witness
	for _, other := range others {
		before, err := other.points(ctx, tx, afterGood, false, witnessPoints)
		if err != nil {
			return nil, err
		}
		after, err := other.points(ctx, tx, bad, true, witnessPoints)
		if err != nil {
			return nil, err
		}
		w := alerts.Witness{Machine: other.Machine, Stepped: other.Stepped}
		if !w.Weigh(step.Quantity, before, after) {
			continue
		}
		if err := readSides(ctx, tx, &w, before[len(before)-1], after[0]); err != nil {
			return nil, err
		}
		witnesses = append(witnesses, w)
	}
	return witnesses, nil
}

// readSides reads the conditions of two results, and the canary up to the first and from the second on.
// Only readings of one class are compared.
func readSides(ctx context.Context, tx pgx.Tx, w *alerts.Witness, before, after alerts.Point) error {
	const readings = `SELECT seconds, class, measured_at FROM kfarm.canaries
		WHERE (machine_id, backend) = (s.machine_id, s.backend) AND seconds IS NOT NULL AND `
	return tx.QueryRow(ctx, `
		SELECT a.conditions, coalesce(early.seconds, 0), b.conditions, coalesce(late.seconds, 0)
		FROM kfarm.results a JOIN kfarm.results b ON b.id = $2 JOIN kfarm.series s ON s.id = a.series_id
		LEFT JOIN LATERAL (
			SELECT class, percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds) AS seconds FROM (
				`+readings+`measured_at BETWEEN a.measured_at - interval '7 days' AND a.measured_at ORDER BY measured_at DESC LIMIT 9) c
			GROUP BY class ORDER BY max(measured_at) DESC LIMIT 1) early ON true
		LEFT JOIN LATERAL (
			SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds) AS seconds FROM (
				`+readings+`measured_at BETWEEN b.measured_at AND b.measured_at + interval '7 days' ORDER BY measured_at LIMIT 9) c
			WHERE class = early.class) late ON true
		WHERE a.id = $1`, before.ResultID, after.ResultID).Scan(&w.Before.Conditions, &w.Before.Canary, &w.After.Conditions, &w.After.Canary)
}
