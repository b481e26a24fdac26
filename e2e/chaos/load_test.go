package chaos

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
)

// order is a run that a user wants, and all that the farm has told that user about it.
type order struct {
	request api.RunRequest
	jobs    []string
	// machines must each have an outcome for each job. With none, any one machine must.
	machines []string
	// dropped are rows that a comparison's base gives, and its head does not.
	dropped []string

	// runID is 0 until the farm acknowledges the run.
	runID atomic.Int64
	// seen are the results that were delivered as they came.
	seen []job.Result
	// followed is closed once seen is complete.
	followed chan struct{}
}

const ordersARound = 1000

// newOrder is a draft that the audit will ask for.
func (r *round) newOrder(per string, ticks ...int) *order {
	o := r.draft(int64(r.number*ordersARound+len(r.orders)+1), per, ticks...)
	r.orders = append(r.orders, o)
	return o
}

// draft has one job for each number of ticks. Its seed names it in the journals, and its commit in the farm.
func (r *round) draft(seed int64, per string, ticks ...int) *order {
	o := &order{followed: make(chan struct{})}
	suite := fmt.Sprintf("suite: chaos\nbuild: ./measure.sh build 1\nbuild_timeout: %s\nbenchmarks:\n", r.jobTimeout)
	for i, n := range ticks {
		name := fmt.Sprint("job", i)
		o.jobs = append(o.jobs, name)
		suite += fmt.Sprintf("  - {name: %s, command: ./measure.sh %[1]s %d, results: result.csv, rename: $benchmark, timeout: %s}\n", name, n, r.jobTimeout)
	}
	name := fmt.Sprint("order-", seed)
	o.request = api.RunRequest{SuiteYAML: suite, Bundle: r.bundle, Seed: seed, Commit: name, IdempotencyKey: name, Per: per, Grace: 600}
	if per == api.PerMachine {
		for _, w := range r.workers {
			o.machines = append(o.machines, w.name)
		}
	}
	return o
}

// offsetStep is above any serial number.
const offsetStep = 10_000_000

// newComparison has a head that takes about twice as long as its base.
func (r *round) newComparison() *order {
	o := r.newOrder(api.PerAny, 1)
	o.request.Bundle, o.request.Compare = r.upload(2*offsetStep), &api.Compare{BaseCommit: "base", BaseBundle: r.upload(offsetStep)}
	return o
}

// upload returns the digest of measure.sh with an offset. Each round has its own files, and so its own downloads and builds.
func (r *round) upload(offset int) string {
	return r.uploadFiles(map[string]string{"measure.sh": r.script(), "offset": fmt.Sprint(offset), "round": fmt.Sprint(r.number)})
}

func (r *round) script() string {
	script, err := os.ReadFile("testdata/measure.sh")
	require.NoError(r.t, err)
	return string(script)
}

func (r *round) uploadFiles(files map[string]string) (digest string) {
	dir := r.t.TempDir()
	for name, content := range files {
		require.NoError(r.t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755))
	}
	packed, err := bundle.Pack(r.t.Context(), bundle.Source{Dir: dir, Files: []string{"."}})
	require.NoError(r.t, err)
	defer packed.Close()
	persist(r.farm, "an upload", func(ctx context.Context) (int64, error) {
		return packed.Send(ctx, r.user)
	})
	return packed.Digest
}

// place submits an order until the farm acknowledges it, as CI does, and then follows its run. It does not wait.
func (r *round) place(o *order) {
	go func() {
		defer close(o.followed)
		acknowledged := within(maxWait, func() bool {
			run, err := r.user.Submit(r.t.Context(), o.request)
			o.runID.Store(run.ID)
			return err == nil || r.t.Context().Err() != nil
		})
		if acknowledged {
			follower := client.Follower{Client: r.user, RunID: o.runID.Load(), MaxOutage: time.Hour}
			// A run that does not end, or has gone, is the audit's to report.
			_ = follower.Follow(r.t.Context())
			o.seen = follower.Results
		}
	}()
}

func (r *round) awaitAcknowledgement(o *order) (runID int64) {
	require.True(r.t, within(maxWait, func() bool { return o.runID.Load() != 0 }), "the farm has not accepted %s", o.request.Commit)
	return o.runID.Load()
}

// awaitEnd reports whether the user who follows the order is done, in time.
func (o *order) awaitEnd() bool {
	select {
	case <-o.followed:
		return true
	case <-time.After(maxWait):
		return false
	}
}

// awaitJob waits until this round's jobs have begun on a host, and returns its worker: the busy one, if it can tell.
func (r *round) awaitJob(h *host) *worker {
	farmtest.Await(r.t, "a job to start", func() bool {
		return slices.ContainsFunc(h.readJournal(r.t), func(s signature) bool { return s.seed/ordersARound == int64(r.number) })
	})
	time.Sleep(r.delay)
	var idle *worker
	for _, w := range r.workers {
		if w.host != h {
			continue
		}
		if idle = w; len(childrenOf(r.t, handleOn(r.t, w.Process))) > 0 {
			return w
		}
	}
	return idle
}

// persist asks again until the farm, which may still be reconnecting, answers.
func persist[T any](f *farm, what string, ask func(context.Context) (T, error)) (answer T) {
	farmtest.Await(f.t, what, func() bool {
		ctx, cancel := context.WithTimeout(f.t.Context(), time.Minute)
		defer cancel()
		var err error
		answer, err = ask(ctx)
		require.False(f.t, client.Refused(err), "%s: %v", what, err)
		return err == nil
	})
	return answer
}
