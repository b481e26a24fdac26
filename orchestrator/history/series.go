package history

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// seriesKey tells apart the series of one job or import.
type seriesKey struct{ name, variant, dtype, machineID, definition string }

func (k seriesKey) compare(other seriesKey) int {
	if k.name != other.name {
		return cmp.Compare(k.name, other.name)
	}
	return slices.Compare([]string{k.variant, k.dtype, k.machineID, k.definition}, []string{other.variant, other.dtype, other.machineID, other.definition})
}

// AssignSeries finds or makes the series of rows that all come from spec.
func AssignSeries(ctx context.Context, tx pgx.Tx, project, suite string, spec job.Spec, rows []*Row) error {
	external := spec.Op == job.CommandOp
	keyOf := func(r *Row) seriesKey {
		id := spec.ID
		if external {
			id = r.ID
		}
		return seriesKey{id.Name, id.Variant, id.DType, r.MachineID, r.Conditions.SeriesDefinition(spec.Definition)}
	}
	ids := make(map[seriesKey]int64, len(rows))
	var missing []seriesKey
	for _, r := range rows {
		key := keyOf(r)
		if _, listed := ids[key]; !listed {
			ids[key], missing = 0, append(missing, key)
		}
	}
	args := pgx.NamedArgs{
		"project": project, "suite": suite, "backend": spec.Backend, "timer": spec.Timer,
		"op": spec.Op, "params": orJSONNull(spec.Params), "flops": nullIfZero(spec.Work.FLOPs), "bytes": nullIfZero(spec.Work.Bytes),
	}
	// In the order of the index, which is quicker, and in which two transactions cannot wait for each other.
	slices.SortFunc(missing, seriesKey.compare)
	const mostTries = 100
	for tries := 1; len(missing) > 0; tries++ {
		if err := collectSeries(ctx, tx, findSeries, args, missing, ids); err != nil {
			return err
		}
		if missing = slices.DeleteFunc(missing, func(key seriesKey) bool { return ids[key] != 0 }); len(missing) == 0 {
			break
		}
		// ON CONFLICT would cost half as much again, so in the rare race with another transaction the lookup is repeated.
		err := pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error { return collectSeries(ctx, savepoint, addSeries, args, missing, ids) })
		if err == nil {
			break
		} else if !errors.Is(db.Classify(err), db.ErrConflict) || tries == mostTries {
			return err
		}
		for _, key := range missing {
			ids[key] = 0
		}
	}
	for _, r := range rows {
		r.SeriesID, r.external = ids[keyOf(r)], external
	}
	return nil
}

func orJSONNull(encoded []byte) string {
	if len(encoded) == 0 {
		return "null"
	}
	return string(encoded)
}

const findSeries = `
	SELECT id, name, variant, dtype, machine_id::text, definition
	FROM kfarm.find_series(@project, @suite, @backend, @timer, @names, @variants, @dtypes, @machines::text[]::uuid[], @definitions)`

const addSeries = `
	INSERT INTO kfarm.series (project, suite, backend, timer, op, params, flops, bytes, name, variant, dtype, machine_id, definition)
	SELECT @project, @suite, @backend, @timer, @op, @params::jsonb, @flops::float8, @bytes::float8, *
	FROM unnest(@names::text[], @variants::text[], @dtypes::text[], @machines::text[]::uuid[], @definitions::text[])
	RETURNING id, name, variant, dtype, machine_id::text, definition`

// collectSeries runs a statement over keys, and notes the IDs that it returns.
func collectSeries(ctx context.Context, tx pgx.Tx, statement string, args pgx.NamedArgs, keys []seriesKey, ids map[seriesKey]int64) error {
	args["names"] = db.Array(keys, func(k seriesKey) string { return k.name })
	args["variants"] = db.Array(keys, func(k seriesKey) string { return k.variant })
	args["dtypes"] = db.Array(keys, func(k seriesKey) string { return k.dtype })
	args["machines"] = db.Array(keys, func(k seriesKey) string { return k.machineID })
	args["definitions"] = db.Array(keys, func(k seriesKey) string { return k.definition })
	rows, _ := tx.Query(ctx, statement, args)
	var id int64
	var key seriesKey
	_, err := pgx.ForEachRow(rows, []any{&id, &key.name, &key.variant, &key.dtype, &key.machineID, &key.definition}, func() error {
		ids[key] = id
		return nil
	})
	return err
}
