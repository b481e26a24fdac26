package chaos

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

// Each case breaks a promise on a real farm, and the audit has to name that promise and no other.
func TestTheAuditCatchesSabotage(t *testing.T) {
	t.Parallel()
	f := startFarm(t)
	for i, c := range []struct {
		name     string
		sabotage func(*round)
		broken   []promise
	}{
		{"none", func(r *round) { r.finish(r.newOrder(api.PerMachine, 1)) }, nil},
		{"a result is deleted", tamper(`DELETE FROM kfarm.results WHERE run_id = $1 AND arrival = 2`), []promise{oneOutcome, nothingLost, honestVerdict}},
		{"a job is stored twice", tamper(`
			WITH counted AS (UPDATE kfarm.runs SET result_count = result_count + 1 WHERE id = $1)
			INSERT INTO kfarm.results (run_id, job_id, part, external, arrival, series_id, status, reason)
			SELECT run_id, job_id, 1, true, 3, series_id, 'lost', 'again' FROM kfarm.results WHERE run_id = $1 AND arrival = 1`), []promise{oneOutcome, nothingLost}},
		{"a time is changed", tamper(`UPDATE kfarm.results SET seconds = seconds + 1 WHERE run_id = $1`), []promise{nothingLost}},
		{"a run vanishes", tamper(`UPDATE kfarm.runs SET commit_sha = 'another' WHERE id = $1`), []promise{nothingLost}},
		{"a run is doubled", func(r *round) {
			o := r.newOrder(api.PerAny, 1)
			r.finish(o)
			again := &order{request: o.request, followed: make(chan struct{})}
			again.request.IdempotencyKey = ""
			r.finish(again)
		}, []promise{nothingLost}},
		{"a time comes from no measurement", scripted(`printf 'name,seconds\ntime,7\n' >result.csv`), []promise{nothingLost}},
		{"a cancelled run passes", func(r *round) {
			o := r.newOrder(api.PerMachine, endless)
			r.place(o)
			r.awaitJob(r.hosts()[0])
			require.Equal(t, []promise{runsEnd}, slices.Collect(maps.Keys(r.audit(0))), "a run that is held up")
			r.cancelAndAwait(o)
			r.exec(`UPDATE kfarm.runs SET verdict = 'pass' WHERE id = $1`, o.runID.Load())
		}, []promise{honestVerdict}},
		{"a round is counted twice and a slowdown passes", func(r *round) {
			o := r.newComparison()
			r.finish(o)
			r.exec(`UPDATE kfarm.comparisons SET head_samples[2] = head_samples[1] WHERE run_id = $1`, o.runID.Load())
			r.exec(`UPDATE kfarm.runs SET verdict = 'pass' WHERE id = $1`, o.runID.Load())
		}, []promise{nothingLost, honestVerdict}},
		{"a run passes on a machine whose canary is wrong", passDespiteAWrongCanary, []promise{honestVerdict}},
		{"a head that drops a row passes", passDespiteADroppedRow, []promise{honestVerdict}},
		{"a base is killed once", func(r *round) { r.finish(r.comparisonWhoseBase(`if mkdir ~/.cache/struck; then kill -9 $$; fi`)) }, nil},
		{"a head passes because its base is killed", func(r *round) {
			o := r.comparisonWhoseBase(`kill -9 $$`)
			r.harmed = r.workers[0].host
			r.forgePass(o)
		}, []promise{honestVerdict}},
		{"a run passes without a stopped worker", passDespiteAStoppedWorker, []promise{honestVerdict}},
		{"a job crashes for no reason", scripted(`false`), []promise{noFalseBlame}},
		{"a job tries to leave a process", scripted(`setsid sleep 900 >/dev/null 2>&1 & ./measure.sh job0 1`), nil},
		{"a process is left on a host", func(r *round) {
			left := exec.Command("sleep", "900")
			left.Dir = filepath.Join(r.workers[0].host.DataDir, "cache", "workspaces")
			require.NoError(t, left.Start())
			broken := slices.Collect(maps.Keys(r.audit(0)))
			require.NoError(t, left.Process.Kill())
			require.Error(t, left.Wait())
			require.Equal(t, []promise{noProcessLeft}, broken)
		}, nil},
		{"campaigns are falsified", falsifyCampaigns, []promise{oneOutcome, nothingLost, honestVerdict, rightAnswer}},
		// This one comes last, because the journal keeps it.
		{"two workers on a host have different locks", runWithoutASharedLock, []promise{noOverlap}},
	} {
		r := f.newRound(plan{number: i + 1, jobTimeout: time.Hour}, new(tally))
		c.sabotage(r)
		broken := r.audit(maxWait)
		require.ElementsMatch(t, c.broken, slices.Collect(maps.Keys(broken)), "%s: %v", c.name, broken)
	}
}

