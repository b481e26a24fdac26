package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/worker"
	"github.com/kernelfarm/kernelfarm/worker/service"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// addServiceCommands gives "kfarm worker" what it needs to run unattended.
func addServiceCommands(cmd *cobra.Command, g *globals) {
	stayAwake := cmd.Flags().Bool("stay-awake", false, "keep a Mac from sleeping between jobs too")
	cmd.PreRun = func(*cobra.Command, []string) {
		if !*stayAwake {
			return
		}
		// The system lets go when the process ends.
		if _, err := host.KeepAwake(); err != nil {
			console.Progressf("the machine may fall asleep: %v", err)
		}
	}
	cmd.AddCommand(installCommand(g), upgradeCommand(g), statusCommand(g), uninstallCommand(g), enrolCommand(g))
}

// withService makes action the command's, and adds the flags that find the service.
func withService(cmd *cobra.Command, action func(context.Context, *service.Service) error) *cobra.Command {
	manager, account := "systemd", service.Account{UID: os.Geteuid(), Home: os.Getenv("HOME")}
	if runtime.GOOS == "darwin" {
		manager = "launchd"
	}
	cmd.Flags().StringVar(&manager, "service-manager", manager, "systemd or launchd")
	cmd.Flags().StringVar(&account.Root, "service-root", "", "directory that stands for / when root installs")
	cmd.Flags().Lookup("service-root").Hidden = true
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := service.New(manager, account)
		if err != nil {
			return badinput.Mark(err)
		}
		s.Progress = console.Progressf
		return action(cmd.Context(), s)
	}
	return cmd
}

func installCommand(g *globals) *cobra.Command {
	var settings workerSettings
	var printOnly bool
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Enrol this machine, and keep its worker running as a service",
		Long: `Enrol this machine, and keep its worker running under systemd or launchd.

Root installs the system's service, which runs as a user of its own; anyone else, their own. The service gets a copy of this
program, the settings of this command, and this shell's PATH and SDK variables, but no token. Installing again replaces them all.`,
		Example: "  KFARM_TOKEN=kfarm_... kfarm worker install --server https://farm.example:7480 --label rack=2\n" +
			"  kfarm worker install --print --service-manager launchd --server https://farm.example:7480",
	}
	settings.addFlags(cmd.Flags())
	cmd.Flags().BoolVar(&printOnly, "print", false, "only print the unit or property list")
	return withService(cmd, func(ctx context.Context, s *service.Service) error {
		config, err := settings.config(g)
		if err != nil {
			return err
		}
		allowed, err := settings.worker.sandbox.allowedVariables()
		if err != nil {
			return err
		}
		env, withheld := service.Environment(os.Environ(), allowed...)
		if len(withheld) > 0 {
			console.Progressf("not given to the service, whose settings every user can read: %s", strings.Join(withheld, ", "))
		}
		command := service.Command{Env: env}
		if command.Args, err = settings.serviceArgs(g, config); err != nil {
			return err
		}
		text, err := s.Render(command)
		switch {
		case err != nil:
			return badinput.Mark(err)
		case printOnly:
			return g.Print(map[string]string{"file": s.File(), "content": text}, text)
		}
		// A mistyped address should not stop a worker that is running.
		if err := g.reachNamedFarm(ctx, &config); err != nil {
			return err
		}
		self, err := supervise.Self()
		if err != nil {
			return err
		}
		prepare := func() error { return cmp.Or(g.enrol(ctx, config), worker.ForgetContact(config)) }
		if err := s.Install(ctx, self, command, prepare); err != nil {
			return err
		}
		// A minute leaves time to answer a question that macOS may put on the screen.
		if err := worker.AwaitHeartbeat(ctx, config, time.Minute, console.Progressf); err != nil {
			status, _ := s.Status(ctx) // It names the log even if the manager does not answer.
			return fmt.Errorf("%w\nfor its log, run: %s", err, status.Logs)
		}
		return g.printStatus(ctx, s)
	})
}

func enrolCommand(g *globals) *cobra.Command {
	var settings workerSettings
	cmd := &cobra.Command{
		Use: "enroll", Aliases: []string{"enrol"}, Short: "Only enrol this machine, for a worker that something else starts",
		Example: "  KFARM_TOKEN=kfarm_... kfarm worker enroll --server https://farm.example:7480", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := settings.config(g)
			if err != nil {
				return err
			}
			if err := g.reachNamedFarm(cmd.Context(), &config); err != nil {
				return err
			}
			if err := g.enrol(cmd.Context(), config); err != nil && !errors.Is(err, worker.ErrRunning) {
				return err
			}
			return g.Print(map[string]string{"name": config.Name}, config.Name+" is enrolled\n")
		},
	}
	settings.addFlags(cmd.Flags())
	return cmd
}

// reachNamedFarm completes config with a farm that answers.
func (g *globals) reachNamedFarm(ctx context.Context, config *worker.Config) error {
	if g.server == "" {
		return badinput.Errorf("name the farm with --server or KFARM_SERVER")
	}
	f, err := g.connect(ctx)
	if err != nil {
		return err
	}
	config.Farm = f.Client
	return worker.Reach(ctx, f.Client)
}

func (g *globals) enrol(ctx context.Context, config worker.Config) error {
	if err := localfarm.Dir(g.dataDir).Create(); err != nil {
		return err
	}
	return worker.Enrol(ctx, config)
}

func upgradeCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{Use: "upgrade", Short: "Restart the service with this program, keeping its settings", Example: "  ./kfarm-new worker upgrade"}
	return withService(cmd, func(ctx context.Context, s *service.Service) error {
		self, err := supervise.Self()
		if err == nil {
			err = s.Upgrade(ctx, self)
		}
		switch {
		case errors.Is(err, service.ErrNotInstalled):
			return badinput.Mark(err)
		case err != nil:
			return err
		}
		return g.printStatus(ctx, s)
	})
}

func statusCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Say whether the service is running; exit with 4 if not", Example: "  kfarm worker status --json"}
	return withService(cmd, g.printStatus)
}

func (g *globals) printStatus(ctx context.Context, s *service.Service) error {
	status, err := s.Status(ctx)
	if err != nil {
		return err
	}
	if err := g.Print(status, status.String()); err != nil || status.Running {
		return err
	}
	return console.Verdict(job.VerdictIncomplete)
}

func uninstallCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{Use: "uninstall", Short: "Stop and remove the service, keeping the machine's identity", Example: "  kfarm worker uninstall"}
	return withService(cmd, func(ctx context.Context, s *service.Service) error {
		switch err := s.Uninstall(ctx); {
		case errors.Is(err, service.ErrNotInstalled):
			return g.Print(map[string]bool{"removed": false}, err.Error()+"\n")
		case err != nil:
			return err
		}
		return g.Print(map[string]bool{"removed": true},
			`removed; the farm still expects this machine, and runs that select it are incomplete until "kfarm machines drain" or "kfarm machines retire"`+"\n")
	})
}
