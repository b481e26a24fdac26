package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/worker/sandbox/keeper"
)

func TestPauseStopsEvenDaemons(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads processes' states from /proc")
	}
	onEachSetUp(t, func(t *testing.T, m *machine) {
		p, held := startDaemons(t, m, "while :; do setsid sleep 300 & sleep 0.02; done")
		anyIn := func(states string) bool {
			return slices.ContainsFunc(keeper.Processes(p.keeper.Process.Pid, p.temp), func(pid int) bool {
				stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
				return err == nil && bytes.ContainsAny(bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])[0], states)
			})
		}
		for range 3 {
			// One that leaves its group just as that is stopped is found by the next pause.
			require.Eventually(t, func() bool { p.Pause(); return anyIn("T") && !anyIn("RS") }, 30*time.Second, time.Millisecond)
			p.Resume()
			require.Eventually(t, func() bool { return !anyIn("T") }, 30*time.Second, time.Millisecond)
			// Another daemon starts meanwhile.
			time.Sleep(30 * time.Millisecond)
		}
		p.Pause()
		p.Kill()
		require.Error(t, p.Wait())
		require.NoError(t, p.Close().Err)
		requireNoHolder(t, held)
	})
}

func TestTwoJobsShareTheirFilesAndEndInEitherOrder(t *testing.T) {
	onEachSetUp(t, func(t *testing.T, m *machine) {
		s := m.open()
		for first := range 2 {
			var jobs [2]*Process
			var releases [2]*os.File
			for i := range jobs {
				job := m.job("a/head", "")
				job.Args[2] = fmt.Sprintf(`test ! -e left%d && read go; echo >"$TMPDIR/own" && echo >left%[1]d`, i)
				job.Args[2] = "set -e; " + job.Args[2] + `; test "$go" = on`
				var err error
				job.Stdin, releases[i], err = os.Pipe()
				require.NoError(t, err)
				defer job.Stdin.Close()
				defer releases[i].Close()
				jobs[i], err = s.Start(job)
				require.NoError(t, err)
			}
			for _, i := range []int{first, 1 - first} {
				_, err := releases[i].WriteString("on\n")
				require.NoError(t, err)
				require.NoError(t, jobs[i].Wait())
				require.NoError(t, jobs[i].Close().Err)
			}
		}
	})
}
