// Package cli is the kfarm command line: its commands, their flags and settings, and the exit code. A command checks its
// flags and hands over to the packages beneath this one, or to those of the worker and the orchestrator.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	temporalworker "go.temporal.io/sdk/worker"

	"github.com/kernelfarm/kernelfarm/cli/console"
	_ "github.com/kernelfarm/kernelfarm/cli/runnermode" // It takes over "kfarm runner".
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/internal/version"
	"github.com/kernelfarm/kernelfarm/job"
)

// Main runs one command and returns its exit code.
func Main(args []string) int {
	// Temporal would otherwise hash this whole program, which delays the start of a farm or a worker.
	temporalworker.SetBinaryChecksum(version.String()) //nolint:staticcheck // Its successor turns on versioning.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks for a tidy end; a second one ends the process at once. Two that come together are one:
	// "timeout" signals both its child and the child's group.
	const together = 500 * time.Millisecond
	context.AfterFunc(ctx, func() { time.AfterFunc(together, stop) })

	var g globals
	root := newRoot(&g)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if verdict, ok := errors.AsType[console.Verdict](err); ok {
		return job.Verdict(verdict).ExitCode()
	}
	if err == nil {
		return 0
	}
	console.Progressf("kfarm: %v", err)
	if !g.started || badinput.Is(err) {
		return exitBadInput
	}
	return job.VerdictIncomplete.ExitCode()
}

func newRoot(g *globals) *cobra.Command {
	root := &cobra.Command{
		Use:   "kfarm",
		Short: "Check and time compute kernels on a farm of machines",
		Long: `kfarm tells you whether a commit made your kernels wrong or slow, and on which machine.

Every flag can also be set by a variable (--data-dir is KFARM_DATA_DIR) or in the config file.

Exit codes: 0 pass, 1 regressed, 2 bad usage or input, 3 incorrect, 4 incomplete, 5 inconclusive (only with --strict).`,
		Example:       "  kfarm run smoke\n  kfarm sql \"select * from tflops_history\"",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := applySettings(cmd, g); err != nil {
				return err
			}
			g.started = true
			return nil
		},
	}
	g.addFlags(root.PersistentFlags())
	for _, command := range commands {
		root.AddCommand(command(g))
	}
	root.AddCommand(serveCommands(g)...)
	root.AddCommand(backupCommands(g)...)
	showUsageOnBadArguments(root)
	return root
}

// showUsageOnBadArguments makes cmd and those below it say what they take. Cobra's own errors only count the arguments.
func showUsageOnBadArguments(cmd *cobra.Command) {
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return fmt.Errorf("%w\n\nUsage:\n  %s\n\nExamples:\n%s", err, cmd.UseLine(), cmd.Example)
			}
			return nil
		}
	}
	for _, sub := range cmd.Commands() {
		showUsageOnBadArguments(sub)
	}
}

var commands = []func(*globals) *cobra.Command{
	runCommand,
	benchCommand,
	compareCommand,
	diffCommand,
	bisectCommand,
	backfillCommand,
	tuneCommand,
	scheduleCommand,
	importCommand,
	sqlCommand,
	changesCommand,
	runsCommand,
	seriesCommand,
	machinesCommand,
	workerCommand,
	shareCommand,
	tokenCommand,
	secretCommand,
	suitesCommand,
	initCommand,
	validateCommand,
	doctorCommand,
	versionCommand,
}

const exitBadInput = 2
