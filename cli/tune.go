package cli

import (
	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/internal/badinput"
)

type tuneFlags struct {
	budget int
	seed   uint64
	replay string
	priors []string
}

func tuneCommand(g *globals) *cobra.Command {
	var t tuneFlags
	cmd := &cobra.Command{
		Use:     "tune --replay SPACE.csv",
		Short:   "Search for a kernel's fastest configuration",
		Example: "  kfarm tune --replay gemm-a100.csv --budget 50 --seed 1 --prior tried-on-h100.csv",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if t.budget < 1 {
				return badinput.Errorf("--budget must be at least 1, not %d", t.budget)
			}
			return t.runReplay(g)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&t.budget, "budget", 50, "most configurations to try")
	flags.Uint64Var(&t.seed, "seed", 0, "seed of the search")
	flags.StringVar(&t.replay, "replay", "", "search a recorded space: a table with a column for each parameter, and time_ms")
	flags.StringArrayVar(&t.priors, "prior", nil, "with --replay, a table of the rows tried on another chip (repeatable)")
	return cmd
}
