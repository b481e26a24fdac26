package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

var (
	seed    = flag.Uint64("seed", 1, "seed of the faults, their victims and their timing")
	rounds  = flag.Int("rounds", 0, "rounds of one or two faults, with long outages too (default: each kind of fault once, briefly)")
	farms   = flag.Int("farms", 3, "farms that share the rounds, side by side")
	limit   = flag.Duration("for", 24*time.Hour, "begin no round after this long")
	noMount = flag.Bool("no-mount", false, "limit the size of files instead of filling a tmpfs, as an ordinary user must")
)

// maxWait bounds each wait of an audit. It is long, because nothing here is about speed.
const maxWait = 5 * time.Minute

func makePlans() (plans []plan) {
	random := rand.New(rand.NewPCG(*seed, 0))
	d := deck{random: random}
	if *rounds == 0 {
		// No job may time out, however slow the machine.
		for len(plans) == 0 || len(d.left) > 0 {
			plans = append(plans, newPlan(len(plans)+1, d.deal(5), shortOutages, time.Hour, random))
		}
		// The first rounds have the most faults.
		for i := range campaignKinds {
			plans[i].kinds = campaignKinds[i : i+1]
		}
	}
	for len(plans) < *rounds {
		p := newPlan(len(plans)+1, d.deal(1+random.IntN(2)), allOutages, 25*time.Second, random)
		// With few executions in all, the backfill and a search for a wrong answer must often start with the runs.
		p.kinds, p.headStart = campaignKinds, max(0, random.IntN(36)-12)
		plans = append(plans, p)
	}
	return plans
}

func TestFaults(t *testing.T) {
	t.Parallel()
	plans, total, start := makePlans(), new(tally), time.Now()
	var running sync.WaitGroup
	for i := range min(*farms, len(plans)) {
		// The farms mostly wait, so they need not take turns as parallel tests do.
		running.Go(func() {
			t.Run(fmt.Sprint("farm ", i), func(t *testing.T) {
				f := startFarm(t)
				for n := i; n < len(plans) && time.Since(start) < *limit; n += *farms {
					f.survive(plans[n], total)
				}
			})
		})
	}
	running.Wait()
	t.Logf("seed %d: %v", *seed, total.counts)
}

func (f *farm) survive(p plan, total *tally) {
	var names []string
	for _, fault := range p.faults {
		names = append(names, fault.name)
		total.add("faults")
	}
	start := time.Now()
	f.t.Logf("round %d: %q for %s", p.number, names, p.outage)
	r := f.newRound(p, total)
	r.play()
	r.requireRecovery()
	require.Empty(f.t, r.audit(maxWait), "round %d", p.number)
	for _, l := range f.links() {
		l.closeAbandoned()
	}
	total.add("rounds")
	f.t.Logf("round %d took %.0f s", p.number, time.Since(start).Seconds())
}

// tally counts what the audits have seen, which shows how hard the faults bit.
type tally struct {
	mutex  sync.Mutex
	counts map[string]int
}

func (t *tally) add(what string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[what]++
}

func (t *tally) count(run api.Run, results []job.Result) {
	t.add("runs " + string(run.Verdict))
	for _, r := range results {
		t.add("jobs " + string(r.Status))
	}
}
