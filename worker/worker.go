// Package worker is the agent on each machine of a farm. It enrols the machine, sends heartbeats with its labels and health,
// and takes one job at a time from the orchestrator's gateway, waiting first for a hot or busy machine to settle.
// It needs one outbound port, and has no database credentials. Package supervise runs the jobs.
package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/internal/download"
	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/internal/version"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// Config is a worker's settings.
type Config struct {
	// Farm's token, if it has one, is used only to enrol.
	Farm       *client.Client
	DataDir    string
	Name       string
	Labels     map[string]string
	Supervisor *supervise.Supervisor
	Settle     SettleLimits
	Log        *slog.Logger
	// AbortOnStop gives the current job back when the worker is stopped, instead of finishing it.
	AbortOnStop bool
	// Reenrol lets a machine whose token was revoked enrol again. Otherwise a restart would undo the revocation.
	Reenrol bool
	// Ready, if set, is called once the machine is online.
	Ready func()
}

type agent struct {
	Config
	failures failures
	// farm uses the machine's own token.
	farm     *client.Client
	identity *identity
	devices  deviceList
	meter    cpuMeter
	settler  settler
	working  atomic.Bool
	// aborted ends when the current job must be given up.
	aborted context.Context
}

// Enrol makes sure that this machine has an identity in the farm, without taking jobs.
func Enrol(ctx context.Context, config Config) error {
	config.Reenrol = true
	a, err := newAgent(ctx, config)
	if err != nil {
		return err
	}
	if err := a.join(ctx, true); err != nil {
		return err
	}
	a.identity.release()
	return nil
}

// Run takes jobs until ctx ends, then finishes the current one. It outlasts any
// outage of the farm, and fails only if the farm turns the machine away.
func Run(ctx context.Context, config Config) error {
	a, err := newAgent(ctx, config)
	if err != nil {
		return err
	}
	if err := a.joinWithRetry(ctx); err != nil || a.identity == nil {
		return err
	}
	defer a.identity.release()

	aborted, abort := context.WithCancel(context.Background())
	defer abort()
	a.aborted = aborted
	stopPolling, err := Poll(a.farm, a.identity.Identity, a.Log, a.execute)
	if err != nil {
		return err
	}
	a.Log.Info("worker online", "machine", a.Name, "backends", protocol.Present(a.devices.get()), "server", a.farm.URL.String())
	if a.Ready != nil {
		a.Ready()
	}

	looking, stopLooking := context.WithCancel(ctx)
	defer stopLooking()
	go a.lookForDevices(looking, firstLook)

	// Heartbeats go on while the last job finishes.
	heartbeats, stopHeartbeats := context.WithCancel(context.Background())
	rejected := make(chan error, 1)
	go func() {
		rejected <- a.heartbeatLoop(heartbeats)
		abort()
	}()
	select {
	case <-aborted.Done():
	case <-ctx.Done():
		a.Log.Info("stopping once the current job has ended; a second signal stops at once")
		if a.AbortOnStop {
			abort()
		}
	}
	stopPolling()
	stopHeartbeats()
	if err := <-rejected; err != nil {
		return fmt.Errorf("the farm turned this machine away: %w", err)
	}
	if err := a.sendHeartbeat(context.Background(), true); err != nil {
		a.Log.Warn("the farm was not told that this worker has stopped", "error", err)
	}
	return nil
}

func newAgent(ctx context.Context, config Config) (*agent, error) {
	a := &agent{Config: config}
	a.settler = settler{limits: config.Settle, disturbance: a.meter.disturbance, skipUntil: map[string]time.Time{}}
	found, err := config.Supervisor.Discover(ctx)
	a.devices.include(found)
	return a, err
}

// joinWithRetry waits for the farm, which after a power cut may well start later than its machines.
func (a *agent) joinWithRetry(ctx context.Context) error {
	for wait := 250 * time.Millisecond; ; wait = min(2*wait, api.HeartbeatInterval) {
		err := a.join(ctx, false)
		_, setup := errors.AsType[setupError](err)
		final := err == nil || setup || client.Refused(err)
		a.noteContact(err, final)
		if final {
			return err
		}
		a.Log.Warn(strings.TrimSuffix("waiting for the farm. "+networkAdvice(err, runtime.GOOS), ". "), "error", err)
		if pause.For(ctx, wait) != nil {
			return nil
		}
	}
}

