package imports

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
)

// anonymousRepeatWindow is how soon the same results, with no commit or date, are taken for the same file.
// Later they are a new measurement: counts of cycles and tests' verdicts are often the same every night.
const anonymousRepeatWindow = time.Hour

// dropRepeats leaves only the rows that are new, and the runs that have some.
func (im *importer) dropRepeats(ctx context.Context) error {
	earlier := make([]int64, len(im.runs))
	var runIDs []int64
	names := map[string]bool{}
	for i, run := range im.runs {
		if earlier[i] = run.id; run.id == 0 && run.anonymous() {
			var err error
			if earlier[i], err = im.recentRun(ctx, run); err != nil {
				return err
			}
		}
		if earlier[i] != 0 || run.formerID != 0 {
			runIDs = append(runIDs, earlier[i], run.formerID)
			for _, row := range run.rows {
				names[row.Name] = true
			}
		}
	}
	stored, err := im.storedResults(ctx, runIDs, slices.Collect(maps.Keys(names)))
	if err != nil {
		return err
	}
	for i, run := range im.runs {
		sent := len(run.rows)
		if run.formerID != 0 && run.formerID != earlier[i] && !run.anonymous() {
			run.rows = slices.DeleteFunc(run.rows, func(row *history.Row) bool { return storedWithoutHeader(row, stored[storedKey{run.formerID, row.ID}]) })
		}
		switch {
		case run.id != 0 || !run.anonymous():
			run.rows = newRows(run.rows, run.id, stored)
		case earlier[i] != 0 && repeatsWhole(run.rows, earlier[i], stored):
			run.rows = nil
		}
		im.done.Known += sent - len(run.rows)
	}
	im.runs = slices.DeleteFunc(im.runs, func(run *importedRun) bool { return len(run.rows) == 0 })
	return nil
}

// recentRun finds the only run that an anonymous one could repeat: a recent import with the latest result of each of its series. It is 0 if there is none.
func (im *importer) recentRun(ctx context.Context, run *importedRun) (id int64, err error) {
	err = im.tx.QueryRow(ctx, `
		WITH latest AS NOT MATERIALIZED (
			SELECT r.* FROM unnest(@series::bigint[]) AS sent (id) LEFT JOIN LATERAL (
				SELECT run_id, measured_at FROM kfarm.results WHERE series_id = sent.id ORDER BY measured_at DESC, id DESC LIMIT 1) r ON true)
		SELECT coalesce((
			SELECT id FROM kfarm.runs run
			WHERE id = (SELECT run_id FROM latest LIMIT 1) AND import_key IS NOT NULL AND commit_sha IS NULL AND coalesce(branch, '') = @branch
				AND NOT EXISTS (SELECT FROM latest WHERE run_id IS DISTINCT FROM run.id OR measured_at < @since)), 0)`,
		db.PlanAnew, pgx.NamedArgs{
			"series": db.Array(run.rows, func(r *history.Row) int64 { return r.SeriesID }), "branch": run.Branch, "since": im.now.Add(-anonymousRepeatWindow),
		}).Scan(&id)
	return id, err
}

// storedKey is one benchmark of one run.
type storedKey struct {
	runID int64
	job.ID
}

// storedResult is as much of a result as tells it from another of its benchmark.
type storedResult struct {
	status      job.Status
	fingerprint fingerprint
	measuredAt  time.Time
	// early is set for a result that was stored up to schema 11, whose readers found other figures in the same file.
	early map[string]float64
}

// storedResults lists each benchmark's results in order of arrival.
func (im *importer) storedResults(ctx context.Context, runIDs []int64, names []string) (map[storedKey][]storedResult, error) {
	stored := map[storedKey][]storedResult{}
	rows, _ := im.tx.Query(ctx, `
		SELECT r.run_id, s.name, s.variant, s.dtype, r.measured_at, r.import_key IS NOT NULL, r.status, coalesce(r.reason, ''),
			r.seconds, r.samples, r.cycles, r.tflops, r.gbps, r.max_error, coalesce(r.flops, 0), coalesce(r.bytes, 0), r.metrics, r.metric_units
		FROM kfarm.results r JOIN kfarm.series s ON s.id = r.series_id
		WHERE r.run_id = ANY ($1) AND s.name = ANY ($2) AND s.backend = $3 ORDER BY r.arrival`, db.PlanAnew, runIDs, names, im.Backend)
	key := storedKey{ID: job.ID{Backend: im.Backend}}
	var r job.Result
	var measuredAt time.Time
	var early bool
	_, err := pgx.ForEachRow(rows, []any{
		&key.runID, &key.Name, &key.Variant, &key.DType, &measuredAt, &early, &r.Status, &r.Reason,
		&r.Seconds, &r.Samples, &r.Cycles, &r.Stated.TFLOPs, &r.Stated.GBps, &r.MaxError, &r.Work.FLOPs, &r.Work.Bytes, &r.Metrics, &r.Units,
	}, func() error {
		result := storedResult{status: r.Status, fingerprint: fingerprintOf(&r), measuredAt: measuredAt}
		if early {
			result.early = numbersOf(&r)
		}
		stored[key], r = append(stored[key], result), job.Result{}
		return nil
	})
	return stored, err
}

