// Package history files results so that they can be followed over time. It finds each result's series and writes its row,
// for runs and imports alike, puts commits in order, keeps each device's ceilings, and excludes runs and renames series.
package history

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// RunPlace is what each result repeats of its run, which must be locked.
type RunPlace struct {
	ID                 int64
	CommitTime         time.Time
	Mainline, Excluded bool
}

// Row is a result and where it belongs.
type Row struct {
	*job.Result
	Run       *RunPlace
	MachineID string
	// JobID is nil for an imported result.
	JobID         *int64
	Part, Arrival int
	MeasuredAt    time.Time
	// InIncident is set if the device was suspect at that time.
	InIncident bool
	// AssignSeries sets these.
	SeriesID int64
	external bool
}

// resultColumns says what goes in each column of kfarm.results.
var resultColumns = []struct {
	name  string
	value func(*Row) any
}{
	{"run_id", func(r *Row) any { return r.Run.ID }},
	{"commit_time", func(r *Row) any { return r.Run.CommitTime }},
	{"mainline", func(r *Row) any { return r.Run.Mainline }},
	{"excluded", func(r *Row) any { return r.Run.Excluded }},
	{"job_id", func(r *Row) any { return pointee(r.JobID) }},
	{"part", func(r *Row) any { return r.Part }},
	{"arrival", func(r *Row) any { return r.Arrival }},
	{"measured_at", func(r *Row) any { return r.MeasuredAt }},
	{"suspect", func(r *Row) any { return r.InIncident }},
	{"series_id", func(r *Row) any { return r.SeriesID }},
	{"external", func(r *Row) any { return r.external }},
	{"status", func(r *Row) any { return string(r.Status) }},
	{"reason", func(r *Row) any { return nullIfZero(r.Reason) }},
	{"fault", func(r *Row) any { return nullIfZero(string(r.Fault)) }},
	{"cause", func(r *Row) any { return nullIfZero(string(r.Cause)) }},
	{"reproduce", func(r *Row) any { return nullIfZero(r.Reproduce) }},
	{"regression", func(r *Row) any { return nullIfZero(r.Regression) }},
	{"seconds", func(r *Row) any { return pointee(r.Seconds) }},
	{"spread", func(r *Row) any { return pointee(r.Spread) }},
	{"timer", func(r *Row) any { return nullIfZero(string(r.Timer)) }},
	{"stop", func(r *Row) any { return nullIfZero(string(r.Stop)) }},
	{"batch", func(r *Row) any { return nullIfZero(r.Batch) }},
	{"samples", func(r *Row) any { return nullUnless(len(r.Samples) > 0, r.Samples) }},
	{"wall_seconds", func(r *Row) any { return pointee(r.WallSeconds) }},
	{"device_seconds", func(r *Row) any { return pointee(r.DeviceSeconds) }},
	{"cycles", func(r *Row) any { return pointee(r.Cycles) }},
	{"flops", func(r *Row) any { return nullIfZero(r.Work.FLOPs) }},
	{"bytes", func(r *Row) any { return nullIfZero(r.Work.Bytes) }},
	{"tflops", func(r *Row) any { return pointee(r.Stated.TFLOPs) }},
	{"gbps", func(r *Row) any { return pointee(r.Stated.GBps) }},
	{"max_error", func(r *Row) any { return pointee(r.MaxError) }},
	{"worst_row_error", func(r *Row) any { return pointee(r.WorstRowError) }},
	{"twin", func(r *Row) any { return pointee(r.Twin) }},
	{"build_seconds", func(r *Row) any { return r.BuildSeconds }},
	{"metrics", func(r *Row) any { return nullUnless(r.Metrics != nil, r.Metrics) }},
	{"metric_units", func(r *Row) any { return nullUnless(r.Units != nil, r.Units) }},
	{"profile", func(r *Row) any { return pointee(r.Profile) }},
	{"conditions", func(r *Row) any { return &r.Conditions }},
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

// CopyResults adds rows to runs that are locked. The caller counts them there.
func CopyResults(ctx context.Context, tx pgx.Tx, rows []*Row) error {
	if err := db.DiscardPlansFor(ctx, tx, len(rows)); err != nil {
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
