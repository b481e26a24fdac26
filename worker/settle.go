package worker

import (
	"context"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"

	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/internal/pause"
)

// SettleLimits bound the wait, before a timed job, for a machine to become fit for timing.
type SettleLimits struct{ Hot, Busy time.Duration }

// The reasons to wait.
const (
	hot  = "hot"
	busy = "busy"
)

const (
	// busyShare is how much of the machine other programs may use.
	busyShare = 0.25
	// settleWindow is long enough for CPU counters that tick 100 times a second.
	settleWindow = 200 * time.Millisecond
	// After a wait that timed out, jobs start without waiting for this many times as long, or a machine that never settles would crawl.
	skipFactor = 10
)

// settler waits for a hot or busy machine.
type settler struct {
	limits SettleLimits
	// disturbance is hot, busy or "".
	disturbance func() string
	// skipUntil holds, for each reason, when it is next worth waiting.
	skipUntil map[string]time.Time
}

// wait returns what still disturbs the machine when it gives up, or "".
func (s *settler) wait(ctx context.Context) string {
	for start := time.Now(); ; {
		reason := s.disturbance()
		limit := map[string]time.Duration{hot: s.limits.Hot, busy: s.limits.Busy}[reason]
		if reason == "" || time.Now().Before(s.skipUntil[reason]) {
			return reason
		}
		if time.Since(start) >= limit {
			s.skipWaits(reason, limit)
			return reason
		}
		if pause.For(ctx, settleWindow) != nil {
			return reason
		}
	}
}

func (s *settler) skipWaits(reason string, waited time.Duration) {
	s.skipUntil[reason] = time.Now().Add(skipFactor * waited)
}

// cpuMeter measures how much CPU other programs used since it was last read.
// Looking back costs a quiet machine no waiting.
type cpuMeter struct {
	mutex sync.Mutex
	at    time.Time
	// foreign is all CPU seconds so far, less those of this process and its finished runners.
	foreign float64
	share   float64
}

func (m *cpuMeter) read() (share float64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	times, err := cpu.Times(false)
	if err != nil || len(times) == 0 || time.Since(m.at) < settleWindow {
		return m.share
	}
	foreign := times[0].User + times[0].Nice + times[0].System - ownSeconds(syscall.RUSAGE_SELF) - ownSeconds(syscall.RUSAGE_CHILDREN)
	if !m.at.IsZero() {
		m.share = (foreign - m.foreign) / time.Since(m.at).Seconds() / float64(hostCores())
	}
	m.at, m.foreign = time.Now(), foreign
	return m.share
}

// hostCores counts the cores that the counters cover, which in a container are more than this process may use.
var hostCores = sync.OnceValue(func() int {
	cores, _ := cpu.Counts(true)
	return max(cores, runtime.NumCPU())
})

func ownSeconds(who int) float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(who, &usage) // It fails only for an unknown who.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

func (m *cpuMeter) disturbance() string {
	switch {
	case host.ReadState().Hot():
		return hot
	case m.read() > busyShare:
		return busy
	default:
		return ""
	}
}