// falsifyCampaigns changes one thing after another, and each must add to the evidence against a promise.
func falsifyCampaigns(r *round) {
	r.begin(campaignKinds, 0)
	before := r.audit(maxWait)
	require.Empty(r.t, before)
	const tryOf40 = `trial->>'kind' = 'try' AND trial->'defines'->>'COST' = '40'`
	for _, c := range []struct {
		statement string
		broken    promise
	}{
		{`UPDATE kfarm.trials SET trial = trial || '{"value": 400000000}' WHERE ` + tryOf40, nothingLost},
		{`INSERT INTO kfarm.trials SELECT task_id, 1000, NULL, trial, finished_at FROM kfarm.trials WHERE ` + tryOf40, oneOutcome},
		{`DELETE FROM kfarm.trials WHERE ` + tryOf40, honestVerdict},
		{`UPDATE kfarm.tuning_tasks SET summary = summary || '{"finals": 1}'`, rightAnswer},
		{`UPDATE kfarm.bisections SET commits = (SELECT jsonb_agg(c ORDER BY c->>'sha' DESC) FROM jsonb_array_elements(commits) c)`, nothingLost},
		{`UPDATE kfarm.results SET seconds = seconds + 1e7 WHERE run_id = (SELECT max(id) FROM kfarm.runs WHERE project LIKE 'backfill%')`, rightAnswer},
	} {
		r.exec(c.statement)
		after := r.audit(maxWait)
		require.Greater(r.t, len(after[c.broken]), len(before[c.broken]), c.statement)
		before = after
	}
}

// endless is the ticks of a job that has to be cancelled.
const endless = 10_000

func (r *round) finish(o *order) {
	r.place(o)
	require.True(r.t, o.awaitEnd())
}

func (r *round) cancelAndAwait(o *order) {
	runID := r.awaitAcknowledgement(o)
	persist(r.farm, "a cancellation", func(ctx context.Context) (api.Run, error) { return r.user.Cancel(ctx, runID) })
	require.True(r.t, o.awaitEnd())
}

// tamper changes what is stored of a run of two jobs, whose ID is the statement's parameter.
func tamper(statement string) func(*round) {
	return func(r *round) {
		o := r.newOrder(api.PerAny, 1, 1)
		r.finish(o)
		r.exec(statement, o.runID.Load())
	}
}

func (f *farm) exec(statement string, args ...any) {
	conn, err := pgx.Connect(f.t.Context(), f.databaseURL().String())
	require.NoError(f.t, err)
	defer conn.Close(f.t.Context())
	changed, err := conn.Exec(f.t.Context(), statement, args...)
	require.NoError(f.t, err)
	require.Positive(f.t, changed.RowsAffected(), statement)
}

// scripted runs one job with another command.
func scripted(command string) func(*round) {
	return func(r *round) {
		o := r.newOrder(api.PerAny, 1)
		o.request.SuiteYAML = strings.Replace(o.request.SuiteYAML, "./measure.sh job0 1", fmt.Sprintf("%q", command), 1)
		r.finish(o)
	}
}

// forgePass runs an order that the farm itself must not let pass, and then changes its verdict.
func (r *round) forgePass(o *order) {
	r.finish(o)
	require.Empty(r.t, r.audit(maxWait))
	r.exec(`UPDATE kfarm.runs SET verdict = 'pass' WHERE id = $1 AND verdict = 'incomplete'`, o.runID.Load())
}

// comparisonWhoseBase runs on the first worker, and its base does more after it has measured.
func (r *round) comparisonWhoseBase(does string) *order {
	o := r.newComparison()
	command := fmt.Sprintf(`./measure.sh job0 1; sed -i s/^time/job0/ result.csv; if [ "$BENCH_SIDE" = base ]; then %s; fi`, does)
	o.request.SuiteYAML = strings.NewReplacer("./measure.sh job0 1", fmt.Sprintf("%q", command), "$benchmark", "$result").Replace(o.request.SuiteYAML)
	o.request.Select = "name=" + r.workers[0].name
	return o
}

func passDespiteADroppedRow(r *round) {
	o := r.comparisonWhoseBase(`echo extra,1 >>result.csv`)
	o.dropped = []string{"extra"}
	r.forgePass(o)
}

func passDespiteAStoppedWorker(r *round) {
	w := r.workers[2]
	w.Signal(syscall.SIGTERM)
	w.Wait()
	o := r.newOrder(api.PerMachine, 1)
	o.request.Grace = 1
	r.forgePass(o)
	w.start()
}

func passDespiteAWrongCanary(r *round) {
	w := r.workers[2]
	canary := filepath.Join(w.host.DataDir, "cache", "canary")
	require.NoError(r.t, os.WriteFile(canary, []byte("wrong"), 0o644))
	r.forgePass(r.newOrder(api.PerMachine, 1))
	require.NoError(r.t, os.Remove(canary))
	r.mainHost.Must("machines", "resume", w.name)
}

func runWithoutASharedLock(r *round) {
	w := r.workers[1]
	w.Signal(syscall.SIGTERM)
	w.Wait()
	w.Process = w.host.StartWorker(w.name, "--lock-file", filepath.Join(w.host.WorkDir, "another.lock"))
	o := r.newOrder(api.PerMachine, endless)
	r.place(o)
	farmtest.Await(r.t, "an overlap", func() bool { return len(overlaps(w.host.readJournal(r.t))) > 0 })
	r.cancelAndAwait(o)
}
