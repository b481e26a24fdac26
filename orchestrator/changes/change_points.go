package changes

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/analysis/alerts"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

const (
	// pointsPerRound bounds how far a series is read past the first result that came or went. The rest stays stale.
	pointsPerRound = 2000
	// witnessPoints is how many points on each side of a step speak for a machine.
	witnessPoints = 10
)

// track is one series on one branch.
type track struct {
	SeriesID        int64
	Project, Branch string
	// Command is set for a user's program, whose results may have other figures than a time.
	Command bool
}

type staleSeries struct {
	track
	// The position is that of the earliest result that came or went.
	alerts.Position
}

// points reads the trusted results of a track from a position on, or else back from just before it, and returns them in order.
func (t track) points(ctx context.Context, q db.Querier, from alerts.Position, forward bool, limit int) ([]alerts.Point, error) {
	// The branch's own runs bound the search, or a short branch would be looked for in all of the series.
	// A self-test's trials are one moment many times over, and a bisection's runs, which have no branch, retrace a known step.
	// The index holds a time, so only the results of a command are read whole.
	side, order, bound := "<", "DESC", ">= (SELECT min(commit_time)"
	if forward {
		side, order, bound = ">=", "ASC", "<= (SELECT max(commit_time)"
	}
	rows, _ := q.Query(ctx, fmt.Sprintf(`
		SELECT r.commit_time, r.measured_at, r.id, run.commit_sha, r.seconds, CASE WHEN @command THEN (
			SELECT (SELECT jsonb_agg(jsonb_build_object('name', figure, 'value', value, 'unit', unit, 'better', better)) FROM kfarm.figures_of(whole))
			FROM kfarm.results whole WHERE id = r.id AND (num_nonnulls(cycles, tflops, gbps) > 0 OR jsonb_typeof(metric_units) = 'object')) END
		FROM kfarm.results r, LATERAL (
			SELECT coalesce(commit_sha, '') AS commit_sha FROM kfarm.runs
			WHERE id = r.run_id AND coalesce(branch, '') = @branch AND NOT dirty AND gate IS DISTINCT FROM 'self-test'
				AND (@branch <> '' OR NOT EXISTS (SELECT FROM kfarm.bisection_steps WHERE run_id = r.run_id)) OFFSET 0) run
		WHERE r.series_id = @series AND r.counts AND r.trusted AND (coalesce(r.seconds::float8, r.cycles, r.tflops, r.gbps) IS NOT NULL
				OR @command AND EXISTS (SELECT FROM kfarm.results whole, kfarm.figures_of(whole) WHERE id = r.id))
			AND (r.commit_time, r.measured_at, r.id) %s (@place, @measured_at, @result)
			AND r.commit_time %s FROM kfarm.runs WHERE project = @project AND coalesce(branch, '') = @branch)
		ORDER BY r.commit_time %[3]s, r.measured_at %[3]s, r.id %[3]s LIMIT %d`, side, bound, order, limit),
		pgx.StrictNamedArgs{
			"series": t.SeriesID, "project": t.Project, "branch": t.Branch, "place": from.Place, "measured_at": from.MeasuredAt,
			"result": from.ResultID, "command": t.Command,
		})
	points, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (p alerts.Point, err error) {
		var seconds *float64
		if err = row.Scan(&p.Place, &p.MeasuredAt, &p.ResultID, &p.Commit, &seconds, &p.Figures); p.Figures == nil && seconds != nil {
			p.Figures = []job.Figure{{Name: job.FigureSeconds, Value: *seconds, Unit: "s", Better: job.Lower}}
		}
		return p, err
	})
	if !forward {
		slices.Reverse(points)
	}
	return points, err
}

// readSteps reads the steps c that a condition admits, at the positions that their results now have.
func readSteps(ctx context.Context, q db.Querier, condition string, args ...any) ([]alerts.Step, error) {
	rows, _ := q.Query(ctx, `
		SELECT c.id, coalesce(c.alert_id, 0), s.machine_id::text, c.within_commit, c.figure, c.unit, c.better, c.before_value, c.after_value, c.news, c.withdrawn,
			good.commit_time, good.measured_at, c.good_result_id, c.good_commit, at.commit_time, at.measured_at, c.result_id, c.commit_sha,
			bad.commit_time, bad.measured_at, c.bad_result_id, c.bad_commit
		FROM kfarm.change_points c JOIN kfarm.series s ON s.id = c.series_id JOIN kfarm.results good ON good.id = c.good_result_id
			JOIN kfarm.results at ON at.id = c.result_id JOIN kfarm.results bad ON bad.id = c.bad_result_id
		WHERE `+condition+` ORDER BY c.withdrawn, c.id`, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (s alerts.Step, err error) {
		fields := []any{&s.ID, &s.AlertID, &s.MachineID, &s.WithinCommit, &s.Figure, &s.Unit, &s.Better, &s.Before, &s.After, &s.News, &s.Withdrawn}
		for _, p := range []*alerts.Point{&s.Good, &s.At, &s.Bad} {
			fields = append(fields, &p.Place, &p.MeasuredAt, &p.ResultID, &p.Commit)
		}
		return s, row.Scan(fields...)
	})
}

