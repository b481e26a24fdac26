package scale

import (
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

// usage is what a process took over a span.
type usage struct{ peakMB, cpuSeconds, descendantsSeconds float64 }

// watch samples a process until its answer is asked for.
func watch(t testing.TB, watched *farmtest.Process) func() usage {
	p, err := process.NewProcess(int32(watched.PID()))
	require.NoError(t, err)
	cpuSeconds := func() float64 {
		times, err := p.Times()
		require.NoError(t, err)
		return times.User + times.System
	}
	before, descendantsBefore, peak := cpuSeconds(), cpuOfDescendants(p), make(chan uint64)
	go func() {
		for most := uint64(0); ; {
			if memory, err := p.MemoryInfo(); err == nil {
				most = max(most, memory.RSS)
			}
			select {
			case peak <- most:
				return
			case <-t.Context().Done():
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	}()
	return func() usage {
		return usage{float64(<-peak) / 1e6, cpuSeconds() - before, cpuOfDescendants(p) - descendantsBefore}
	}
}

// cpuOfDescendants is the seconds that the living children of a process, and theirs, have used.
func cpuOfDescendants(p *process.Process) (seconds float64) {
	children, _ := p.Children() // It fails if there are none.
	for _, child := range children {
		if times, err := child.Times(); err == nil {
			seconds += times.User + times.System + cpuOfDescendants(child)
		}
	}
	return seconds
}
