// Command gate measures how often the gate fails identical code and how often
// it catches a slowdown, beside other gates, in a seeded simulation over the
// noise of real benchmark histories.
//
//	go run ./benchmarks/gate cuda-jl.csv metal-jl.csv
package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

type settings struct {
	seed uint64
	runs int
	only string
}

func main() {
	if err := newCommand().Execute(); err != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var s settings
	command := &cobra.Command{
		Use:          "gate HISTORY.csv...",
		Short:        "Simulate the gate and its peers over the noise of real histories",
		Args:         cobra.MinimumNArgs(1),
		SilenceUsage: true,
		RunE: func(command *cobra.Command, paths []string) error {
			return run(s, paths, command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.Uint64Var(&s.seed, "seed", 2, "the seed; the rule was tuned on 1")
	flags.IntVar(&s.runs, "runs", 2000, "simulated runs for each figure")
	flags.StringVar(&s.only, "only", "", "only experiments whose name starts with this, such as paired or history/recorded")
	return command
}

func run(s settings, paths []string, out io.Writer) error {
	if s.runs < 1 {
		return fmt.Errorf("--runs is %d, and must be at least 1", s.runs)
	}
	chosen := slices.DeleteFunc(slices.Clone(experiments), func(e experiment) bool { return !strings.HasPrefix(e.name, s.only) })
	if len(chosen) == 0 {
		return fmt.Errorf("--only: no experiment's name starts with %q", s.only)
	}
	for _, path := range paths {
		all, err := readSeries(path)
		if err != nil {
			return err
		}
		describeSeries(out, filepath.Base(path), all)
		for _, e := range chosen {
			if err := printScores(out, e, e.simulate(all, s.seed, s.runs)); err != nil {
				return err
			}
		}
		fmt.Fprintln(out)
	}
	return nil
}
