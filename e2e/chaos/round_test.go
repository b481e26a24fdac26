package chaos

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// plan is all that chance decides about a round.
type plan struct {
	number int
	faults []fault
	// host is the index of the victim's host. The faults strike delay after its first job starts, and last for outage.
	host          int
	delay, outage time.Duration
	jobTimeout    time.Duration
	// cancel has a user cancel a run during the outage.
	cancel bool
	// kinds of campaign start first, and one has had headStart executions when the runs are placed.
	kinds     []func(*round) *campaign
	headStart int
}

// Most outages are short. Some outlast the 20 s after which a machine is offline and its job given up.
var (
	shortOutages = []time.Duration{100 * time.Millisecond, time.Second, 3 * time.Second}
	allOutages   = append([]time.Duration{8 * time.Second, 35 * time.Second}, shortOutages...)
)

func newPlan(number int, hand []fault, outages []time.Duration, jobTimeout time.Duration, random *rand.Rand) plan {
	return plan{
		number: number, faults: hand, host: random.IntN(2), jobTimeout: jobTimeout, cancel: random.IntN(4) == 0,
		delay: time.Duration(random.IntN(2000)) * time.Millisecond, outage: outages[random.IntN(len(outages))],
	}
}

// round is a load, the faults that strike it, and the audit.
type round struct {
	*farm
	plan
	tally     *tally
	bundle    string
	orders    []*order
	campaigns []*campaign
	// harmed is the host, if any, where a fault struck a job's own processes. The farm must take that for a crash or a hang.
	harmed *host
}

func (f *farm) newRound(p plan, t *tally) *round {
	r := &round{farm: f, plan: p, tally: t}
	r.bundle = r.upload(0)
	return r
}

// play returns once the faults have been healed.
func (r *round) play() {
	r.begin(r.kinds, r.headStart)
	r.newOrder(api.PerMachine, 2, 8)
	pooled := r.newOrder(api.PerAny, 1, 1)
	r.newComparison()
	for _, o := range r.orders {
		r.place(o)
	}
	// This one gives up on an absent machine, so that some runs are incomplete.
	impatient := r.newOrder(api.PerMachine, 1)
	impatient.request.Grace, impatient.request.Priority = 1, api.HighestPriority

	pooledID := r.awaitAcknowledgement(pooled)
	victim := r.awaitJob(r.hosts()[r.host])
	struck := slices.SortedFunc(slices.Values(r.faults), func(a, b fault) int { return cmp.Compare(b.part, a.part) })
	for _, c := range r.campaigns {
		if !c.ended() {
			r.tally.add(c.kind + "s struck")
		}
	}
	var heals []func()
	for _, f := range struck {
		heals = append(heals, f.strike(r, victim))
	}
	r.place(impatient)
	var cancelling sync.WaitGroup
	if r.cancel {
		// Whether it gets through is up to the faults.
		cancelling.Go(func() { _, _ = r.user.Cancel(r.t.Context(), pooledID) })
	}
	time.Sleep(r.outage)
	for _, heal := range slices.Backward(heals) {
		heal()
	}
	cancelling.Wait()
}

// requireRecovery shows that the farm has not kept its promises by doing nothing: every machine passes a run again.
func (r *round) requireRecovery() {
	require.True(r.t, within(maxWait, func() bool {
		o := r.newOrder(api.PerMachine, 1)
		r.place(o)
		return o.awaitEnd() && job.TallyOf(o.seen).OK == len(r.workers)
	}), "no run has passed since the faults")
}
