// Command livegate measures the gate on real kernels: how soon it answers, and how often it is wrong. "compare" drives
// kfarm as a user would. "rounds" needs no farm, and sets rounds in turns beside rounds of one side after the other.
package main

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu"
	"github.com/kernelfarm/kernelfarm/kernels/cuda"
	"github.com/kernelfarm/kernelfarm/kernels/runner"
)

//go:embed suite
var embedded embed.FS

// trial is one kind of comparison. The head does extra percent more work than the base.
type trial struct {
	extra     int
	minEffect float64
}

var (
	identical   = trial{0, 0.03}
	fivePercent = trial{5, 0.03}
	twoPercent  = trial{2, 0.01}
)

func (t trial) String() string {
	if t.extra == 0 {
		return "identical"
	}
	return fmt.Sprintf("%d%% slower, minimum effect %g%%", t.extra, 100*t.minEffect)
}

// suiteText is the suite file of a side that does extra percent more work.
func suiteText(extra int) string {
	text, _ := embedded.ReadFile("suite/kfarm.yaml") // It is embedded.
	return strings.ReplaceAll(string(text), "EXTRA: 0", fmt.Sprint("EXTRA: ", extra))
}

// scene is the folder in which a benchmark works, with the suite's files in "repository".
func scene(ctx context.Context, busy bool, work func(dir string) error) error {
	dir, err := os.MkdirTemp("", "livegate")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	files, _ := fs.Sub(embedded, "suite") // The name is valid.
	if err := os.CopyFS(dir+"/repository", files); err != nil {
		return err
	}
	// As root, Postgres and jobs run as other users.
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	if busy {
		loop := exec.CommandContext(ctx, "sh", "-c", "while :; do :; done")
		if err := loop.Start(); err != nil {
			return err
		}
		defer loop.Process.Kill() //nolint:errcheck // It cannot have ended by itself.
	}
	return work(dir)
}

func main() {
	root := &cobra.Command{Use: "livegate", Short: "Measure the gate on real kernels", SilenceUsage: true}
	root.AddCommand(compareCommand(), roundsCommand(), &cobra.Command{Use: "runner", Hidden: true, Run: func(*cobra.Command, []string) {
		runner.Main([]backend.Backend{cpu.Backend, cuda.Backend})
	}})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}