// fingerprint is never stored, so it is free to change.
type fingerprint [sha256.Size]byte

func fingerprintOf(r *job.Result) fingerprint {
	type metric struct {
		Value  float64
		Unit   string
		Better job.Direction
	}
	metrics := map[string]metric{}
	for name, value := range r.Metrics {
		// Adding 0 turns -0 into 0, as Postgres does.
		metrics[name] = metric{value + 0, r.Units[name].Unit, r.Units[name].Better}
	}
	// What cannot be encoded is refused when it is stored.
	encoded, _ := json.Marshal([]any{r.Status, r.Reason, r.Seconds, append([]float64(nil), r.Samples...), r.Cycles, r.Stated, r.MaxError, r.Work.FLOPs, r.Work.Bytes, metrics})
	return sha256.Sum256(encoded)
}

func numbersOf(r *job.Result) map[string]float64 {
	numbers := map[string]float64{}
	maps.Copy(numbers, r.Metrics)
	for name, value := range map[string]*float64{
		job.FigureSeconds: r.Seconds, job.FigureCycles: r.Cycles, job.FigureTFLOPs: r.Stated.TFLOPs, job.FigureGBps: r.Stated.GBps,
	} {
		if value != nil {
			numbers[name] = *value
		}
	}
	return numbers
}

// isEarly reports whether s is an earlier reading of r: it has the same time or, without one, agrees on the figures that both have.
func (s storedResult) isEarly(r *job.Result) bool {
	if s.early == nil || s.status != r.Status {
		return false
	}
	if seconds, timed := s.early[job.FigureSeconds]; timed {
		return r.Seconds != nil && *r.Seconds == seconds
	}
	numbers, shared := numbersOf(r), 0
	for name, value := range numbers {
		if was, had := s.early[name]; had && was != value {
			return false
		} else if had {
			shared++
		}
	}
	return shared > 0 || len(numbers) == 0 || r.Status != job.OK
}

// storedWithoutHeader reports whether a row was stored when its harness's header was still ignored.
// A verdict alone could be any run's, so it must at least not be dated after that import.
func storedWithoutHeader(row *history.Row, candidates []storedResult) bool {
	return slices.ContainsFunc(candidates, func(s storedResult) bool {
		return s.isEarly(row.Result) && (len(s.early) > 0 || !row.MeasuredAt.After(s.measuredAt))
	})
}

// repeatsWhole reports whether a run has just these results, in this order, for each of the rows' benchmarks.
func repeatsWhole(rows []*history.Row, runID int64, stored map[storedKey][]storedResult) bool {
	matched := map[job.ID]int{}
	for _, row := range rows {
		results, i := stored[storedKey{runID, row.ID}], matched[row.ID]
		if i == len(results) || results[i].fingerprint != fingerprintOf(row.Result) && !results[i].isEarly(row.Result) {
			return false
		}
		matched[row.ID]++
	}
	return !slices.ContainsFunc(rows, func(row *history.Row) bool { return matched[row.ID] != len(stored[storedKey{runID, row.ID}]) })
}

// newRows keeps the rows that a run does not have yet. It also keeps a benchmark's last row if that turns
// right into wrong, or back: two failures can read exactly alike, and the last word must stand.
func newRows(rows []*history.Row, runID int64, stored map[storedKey][]storedResult) (kept []*history.Row) {
	type benchmark struct {
		stored []storedResult
		has    []fingerprint
		// standing is the last right or wrong status so far, and last the last such row.
		standing job.Status
		last     *history.Row
		rows     int
	}
	benchmarks := make(map[job.ID]*benchmark, len(rows))
	for _, row := range rows {
		b := benchmarks[row.ID]
		if b == nil {
			b = &benchmark{stored: stored[storedKey{runID, row.ID}]}
			for _, s := range b.stored {
				if b.has = append(b.has, s.fingerprint); isAnswer(s.status) {
					b.standing = s.status
				}
			}
			benchmarks[row.ID] = b
		}
		if b.rows++; isAnswer(row.Status) {
			b.last = row
		}
	}
	for _, row := range rows {
		b := benchmarks[row.ID]
		if b.rows == 1 && len(b.stored) == 0 {
			kept = append(kept, row)
			continue
		}
		own := fingerprintOf(row.Result)
		known := slices.Contains(b.has, own) || slices.ContainsFunc(b.stored, func(s storedResult) bool { return s.isEarly(row.Result) })
		reverses := row == b.last && (row.Status == job.OK) != (b.standing == job.OK)
		if known && !reverses {
			continue
		}
		if kept, b.has = append(kept, row), append(b.has, own); isAnswer(row.Status) {
			b.standing = row.Status
		}
	}
	return kept
}

// isAnswer reports whether a status says that the code is right, or wrong.
func isAnswer(status job.Status) bool {
	var tally job.Tally
	tally.Count(status, "")
	return tally.OK+tally.Wrong > 0
}