func examineStaleSeries(ctx context.Context, tx pgx.Tx) error {
	stale, err := db.All[staleSeries](ctx, tx, `
		SELECT series_id, s.project, branch, s.op = 'command', since_place, since_measured_at, since_result_id
		FROM kfarm.stale_series, LATERAL (SELECT project, op FROM kfarm.series WHERE id = series_id OFFSET 0) s ORDER BY queued_at, series_id LIMIT $1`, seriesPerRound)
	if err != nil {
		return err
	}
	batch := new(pgx.Batch)
	for _, series := range stale {
		if err := series.examine(ctx, tx, batch); err != nil {
			return err
		}
	}
	return tx.SendBatch(ctx, batch).Close()
}

// examine looks for the series' steps again, and queues what is to be stored.
func (s staleSeries) examine(ctx context.Context, tx pgx.Tx, batch *pgx.Batch) error {
	before, err := s.points(ctx, tx, s.Position, false, alerts.Context)
	if err != nil {
		return err
	}
	after, err := s.points(ctx, tx, s.Position, true, pointsPerRound)
	if err != nil {
		return err
	}
	known, err := readSteps(ctx, tx, `c.series_id = $1 AND c.branch = $2`, s.SeriesID, s.Branch)
	if err != nil {
		return err
	}
	stretch := alerts.Stretch{Points: slices.Concat(before, after), MoreBefore: len(before) == alerts.Context, MoreAfter: len(after) == pointsPerRound}

	// Even without a step of its own, the series is a witness to those of others near its new points.
	first, last := s.Place, s.Place
	if len(before) > 0 {
		first = before[max(0, len(before)-witnessPoints)].Place
	}
	if len(after) > 0 {
		last = after[len(after)-1].Place
	}
	s.queueRegrouping(batch, first, last)
	for _, step := range stretch.Revise(known, time.Now()) {
		s.queueStep(batch, step)
	}

	if !stretch.MoreAfter {
		batch.Queue(`DELETE FROM kfarm.stale_series WHERE series_id = $1 AND branch = $2`, s.SeriesID, s.Branch)
		return nil
	}
	next := after[len(after)-1]
	batch.Queue(`UPDATE kfarm.stale_series SET since_place = @place, since_measured_at = @measured_at, since_result_id = @result WHERE series_id = @series AND branch = @branch`,
		pgx.StrictNamedArgs{"series": s.SeriesID, "branch": s.Branch, "place": next.Place, "measured_at": next.MeasuredAt, "result": next.ResultID})
	return nil
}

const widenStaleBranch = `
	ON CONFLICT (project, branch) DO UPDATE SET first_place = least(b.first_place, excluded.first_place), last_place = greatest(b.last_place, excluded.last_place)`

func (t track) queueRegrouping(batch *pgx.Batch, first, last time.Time) {
	batch.Queue(`INSERT INTO kfarm.stale_branches AS b VALUES (@project, @branch, @first, @last)`+widenStaleBranch,
		pgx.StrictNamedArgs{"project": t.Project, "branch": t.Branch, "first": first, "last": last})
}

func (t track) queueStep(batch *pgx.Batch, step alerts.Step) {
	// Its alert has to be looked at again, wherever the step goes.
	batch.Queue(`INSERT INTO kfarm.stale_branches AS b SELECT project, branch, place, place FROM kfarm.alerts WHERE id = $1`+widenStaleBranch, step.AlertID)
	if step.Withdrawn {
		batch.Queue(`UPDATE kfarm.change_points SET withdrawn = true WHERE id = $1`, step.ID)
		return
	}
	t.queueRegrouping(batch, step.Good.Place, step.Bad.Place)
	const columns = `result_id, commit_sha, place, good_result_id, good_commit, good_place, bad_result_id, bad_commit, bad_place,
		within_commit, figure, unit, better, before_value, after_value, ratio, news`
	// What a backfill finds is old, however lately it was measured.
	const values = `@result, @commit, @place, @good_result, @good_commit, @good_place, @bad_result, @bad_commit, @bad_place,
		@within_commit, @figure, @unit, @better, @before, @after, @ratio::float8,
		@news AND NOT EXISTS (SELECT FROM kfarm.results JOIN kfarm.backfill_commits USING (run_id) WHERE id = @result)`
	args := pgx.NamedArgs{
		"id": step.ID, "series": t.SeriesID, "branch": t.Branch, "within_commit": step.WithinCommit, "news": step.News,
		"figure": step.Figure, "unit": step.Unit, "better": step.Better, "before": step.Before, "after": step.After, "ratio": step.Ratio(),
	}
	for side, p := range map[string]alerts.Point{"": step.At, "good_": step.Good, "bad_": step.Bad} {
		args[side+"result"], args[side+"commit"], args[side+"place"] = p.ResultID, p.Commit, p.Place
	}
	if step.ID == 0 {
		batch.Queue(`INSERT INTO kfarm.change_points (`+columns+`, series_id, branch) VALUES (`+values+`, @series, @branch)`, args)
	} else {
		batch.Queue(`UPDATE kfarm.change_points SET (`+columns+`, withdrawn) = (`+values+`, false) WHERE id = @id`, args)
	}
}
