package cli

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/worker"
)

// workerFlags describe this machine's worker, whether it runs alone or inside a farm's process.
type workerFlags struct {
	machineFlags
	name   string
	labels map[string]string
	settle worker.SettleLimits
}

func (w *workerFlags) addFlags(flags *pflag.FlagSet) {
	w.machineFlags.addFlags(flags)
	flags.StringVar(&w.name, "name", "", "the machine's name (default: its host name)")
	flags.StringToStringVar(&w.labels, "label", nil, "label to select the machine by, as k=v (repeatable)")
	flags.DurationVar(&w.settle.Hot, "settle-hot", time.Minute, "how long a timed job waits for a hot machine to cool")
	flags.DurationVar(&w.settle.Busy, "settle-busy", 3*time.Second, "how long a timed job waits for other programs to go quiet")
}

// config is complete but for the farm.
func (w *workerFlags) config(g *globals, log *slog.Logger) (worker.Config, error) {
	const longestSettle = 15 * time.Minute
	config := worker.Config{DataDir: g.dataDir, Name: cmp.Or(w.name, host.Name()), Labels: w.labels, Settle: w.settle, Log: log}
	if err := cmp.Or(labels.CheckName(config.Name), labels.Check(w.labels)); err != nil {
		return config, badinput.Mark(err)
	}
	for _, key := range []string{labels.Name, labels.Backend} {
		if _, given := w.labels[key]; given {
			return config, badinput.Errorf("the label %s is set by the farm, and cannot be given", key)
		}
	}
	if min(w.settle.Hot, w.settle.Busy) < 0 || max(w.settle.Hot, w.settle.Busy) > longestSettle {
		return config, badinput.Errorf("--settle-hot and --settle-busy must be from 0 to %s", longestSettle)
	}
	var err error
	if config.Supervisor, err = w.supervisor(g); err != nil {
		return config, err
	}
	config.Supervisor.Machine = config.Name
	return config, nil
}

func workerCommand(g *globals) *cobra.Command {
	var flags workerFlags
	var logging logFlags
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run this machine's agent",
		Long: `Run this machine's agent, which takes the farm's jobs one at a time.

The first start trades an enrolment token for the machine's own; later starts need no token.
SIGTERM or Ctrl-C finishes the current job first.`,
		Example: "  KFARM_TOKEN=kfarm_... kfarm worker --server https://farm.example:7480 --name mac-07 --label rack=2",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log, err := logging.logger()
			if err != nil {
				return err
			}
			config, err := flags.config(g, log)
			if err != nil {
				return err
			}
			if err := localfarm.Dir(g.dataDir).Create(); err != nil {
				return err
			}
			f, err := g.connect(cmd.Context(), "--local-worker=false")
			if err != nil {
				return err
			}
			defer f.Close()
			config.Farm = f.Client
			return worker.Run(cmd.Context(), config)
		},
	}
	flags.addFlags(cmd.Flags())
	logging.addFlags(cmd.Flags())
	addServiceCommands(cmd, g)
	return cmd
}
