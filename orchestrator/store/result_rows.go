package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/job"
)

// planAnew, as a query's first argument, keeps Postgres from reusing a plan that it made while the tables were small.
const planAnew = pgx.QueryExecModeCacheDescribe

// runPlace is what each result repeats of its run, which must be locked.
type runPlace struct {
	ID                 int64
	CommitTime         time.Time
	Mainline, Excluded bool
}

// resultRow is a result and where it belongs.
type resultRow struct {
	*job.Result
	place     *runPlace
	machineID string
	// jobID is nil for an imported result.
	jobID         *int64
	part, arrival int
	measuredAt    time.Time
	suspect       bool
	// assignSeries sets these.
	seriesID int64
	external bool
}

// resultColumns says what goes in each column of kfarm.results.
var resultColumns = []struct {
	name  string
	value func(*resultRow) any
}{
	{"run_id", func(r *resultRow) any { return r.place.ID }},
	{"commit_time", func(r *resultRow) any { return r.place.CommitTime }},
	{"mainline", func(r *resultRow) any { return r.place.Mainline }},
	{"excluded", func(r *resultRow) any { return r.place.Excluded }},
	{"job_id", func(r *resultRow) any { return pointee(r.jobID) }},
	{"part", func(r *resultRow) any { return r.part }},
	{"arrival", func(r *resultRow) any { return r.arrival }},
	{"measured_at", func(r *resultRow) any { return r.measuredAt }},
	{"suspect", func(r *resultRow) any { return r.suspect }},
	{"series_id", func(r *resultRow) any { return r.seriesID }},
	{"external", func(r *resultRow) any { return r.external }},
	{"status", func(r *resultRow) any { return string(r.Status) }},
	{"reason", func(r *resultRow) any { return nullIfZero(r.Reason) }},
	{"fault", func(r *resultRow) any { return nullIfZero(string(r.Fault)) }},
	{"regression", func(r *resultRow) any { return nullIfZero(r.Regression) }},
	{"seconds", func(r *resultRow) any { return pointee(r.Seconds) }},
	{"spread", func(r *resultRow) any { return pointee(r.Spread) }},
	{"timer", func(r *resultRow) any { return nullIfZero(string(r.Timer)) }},
	{"stop", func(r *resultRow) any { return nullIfZero(string(r.Stop)) }},
	{"batch", func(r *resultRow) any { return nullIfZero(r.Batch) }},
	{"samples", func(r *resultRow) any { return nullUnless(len(r.Samples) > 0, r.Samples) }},
	{"wall_seconds", func(r *resultRow) any { return pointee(r.WallSeconds) }},
	{"device_seconds", func(r *resultRow) any { return pointee(r.DeviceSeconds) }},
	{"cycles", func(r *resultRow) any { return pointee(r.Cycles) }},
	{"flops", func(r *resultRow) any { return nullIfZero(r.Work.FLOPs) }},
	{"bytes", func(r *resultRow) any { return nullIfZero(r.Work.Bytes) }},
	{"tflops", func(r *resultRow) any { return pointee(r.Stated.TFLOPs) }},
	{"gbps", func(r *resultRow) any { return pointee(r.Stated.GBps) }},
	{"max_error", func(r *resultRow) any { return pointee(r.MaxError) }},
	{"worst_row_error", func(r *resultRow) any { return pointee(r.WorstRowError) }},
	{"twin", func(r *resultRow) any { return pointee(r.Twin) }},
	{"build_seconds", func(r *resultRow) any { return r.BuildSeconds }},
	{"metrics", func(r *resultRow) any { return nullUnless(r.Metrics != nil, r.Metrics) }},
	{"metric_units", func(r *resultRow) any { return nullUnless(r.Units != nil, r.Units) }},
	{"conditions", func(r *resultRow) any { return &r.Conditions }},
}

func nullUnless[T any](present bool, value T) any {
	if !present {
		return nil
	}
	return value
}

func nullIfZero[T comparable](value T) any { return nullUnless(value != *new(T), value) }

func pointee[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}

// copyResults adds rows to runs that are locked. The caller counts them there.
func copyResults(ctx context.Context, tx pgx.Tx, rows []*resultRow) error {
	if err := discardPlansFor(ctx, tx, len(rows)); err != nil {
		return err
	}
	names, values := make([]string, len(resultColumns)), make([]any, len(resultColumns))
	for i, column := range resultColumns {
		names[i] = column.name
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"kfarm", "results"}, names, pgx.CopyFromSlice(len(rows), func(row int) ([]any, error) {
		for i, column := range resultColumns {
			values[i] = column.value(rows[row])
		}
		return values, nil
	}))
	return err
}

// discardPlansFor prepares for many new rows: checks of foreign keys that were planned while the tables were small would scan them for each.
func discardPlansFor(ctx context.Context, tx pgx.Tx, rows int) (err error) {
	const many = 1000
	if rows > many {
		_, err = tx.Exec(ctx, `DISCARD PLANS`)
	}
	return err
}
