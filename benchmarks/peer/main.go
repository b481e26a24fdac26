// Command peer times a suite's jobs beside the device's ceilings and, on CUDA, beside PyTorch
// in graphs. They take turns, so whatever else the machine does falls on all alike.
//
//	go run ./benchmarks/peer training serving --case '*/forward'
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/registry"
	"github.com/kernelfarm/kernelfarm/suite"
)

type settings struct {
	filter  suite.Filter
	backend string
	config  protocol.Config
	python  string
	rounds  int
	turn    time.Duration
	json    bool

	everyPeer, deviceTime, cold bool
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var s settings
	command := &cobra.Command{
		Use:          "peer SUITE...",
		Short:        "Time suites beside the device's ceilings and, on CUDA, beside PyTorch",
		Args:         cobra.MinimumNArgs(1),
		SilenceUsage: true,
		RunE: func(command *cobra.Command, names []string) error {
			return run(command.Context(), s, names, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.StringSliceVar(&s.filter.Cases, "case", nil, "only results whose name matches a glob")
	flags.StringSliceVar(&s.filter.Variants, "variant", []string{backend.Tuned}, "the variants to time")
	flags.StringSliceVar(&s.filter.DTypes, "dtype", nil, "only these dtypes")
	flags.StringVar(&s.backend, "backend", backend.CPU, "the back end")
	flags.IntVar(&s.config.Threads, "threads", runtime.GOMAXPROCS(0), "CPU threads")
	flags.StringToStringVar(&s.config.Options, "option", nil, "a back end's setting, as key=value")
	flags.StringVar(&s.python, "python", cmp.Or(os.Getenv("KFARM_PYTHON"), "python3"), "for CUDA, a Python that has PyTorch")
	flags.IntVar(&s.rounds, "rounds", 9, "turns that each side gets for a job")
	flags.DurationVar(&s.turn, "turn", 50*time.Millisecond, "the least time that a turn is timed for")
	flags.BoolVar(&s.everyPeer, "every-peer", false, "a row for each of PyTorch's kernels, not only its fastest")
	flags.BoolVar(&s.deviceTime, "device-time", false, "use the device's clock even where a suite asks for wall time")
	flags.BoolVar(&s.cold, "cold", false, "flush the device's cache before each iteration")
	flags.BoolVar(&s.json, "json", false, "print JSON instead of a table")
	return command
}

func run(ctx context.Context, s settings, suiteNames []string, out, progress io.Writer) (err error) {
	if s.rounds < 1 || s.turn <= 0 || s.config.Threads < 1 {
		return errors.New("--rounds, --turn and --threads must be above 0")
	}
	if s.config.CacheDir, err = os.MkdirTemp("", "kfarm-peer"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.config.CacheDir)) }()
	device, err := openDevice(s.backend, s.config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, device.Close()) }()
	specs, err := timedJobs(suiteNames, s.filter, s.backend, device.Info().Chip)
	if err != nil {
		return err
	}
	c := &comparator{settings: s, device: device}
	r := report{Chip: device.Info().Chip, Threads: s.config.Threads, Peer: "no peer", Rounds: s.rounds}
	if s.backend == backend.CUDA {
		if c.peer, err = startPython(ctx, s, progress); err != nil {
			return err
		}
		defer c.peer.stop()
		r.Peer = c.peer.version
	}
	defer func() { err = errors.Join(err, c.close()) }()
	if err := c.buildCeilings(); err != nil {
		return err
	}

	for _, spec := range specs {
		if spec.Cold = spec.Cold || s.cold; s.deviceTime {
			spec.Timer = job.TimerDevice
		}
		rows, err := c.compare(ctx, spec)
		if err != nil {
			return fmt.Errorf("%s: %w", spec.ID, err)
		}
		for _, row := range rows {
			_, _ = io.WriteString(progress, row.line())
		}
		r.Rows = append(r.Rows, rows...)
	}
	r.Means = meansByOperation(r.Rows)
	if s.json {
		return json.NewEncoder(out).Encode(r)
	}
	_, err = io.WriteString(out, r.table())
	return err
}

// timedJobs filters the suites as one, so that a filter need only match in some of them. Jobs have the sizes tuned for the chip.
func timedJobs(suiteNames []string, filter suite.Filter, backendName, chip string) ([]job.Spec, error) {
	var all suite.Suite
	for _, name := range suiteNames {
		parsed, err := suite.Load(name)
		if err != nil {
			return nil, err
		}
		all.Name, all.Jobs = cmp.Or(all.Name, parsed.Name), append(all.Jobs, parsed.Jobs...)
	}
	filter.Backends = []string{backendName}
	selection, err := all.Select(filter)
	if err != nil {
		return nil, err
	}
	machine := suite.Machine{Backends: filter.Backends, Devices: []protocol.Device{{Backend: backendName, Info: protocol.Info{Chip: chip}}}}
	specs := slices.DeleteFunc(selection.JobsOn(machine, suite.Settings{Seed: suite.NewSeed()}),
		func(spec job.Spec) bool { return spec.Timer == job.TimerNone })
	if len(specs) == 0 {
		return nil, errors.New("none of the selected jobs is timed")
	}
	return specs, nil
}

func openDevice(name string, config protocol.Config) (backend.Device, error) {
	for _, b := range registry.Backends() {
		if b.Name == name {
			return b.Open(config)
		}
	}
	return nil, fmt.Errorf("this build has no %s back end", name)
}
