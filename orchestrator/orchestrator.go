// Package orchestrator is the farm's server: the workflows' worker, the HTTP API and the gateway.
package orchestrator

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"go.temporal.io/sdk/worker"

	"github.com/kernelfarm/kernelfarm/analysis/health"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/backfills"
	"github.com/kernelfarm/kernelfarm/orchestrator/bisections"
	"github.com/kernelfarm/kernelfarm/orchestrator/changes"
	"github.com/kernelfarm/kernelfarm/orchestrator/content"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/gateway"
	"github.com/kernelfarm/kernelfarm/orchestrator/httpapi"
	"github.com/kernelfarm/kernelfarm/orchestrator/objects"
	"github.com/kernelfarm/kernelfarm/orchestrator/readiness"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/orchestrator/schedules"
	"github.com/kernelfarm/kernelfarm/orchestrator/secrets"
	"github.com/kernelfarm/kernelfarm/orchestrator/sqlwire"
	"github.com/kernelfarm/kernelfarm/orchestrator/tuning"
	"github.com/kernelfarm/kernelfarm/workflows"
)

// Config is an orchestrator's settings.
type Config struct {
	DatabaseURL string
	// ReaderURL is a read-only login for users' SQL. If empty, one is made.
	ReaderURL  string
	SQLTimeout time.Duration
	// SQLTempMiB bounds a statement's temporary files; 0 is the default.
	SQLTempMiB int
	SecretsKey secrets.KeySource
	// Objects is the store for bundles and assets. If nil, they are kept in the database.
	Objects objects.Store
	// ReplaceStore forgets the files that Objects lacks, instead of refusing to start.
	ReplaceStore bool
	Retention    Retention
	// Folders are those that the farm cannot work without writing to.
	Folders        []string
	Temporal       TemporalConfig
	CanaryInterval time.Duration
	// Webhook, if set, gets new alerts.
	Webhook *changes.Webhook
	Log     *slog.Logger
}

// Orchestrator is a running server. It holds no state, so several can share one Postgres and one Temporal.
type Orchestrator struct {
	DB   *db.Pool
	Runs *runs.Service
	// Handler serves the API and, over HTTP/2, the gateway.
	Handler http.Handler
	// SQL serves Postgres clients on the same port.
	SQL *sqlwire.Server

	closers []func()
}

