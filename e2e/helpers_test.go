package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/planted"
	// The tests build the program. This has go test compile its packages first, outside their time limit, and notice when they change.
	_ "github.com/kernelfarm/kernelfarm/cli"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/job"
)

func plantedRunner(t *testing.T) string { return farmtest.Program(t, "./e2e/planted/runner") }

// rig steers the planted back end of one or more workers.
type rig struct {
	t                     *testing.T
	gate, journal, canary string
}

func newRig(t *testing.T) *rig {
	dir := farmtest.Shared(t)
	return &rig{t, filepath.Join(dir, "gate"), filepath.Join(dir, "journal"), filepath.Join(dir, "canary")}
}

// attach makes a host's kernels run in the planted back end.
func (r *rig) attach(h *farmtest.Host) *farmtest.Host {
	h.Setenv("KFARM_RUNNER", plantedRunner(r.t))
	h.Setenv("KFARM_OPTION", fmt.Sprintf("%s=%s,%s=%s,%s=%s", planted.GateOption, r.gate, planted.JournalOption, r.journal, planted.CanaryOption, r.canary))
	return h
}

func (r *rig) openGate() { require.NoError(r.t, os.WriteFile(r.gate, nil, 0o644)) }

// events lists the journal's lines as "start FAULT" and "end FAULT".
func (r *rig) events() []string {
	content, _ := os.ReadFile(r.journal)
	var events []string
	for line := range strings.Lines(string(content)) {
		var event string
		var pid, fault int
		if n, _ := fmt.Sscan(line, &event, &pid, &fault); n == 3 {
			events = append(events, event+" "+planted.Faults[fault])
		}
	}
	return events
}

func (r *rig) starts(fault string) int {
	return strings.Count(strings.Join(r.events(), "\n")+"\n", "start "+fault+"\n")
}

func (r *rig) awaitStarts(fault string, n int) {
	r.t.Helper()
	farmtest.Await(r.t, fmt.Sprint(n, " starts of ", fault), func() bool { return r.starts(fault) >= n })
}

// quick is n right jobs that are checked but not timed.
func quick(prefix string, n int) string {
	var entries string
	for i := range n {
		entries += planted.Benchmark("none", fmt.Sprint("name: ", prefix, i), "timer: none")
	}
	return entries
}

// gatedSuite is a timed job, one that waits at the gate, and one more.
func gatedSuite(h *farmtest.Host) string {
	return h.WriteFile("gated.yaml", planted.Suite(planted.Benchmark("none"), planted.Benchmark("gated", "timer: none"), quick("after", 1)))
}

func statuses(results []job.Result) []job.Status {
	list := make([]job.Status, len(results))
	for i, r := range results {
		list[i] = r.Status
	}
	return list
}
