package changes

import (
	"context"
	"fmt"
	"reflect"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

const alertColumns = `a.id, a.state, a.project, a.branch, a.commit_sha AS commit, a.place AS commit_time, a.good_commit, a.bad_commit, a.slower, a.faster,
	a.cause, a.reason, a.bisect_command AS bisect, a.created_at, a.acknowledged_at, coalesce(a.acknowledged_by, '') AS acknowledged_by, a.note,
	coalesce(named.subject, '') AS commit_subject, coalesce(named.author, '') AS commit_author, coalesce(named.url, '') AS commit_url`

const alertsWithCommits = ` FROM kfarm.alerts a LEFT JOIN public.commits named ON (named.project, named.commit_sha) = (a.project, a.commit_sha)`

// stepsOfAlert selects those steps of the alert a that pass a filter, in which a nil list admits everything.
const stepsOfAlert = `
	FROM kfarm.change_points c JOIN kfarm.series s ON s.id = c.series_id JOIN kfarm.machines m ON m.id = s.machine_id
	WHERE c.alert_id = a.id AND c.withdrawn = (a.state = 'withdrawn')
		AND @suite IN ('', s.suite) AND @machine IN ('', m.name)
		AND coalesce(s.name LIKE ANY (@names), true) AND coalesce(s.variant = ANY (@variants), true)
		AND coalesce(s.backend = ANY (@backends), true) AND coalesce(s.dtype = ANY (@dtypes), true)
		AND coalesce(c.figure = ANY (@figures), true) AND (NOT @slower OR c.ratio > 1) AND 100 * abs(c.ratio - 1) >= @least`

// leadingFirst puts slowdowns before speed-ups, and the largest of each first.
const leadingFirst = `c.ratio > 1 DESC, abs(ln(c.ratio)) DESC, c.id`

func filterArguments(f api.AlertFilter) pgx.NamedArgs {
	return pgx.NamedArgs{
		"state": f.State, "project": f.Project, "branch": f.Branch, "cause": f.Cause, "since": f.Since,
		"suite": f.Suite, "machine": f.Machine, "names": db.LikePatterns(f.Cases), "variants": f.Variants, "backends": f.Backends, "dtypes": f.DTypes,
		"figures": f.Figures, "slower": f.Slower, "least": f.LeastPct, "offset": f.Offset, "limit": f.Limit, "steps": f.Steps,
	}
}

// Alerts lists alerts with their steps, the latest commit first.
func Alerts(ctx context.Context, pool *db.Pool, filter api.AlertFilter) ([]api.Alert, error) {
	// A withdrawn alert whose steps all went to another has none, and is listed only if no step is asked for.
	hasSteps := "true"
	if !reflect.ValueOf(filter.StepFilter).IsZero() {
		hasSteps = `EXISTS (SELECT ` + stepsOfAlert + `)`
	}
	alerts, err := db.AllByName[api.Alert](ctx, pool, `
		SELECT `+alertColumns+alertsWithCommits+`
		WHERE (@state IN ('all', a.state) OR @state = 'current' AND a.state <> 'withdrawn')
			AND @project IN ('', a.project) AND @branch IN ('', a.branch) AND @cause IN ('', a.cause) AND a.place >= @since AND `+hasSteps+`
		ORDER BY a.place DESC, a.id DESC OFFSET @offset LIMIT @limit`, filterArguments(filter))
	if err != nil {
		return nil, err
	}
	if err := addNotes(ctx, pool, alerts); err != nil {
		return nil, err
	}
	return alerts, addSteps(ctx, pool, alerts, filter)
}

// Alert finds an alert, with its steps and notes.
func Alert(ctx context.Context, pool *db.Pool, id int64) (api.Alert, error) {
	alert, err := db.OneByName[api.Alert](ctx, pool, fmt.Sprint("alert ", id), `SELECT `+alertColumns+alertsWithCommits+` WHERE a.id = $1`, id)
	if err != nil {
		return alert, err
	}
	alerts := []api.Alert{alert}
	if err := addNotes(ctx, pool, alerts); err != nil {
		return alert, err
	}
	err = addSteps(ctx, pool, alerts, api.AlertFilter{Steps: api.MaxSteps})
	return alerts[0], err
}

func indexAlerts(alerts []api.Alert) (byID map[int64]*api.Alert, ids []int64) {
	byID = map[int64]*api.Alert{}
	for i := range alerts {
		byID[alerts[i].ID], ids = &alerts[i], append(ids, alerts[i].ID)
	}
	return byID, ids
}

func addSteps(ctx context.Context, q db.Querier, alerts []api.Alert, filter api.AlertFilter) error {
	byID, ids := indexAlerts(alerts)
	for i := range alerts {
		alerts[i].Steps = []api.Step{}
	}
	arguments := filterArguments(filter)
	arguments["ids"] = ids
	steps, err := db.AllByName[api.Step](ctx, q, `
		SELECT a.id AS alert_id, c.name, c.variant, c.dtype, c.backend, c.suite, c.machine, a.commit_sha AS commit, c.good_commit, c.bad_commit, c.commit_sha AS own_commit,
			coalesce(r.conditions->>'settings', '') AS settings, c.figure, c.unit, c.better, c.before_value, c.after_value,
			CASE WHEN c.timed THEN c.before_value ELSE 0 END AS before_seconds, CASE WHEN c.timed THEN c.after_value ELSE 0 END AS after_seconds,
			100 * (c.ratio - 1) AS change_pct, r.measured_at, c.series_id, c.result_id
		FROM kfarm.alerts a, LATERAL (
			SELECT c.*, s.name, s.variant, s.dtype, s.backend, s.suite, m.name AS machine, (c.figure, c.unit) = ('seconds', 's') AS timed `+stepsOfAlert+`
			ORDER BY `+leadingFirst+` LIMIT @steps) c
		JOIN kfarm.results r ON r.id = c.result_id
		WHERE a.id = ANY (@ids) ORDER BY `+leadingFirst, arguments)
	for _, step := range steps {
		alert := byID[step.AlertID]
		alert.Steps = append(alert.Steps, step)
	}
	return err
}

// changeAlerts takes the lock of change detection, since regrouping goes by what has been acknowledged and sent.
func changeAlerts(ctx context.Context, pool *db.Pool, ids []int64, assignments string, values ...any) error {
	return pool.Transact(ctx, func(tx pgx.Tx) error {
		if err := db.Lock(ctx, tx, db.ChangesLock); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE kfarm.alerts SET `+assignments+` WHERE id = ANY ($1)`, append([]any{ids}, values...)...)
		return err
	})
}
