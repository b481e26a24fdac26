// Package embedded runs a whole farm in a data directory: the orchestrator,
// whichever of Postgres and Temporal it was not given, and if asked a worker.
package embedded

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/orchestrator"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/backfills"
	"github.com/kernelfarm/kernelfarm/orchestrator/bisections"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/temporal"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/worker"
)

// Config is a farm's settings. An empty DatabaseURL or Temporal.Address means an embedded server.
type Config struct {
	orchestrator.Config
	Dir      localfarm.Dir
	Postgres postgres.Config
	Listen   string
	// Certificates turn TLS on.
	Certificates []tls.Certificate
	// Worker, if set, is complete but for its farm.
	Worker *worker.Config
	// OnDemand ends the farm once no command is using it and no run or bisection is open.
	OnDemand bool
	// Ready, if set, is told the farm's address once commands can use it.
	Ready func(url string)
}

type farm struct {
	Config
	orchestrator *orchestrator.Orchestrator
	publicURL    string
	// fail ends the farm because one of its parts has.
	fail context.CancelCauseFunc

	mutex sync.Mutex
	stops []func()
}

// Serve runs the farm until ctx ends or a part of it fails.
func Serve(ctx context.Context, config Config) error {
	ownership, err := config.Dir.Own(ctx)
	if err != nil {
		return err
	}
	running, fail := context.WithCancelCause(ctx)
	f := &farm{Config: config, fail: fail}
	url, err := f.start(running)
	if err == nil {
		err = ownership.Publish(url, f.publicURL, f.OnDemand)
	}
	if err == nil && f.Ready != nil {
		f.Ready(f.publicURL)
	}
	switch {
	case err != nil:
	case f.OnDemand:
		err = ownership.AwaitIdle(running, func() bool { return f.settleRuns(running) })
	default:
		<-running.Done()
	}
	if running.Err() != nil {
		err = context.Cause(running)
	}
	if ctx.Err() != nil {
		err = nil
	}
	fail(nil)
	for i := len(f.stops) - 1; i >= 0; i-- {
		f.stops[i]()
	}
	return cmp.Or(err, ownership.Release())
}

func (f *farm) onStop(stop func()) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.stops = append(f.stops, stop)
}

// start returns the URL for commands on this machine.
func (f *farm) start(ctx context.Context) (url string, err error) {
	// Listening comes first, so that a taken port is reported before anything slow.
	listener, err := net.Listen("tcp", f.Listen)
	if err != nil {
		return "", err
	}
	f.onStop(func() { _ = listener.Close() })
	f.Folders = []string{string(f.Dir)}
	f.SecretsKey.File, f.SecretsKey.Shared = f.Dir.Path("secrets.key"), f.DatabaseURL != ""
	var services errgroup.Group
	services.Go(func() error { return f.startPostgres(ctx) })
	services.Go(f.startTemporal)
	if err := services.Wait(); err != nil {
		return "", err
	}
	if f.orchestrator, err = orchestrator.Start(ctx, f.Config.Config); err != nil {
		return "", err
	}
	f.onStop(f.orchestrator.Close)
	token, err := f.adminToken(ctx)
	if err != nil {
		return "", err
	}
	if f.OnDemand {
		// Their commands died with the farm's last process.
		f.settleRuns(ctx)
	}
	if url, err = f.serveHTTP(listener); err != nil || f.Worker == nil {
		return url, err
	}
	return url, f.startWorker(ctx, url, token)
}

func (f *farm) startPostgres(ctx context.Context) error {
	if f.DatabaseURL != "" {
		return nil
	}
	f.Postgres.Dir = f.Dir.Path("postgres")
	server, err := postgres.Start(ctx, f.Postgres)
	if err != nil {
		return err
	}
	f.onStop(server.KeepRunning(f.Log))
	// While Postgres is down any local user could listen on its port, and ask for the password in the clear.
	f.DatabaseURL = server.URL(postgres.Database) + "&require_auth=scram-sha-256"
	f.Folders = append(f.Folders, f.Postgres.Dir)
	return nil
}

func (f *farm) startTemporal() error {
	if f.Temporal.Address != "" {
		return nil
	}
	server, err := temporal.Start(f.Dir.Path("temporal"), nil)
	if err != nil {
		return err
	}
	f.onStop(func() {
		if err := server.Stop(); err != nil {
			f.Log.Warn("Temporal did not stop cleanly", "error", err)
		}
	})
	f.Temporal = orchestrator.TemporalConfig{Address: server.Address, Namespace: temporal.Namespace, TLS: server.TLS}
	return nil
}