// join finds or gets the machine's identity, and proves it with a first heartbeat.
func (a *agent) join(ctx context.Context, leaving bool) error {
	liveness, err := a.Farm.Liveness(ctx)
	if err != nil {
		return err
	}
	id, err := claimIdentity(a.DataDir, liveness.FarmID, a.Name, a.Supervisor.LockFile)
	if err != nil {
		return setupError{err}
	}
	firstHeartbeat := func() error {
		a.farm = a.Farm.As(id.Token)
		return a.sendHeartbeat(ctx, leaving)
	}
	err = firstHeartbeat()
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		if id.Token != "" && !a.Reenrol {
			err = setupError{errors.New(`this machine was retired or its token revoked; "kfarm worker enroll" brings it back`)}
		} else if err = id.enrol(ctx, a.Farm); err == nil {
			err = firstHeartbeat()
		}
	}
	if err == nil {
		err = id.save()
	}
	if err != nil {
		id.release()
		return err
	}
	a.identity = id
	return nil
}

func (a *agent) sendHeartbeat(ctx context.Context, leaving bool) error {
	ctx, cancel := context.WithTimeout(ctx, 2*api.HeartbeatInterval)
	defer cancel()
	devices := a.devices.get()
	return a.farm.Heartbeat(ctx, api.Heartbeat{
		Protocol: api.WorkerProtocol, Version: version.String(), Name: a.Name,
		Labels: Labels(devices, a.Labels), Devices: devices, Health: a.readHealth(), HostID: a.hostID(), Leaving: leaving,
	})
}

// heartbeatLoop returns an error if the farm refuses the machine, and nil when ctx ends.
func (a *agent) heartbeatLoop(ctx context.Context) error {
	ticker := time.NewTicker(api.HeartbeatInterval)
	defer ticker.Stop()
	for failing := false; ; {
		// Reading keeps the meter's window recent, so that the next job is judged by the last few seconds.
		// A runner's time counts as ours only once it has ended.
		if !a.working.Load() {
			a.meter.read()
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		// Not cut short by ctx: it could then arrive after the heartbeat that says that the worker is leaving.
		err := a.sendHeartbeat(context.WithoutCancel(ctx), false)
		switch refusal, ok := errors.AsType[*client.Error](err); {
		case ok && slices.Contains([]int{http.StatusUnauthorized, http.StatusUpgradeRequired, http.StatusConflict}, refusal.Status):
			return err
		case err != nil && !failing:
			a.Log.Warn("the farm does not answer", "error", err)
		case err == nil && failing:
			a.Log.Info("the farm answers again")
		}
		failing = err != nil
	}
}

// supervisorFor settles the machine before a timed job, and notes which worker ran it.
func (a *agent) supervisorFor(task api.Task) *supervise.Supervisor {
	supervisor := *a.Supervisor
	supervisor.LockWait = task.LockWait.Duration()
	supervisor.Waiting = func() { a.Log.Info("waiting for another measurement on this host", "lock", supervisor.LockFile) }
	supervisor.Fetch = func(ctx context.Context, digest string) (io.ReadCloser, error) {
		return a.farm.FetchBundle(ctx, task.JobID, digest)
	}
	supervisor.Asset = func(asset job.Asset) download.Source { return a.farm.Asset(task.JobID, asset.SHA256) }
	supervisor.Prepare = func(ctx context.Context) map[string]string {
		notes := map[string]string{"worker": version.String()}
		if task.Spec.Timer == job.TimerNone {
			return notes
		}
		if task.Spec.MayTakeTurns() && a.settler.disturbance() == busy {
			// Other programs slow both sides alike.
			a.settler.skipWaits(busy, a.Settle.Busy)
		}
		if reason := a.settler.wait(ctx); reason != "" {
			notes[job.NoteUnsettled] = reason
		}
		return notes
	}
	return &supervisor
}