// Start connects to the services and begins to run workflows.
func Start(ctx context.Context, config Config) (*Orchestrator, error) {
	o := new(Orchestrator)
	if err := o.start(ctx, config); err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

func (o *Orchestrator) start(ctx context.Context, config Config) (err error) {
	if o.DB, err = db.Open(ctx, config.DatabaseURL); err != nil {
		return err
	}
	o.closers = append(o.closers, o.DB.Close)
	files, err := content.Open(ctx, o.DB, config.Objects, config.ReplaceStore)
	if err != nil {
		return err
	}
	if config.Objects == nil {
		config.Log.Info("bundles and assets are kept in the database; --store moves them to a directory or a bucket")
	}
	reader := db.Reader{URL: config.ReaderURL, Timeout: config.SQLTimeout}
	if reader.URL == "" {
		if reader, err = o.DB.CreateReader(ctx, config.SQLTimeout, cmp.Or(config.SQLTempMiB, db.DefaultTempMiB)); err != nil {
			return err
		}
	}
	temporal, err := dialTemporal(ctx, config.Temporal, config.Log)
	if err != nil {
		return err
	}
	o.closers = append(o.closers, temporal.Close)

	vault := secrets.Vault{DB: o.DB, Key: config.SecretsKey}
	warnOfSetUp(ctx, reader, vault, config.Log)
	o.Runs = &runs.Service{
		DB: o.DB, Content: files, Temporal: temporal, Log: config.Log, Secrets: vault,
		Pace: health.PaceOf(config.CanaryInterval),
	}
	metrics, watcher := newMetrics(o.DB), new(runs.Watcher)
	if err := o.startWorkflows(config.Log, metrics); err != nil {
		return err
	}
	o.inBackground(o.Runs.Monitor)
	o.inBackground(fleet.Monitor{DB: o.DB, Temporal: temporal, Queue: o.Runs.Queue(), Pace: o.Runs.Pace, Log: config.Log}.Run)
	o.inBackground(schedules.Service{Runs: o.Runs}.Reconcile)
	o.inBackground(bisections.Service{Runs: o.Runs}.Monitor)
	o.inBackground(backfills.Service{Runs: o.Runs, Started: time.Now()}.Monitor)
	o.inBackground(func(ctx context.Context) { runs.Watch(ctx, o.DB, watcher) })
	o.inBackground(func(ctx context.Context) { changes.Watch(ctx, o.DB, config.Log) })
	o.inBackground(func(ctx context.Context) { o.prune(ctx, config.Retention, config.Log) })
	if config.Webhook != nil {
		o.inBackground(func(ctx context.Context) { config.Webhook.Serve(ctx, o.DB, config.Log) })
	}

	guard := &access.Guard{DB: o.DB}
	o.SQL = sqlwire.New(guard, reader, config.Log)
	grpcHandler, err := (&gateway.Gateway{
		DB: o.DB, Guard: guard, Temporal: temporal.WorkflowService(), Namespace: config.Temporal.Namespace, Log: config.Log,
	}).Handler()
	apiHandler := metrics.countRequests((&httpapi.Server{
		DB: o.DB, Watcher: watcher, Reader: reader, Runs: o.Runs, Secrets: vault, Guard: guard,
		Metrics: metrics.handler(), Log: config.Log, Health: &readiness.Monitor{Checks: o.healthChecks(config), Log: config.Log},
	}).Handler())
	o.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gateway.IsGRPC(r) {
			grpcHandler.ServeHTTP(w, r)
		} else {
			apiHandler.ServeHTTP(w, r)
		}
	})
	return err
}

func (o *Orchestrator) startWorkflows(log *slog.Logger, metrics *metrics) error {
	w := worker.New(o.Runs.Temporal, o.Runs.Queue(), worker.Options{
		LocalActivityWorkerOnly: true,
		WorkerStopTimeout:       5 * time.Second,
		// The default of a second is too tight for a host whose every core is running a kernel.
		DeadlockDetectionTimeout:         10 * time.Second,
		MaxConcurrentWorkflowTaskPollers: 4,
	})
	workflows.Register(w)
	ofRuns := &runs.Activities{
		DB: o.DB, Log: log, Pace: o.Runs.Pace,
		LaneWorkflowID: o.Runs.LaneWorkflowID, Started: time.Now(), Stored: metrics.countResult,
	}
	w.RegisterActivity(ofRuns)
	w.RegisterActivity(tuning.NewActivities(ofRuns))
	w.RegisterActivity(&fleet.Activities{DB: o.DB, Log: log, Pace: o.Runs.Pace})
	w.RegisterActivity(&schedules.Activities{Schedules: schedules.Service{Runs: o.Runs}})
	w.RegisterActivity(&bisections.Activities{Bisections: bisections.Service{Runs: o.Runs}, Started: time.Now()})
	if err := w.Start(); err != nil {
		return fmt.Errorf("starting the workflows: %w", err)
	}
	o.closers = append(o.closers, w.Stop)
	return nil
}

// inBackground runs loop until Close.
func (o *Orchestrator) inBackground(loop func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { loop(ctx) })
	o.closers = append(o.closers, func() {
		cancel()
		running.Wait()
	})
}

// Close stops the orchestrator. Open runs go on when one next starts.
func (o *Orchestrator) Close() {
	for i := len(o.closers) - 1; i >= 0; i-- {
		o.closers[i]()
	}
	o.closers = nil
}

// NewServer returns an HTTP server for o that takes gRPC with or without TLS.
func (o *Orchestrator) NewServer(log *slog.Logger) *http.Server {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	return &http.Server{
		Handler: o.Handler, Protocols: protocols, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 64 << 10,
		// Frees the poll of a machine that vanished without closing its connection.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
	}
}