// adminToken makes a token if the directory has none that works. Whoever can start the farm can read its database anyway.
func (f *farm) adminToken(ctx context.Context) (string, error) {
	secret, err := f.Dir.Token()
	if err == nil {
		_, err = access.Authenticate(ctx, f.orchestrator.DB, secret)
	}
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, db.ErrNotFound) {
		return secret, err
	}
	token, err := access.CreateToken(ctx, f.orchestrator.DB, api.TokenRequest{Role: api.RoleAdmin, Name: "admin.token"})
	if err != nil {
		return "", err
	}
	f.Log.Info("a new admin token was written", "file", f.Dir.TokenFile())
	return token.Secret, atomicfile.Write(f.Dir.TokenFile(), []byte(token.Secret+"\n"))
}

func (f *farm) serveHTTP(listener net.Listener) (localURL string, err error) {
	serve := func(l net.Listener, certificates []tls.Certificate) {
		server := f.orchestrator.NewServer(f.Log)
		// Workers hold long polls open, so a graceful shutdown would only wait. They retry what is cut.
		f.onStop(func() { _ = server.Close() })
		go func() {
			if err := f.orchestrator.SQL.ServeBeside(server, l, certificates); !errors.Is(err, http.ErrServerClosed) {
				f.fail(err)
			}
		}()
	}
	serve(listener, f.Certificates)
	f.Log.Info("listening", "address", listener.Addr().String(), "tls", f.Certificates != nil)

	address := listener.Addr().(*net.TCPAddr)
	f.publicURL = publicURL(address, f.Certificates)
	switch {
	case f.Certificates == nil && address.IP.IsLoopback():
		return "http://" + address.String(), nil
	case f.Certificates == nil && address.IP.IsUnspecified():
		return fmt.Sprint("http://127.0.0.1:", address.Port), nil
	}
	// The certificate names the farm's public host, so commands on this machine get a loopback port.
	local, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	serve(local, nil)
	return "http://" + local.Addr().String(), nil
}

// startWorker returns once the worker is online, so that the first run finds it.
func (f *farm) startWorker(ctx context.Context, url, token string) (err error) {
	config := *f.Worker
	if config.Farm, err = client.New(url, token, client.Options{}); err != nil {
		return err
	}
	ready, ended := make(chan struct{}), make(chan struct{})
	// Without its one worker, an on-demand farm could do nothing.
	config.Reenrol = f.OnDemand
	config.AbortOnStop, config.Ready = true, func() { close(ready) }
	go func() {
		defer close(ended)
		if err := worker.Run(ctx, config); err != nil {
			f.Log.Error("the local worker has ended", "error", err)
			// Retiring this machine must not take a lab's orchestrator with it.
			if f.OnDemand {
				f.fail(fmt.Errorf("the local worker: %w", err))
			}
		}
	}()
	f.onStop(func() {
		<-ended
		if !f.OnDemand {
			return
		}
		// A lab that grows from this directory must not wait for a worker that nobody set up.
		if err := fleet.DrainUntilReturn(context.WithoutCancel(ctx), f.orchestrator.DB, config.Name); err != nil {
			f.Log.Warn("the local worker could not be drained", "error", err)
		}
	})
	select {
	case <-ready:
		return nil
	case <-ended:
		return context.Cause(ctx)
	}
}

// settleRuns ends the runs whose commands have gone, and reports whether no other run, bisection or backfill is open.
func (f *farm) settleRuns(ctx context.Context) (idle bool) {
	searching, searchErr := bisections.ListOpen(ctx, f.orchestrator.DB)
	open, err := runs.List(ctx, f.orchestrator.DB, runs.Page{OpenOnly: true})
	filling, fillErr := backfills.List(ctx, f.orchestrator.DB, runs.Page{OpenOnly: true, Limit: 1})
	idle, err = len(searching)+len(filling) == 0, errors.Join(searchErr, fillErr, err)
	for _, run := range open {
		if run.Attended {
			err = errors.Join(err, f.orchestrator.Runs.Abandon(ctx, run.ID, "the command that started the run has gone"))
		} else {
			idle = false
		}
	}
	if err != nil {
		f.Log.Warn("open runs could not be settled", "error", err)
	}
	return idle
}
