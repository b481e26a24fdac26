package farm

import (
	"bufio"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/stats"
)

const rounds = 5

// lineTimes runs a command and returns when each line that starts with prefix appeared, in seconds from the start.
func lineTimes(b *testing.B, h *farmtest.Host, prefix string, args ...string) (times []float64) {
	cmd := exec.Command(h.Program, args...)
	cmd.Env, cmd.Dir = h.Env, h.WorkDir
	progress, err := cmd.StderrPipe()
	require.NoError(b, err)
	start := time.Now()
	require.NoError(b, cmd.Start())
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), prefix) {
			times = append(times, time.Since(start).Seconds())
		}
	}
	require.NoError(b, cmd.Wait())
	require.NotEmpty(b, times)
	return times
}

func tinySuite(h *farmtest.Host, jobs int) string {
	suite := "suite: tiny\nbenchmarks:\n"
	for i := range jobs {
		suite += fmt.Sprintf("  - {name: job%d, op: matmul, timer: none, params: {m: 1, n: 1, k: 1}}\n", i)
	}
	return h.WriteFile("tiny.yaml", suite)
}

// BenchmarkJobOverhead compares the time from one job's end to the next under run and under bench, in alternation.
func BenchmarkJobOverhead(b *testing.B) {
	h := farmtest.NewHost(b)
	suite, gaps := tinySuite(h, 40), map[string][]float64{}
	for range rounds {
		for _, command := range []string{"bench", "run"} {
			ends := lineTimes(b, h, "[", command, suite, "--backend", "cpu")
			for i := 1; i < len(ends); i++ {
				gaps[command] = append(gaps[command], 1e3*(ends[i]-ends[i-1]))
			}
		}
	}
	bench, run := stats.Median(gaps["bench"]), stats.Median(gaps["run"])
	b.ReportMetric(bench, "bench-ms/job")
	b.ReportMetric(run, "run-ms/job")
	b.ReportMetric(run-bench, "added-ms/job")
}

// BenchmarkWarmStart is the time from starting a command, with no farm running, until its run is accepted.
func BenchmarkWarmStart(b *testing.B) {
	h := farmtest.NewHost(b)
	suite := tinySuite(h, 1)
	start := func() float64 { return lineTimes(b, h, "run ", "run", suite, "--backend", "cpu")[0] }
	b.ReportMetric(start(), "first-s")
	var warm []float64
	for range rounds {
		warm = append(warm, start())
	}
	b.ReportMetric(stats.Median(warm), "warm-s")
}

// BenchmarkIdleWorker watches a slim worker that has run jobs and now has none, then times how soon its death is noticed.
func BenchmarkIdleWorker(b *testing.B) {
	const watched = 40 * time.Second
	f := farmtest.Serve(b)
	worker := f.AddWorker("a")
	f.Must("run", tinySuite(f.Host, 40), "--backend", "cpu")
	p, err := process.NewProcess(int32(worker.PID()))
	require.NoError(b, err)
	percent, err := p.Percent(watched)
	require.NoError(b, err)
	memory, err := p.MemoryInfo()
	require.NoError(b, err)
	b.ReportMetric(percent, "%-of-a-core")
	b.ReportMetric(float64(memory.RSS)/1e6, "resident-MB")

	killed := time.Now()
	worker.Kill()
	f.AwaitState("a", api.Offline)
	b.ReportMetric(f.Machine("a").StateSince.Sub(killed).Seconds(), "noticed-s")
}

// BenchmarkImport stores two sizes of file, to show how the time grows.
func BenchmarkImport(b *testing.B) {
	f := farmtest.Serve(b)
	for _, rows := range []int{10_000, 100_000} {
		var content strings.Builder
		content.WriteString("name,seconds\n")
		for i := range rows {
			fmt.Fprintf(&content, "case-%d,%d.5\n", i, i)
		}
		file, start := f.WriteFile("rows.csv", content.String()), time.Now()
		f.Must("import", file, "--suite", fmt.Sprint("rows-", rows))
		b.ReportMetric(time.Since(start).Seconds(), fmt.Sprintf("s/%d-rows", rows))
	}
}
