package chaos

import (
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

// part is what a fault strikes. Parts are healed in this order, since each needs those before it to start.
type part int

const (
	postgresLink part = iota
	temporalLink
	workersLink
	usersLink
	postgresServer
	temporalServer
	orchestratorServer
	machine
)

type fault struct {
	name string
	part part
	// strike does the harm. The victim is the worker to choose, and is running a job.
	strike func(r *round, victim *worker) (heal func())
}

var faults = slices.Concat([]fault{
	{"kill Postgres", postgresServer, func(r *round, _ *worker) func() {
		r.toPostgres.leadTo("")
		send(syscall.SIGKILL, r.freezePostgres()...)
		<-r.postgres.Exited()
		return r.startPostgres
	}},
	{"freeze Postgres", postgresServer, func(r *round, _ *worker) func() {
		frozen := r.freezePostgres()
		return func() { send(syscall.SIGCONT, frozen...) }
	}},
	{"kill Temporal", temporalServer, func(r *round, _ *worker) func() {
		r.toTemporal.leadTo("")
		r.temporal.Kill()
		return r.startTemporal
	}},
	{"freeze Temporal", temporalServer, func(r *round, _ *worker) func() { return r.freeze(r.temporal) }},
	{"kill the orchestrator", orchestratorServer, func(r *round, _ *worker) func() {
		r.leadToOrchestrator("")
		r.orchestrator.Kill()
		return r.startOrchestrator
	}},
	{"freeze the orchestrator", orchestratorServer, func(r *round, _ *worker) func() { return r.freeze(r.orchestrator) }},

	{"kill a worker", machine, func(_ *round, w *worker) func() {
		w.Kill()
		return w.start
	}},
	// As at a reboot. The run that is placed meanwhile must still have an outcome for this machine.
	{"stop a worker", machine, func(_ *round, w *worker) func() {
		w.Signal(syscall.SIGTERM)
		w.Wait()
		return w.start
	}},
	{"freeze a worker", machine, func(r *round, w *worker) func() { return r.freeze(w.Process) }},
	{"kill a runner", machine, func(r *round, w *worker) func() {
		send(syscall.SIGKILL, r.catchRunner(w)...)
		send(syscall.SIGCONT, handleOn(r.t, w.Process))
		return func() {}
	}},
	{"freeze a runner", machine, func(r *round, w *worker) func() {
		runner := r.catchRunner(w)
		send(syscall.SIGCONT, handleOn(r.t, w.Process))
		return func() { send(syscall.SIGCONT, runner...) }
	}},
	{"kill a worker and its runner", machine, func(r *round, w *worker) func() {
		send(syscall.SIGKILL, r.catchRunner(w)...)
		w.Kill()
		return w.start
	}},
	{"fill a disk", machine, func(r *round, w *worker) func() {
		if !w.host.disk.mounted {
			// The farm cannot see the limit, so to it the command has failed.
			r.harmed = w.host
		}
		return w.host.disk.fill(handleOn(r.t, w.Process).Pid)
	}},
},
	linkFaults("Postgres's link", postgresLink, func(r *round) *link { return r.toPostgres }),
	linkFaults("Temporal's link", temporalLink, func(r *round) *link { return r.toTemporal }),
	linkFaults("the workers' link", workersLink, func(r *round) *link { return r.fromWorkers }),
	linkFaults("the users' link", usersLink, func(r *round) *link { return r.fromUsers }),
)

func linkFaults(name string, p part, find func(*round) *link) []fault {
	breaking := func(breakLink func(*link)) func(*round, *worker) func() {
		return func(r *round, _ *worker) func() {
			breakLink(find(r))
			return find(r).restore
		}
	}
	return []fault{
		{"cut " + name, p, breaking((*link).cut)},
		{"stall " + name, p, breaking((*link).stall)},
		{"abandon " + name, p, breaking((*link).abandon)},
	}
}

// freeze spares the process's group, which a new runner leaves: it would never be thawed.
func (r *round) freeze(p *farmtest.Process) (thaw func()) {
	handle := handleOn(r.t, p)
	send(syscall.SIGSTOP, handle)
	return func() { send(syscall.SIGCONT, handle) }
}

func (r *round) freezePostgres() []*os.Process {
	server := grab(r.postgresPID(), func() bool {
		select {
		case <-r.postgres.Exited():
			return false
		default:
			return true
		}
	})
	require.NotEmpty(r.t, server, "Postgres has ended by itself")
	return append(freezeChildren(r.t, server[0]), server...)
}

// catchRunner freezes a worker and its runner, and returns the runner. A worker whose jobs are over has none.
func (r *round) catchRunner(w *worker) []*os.Process {
	handle := handleOn(r.t, w.Process)
	within(3*time.Second, func() bool { return len(childrenOf(r.t, handle)) > 0 })
	runner := freezeChildren(r.t, handle)
	if len(runner) == 0 {
		r.tally.add("faults that found no runner")
		return nil
	}
	r.harmed = w.host
	return runner
}

// deck deals faults in a shuffled order, and every kind once before any again.
type deck struct {
	random *rand.Rand
	left   []fault
}

// deal returns up to n faults that strike different parts.
func (d *deck) deal(n int) (hand []fault) {
	if len(d.left) == 0 {
		d.left = slices.Clone(faults)
		d.random.Shuffle(len(d.left), func(i, j int) { d.left[i], d.left[j] = d.left[j], d.left[i] })
	}
	d.left = slices.DeleteFunc(d.left, func(f fault) bool {
		fits := len(hand) < n && !slices.ContainsFunc(hand, func(held fault) bool { return held.part == f.part })
		if fits {
			hand = append(hand, f)
		}
		return fits
	})
	return hand
}
