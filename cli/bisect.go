package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/checkout"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
)

type bisectFlags struct {
	runFlags
	rounds          roundFlags
	good, bad, glob string
}

func (b *bisectFlags) addFlags(flags *pflag.FlagSet) {
	b.addFlagsExcept(flags, "case", "commit", "branch", "files", "per", "skip-unavailable", "detach")
	b.rounds.addFlags(flags)
	flags.StringVar(&b.good, "good", "", "commit without the change: an earlier one, or one on another branch")
	flags.StringVar(&b.bad, "bad", "HEAD", "commit from after it")
	flags.StringVar(&b.glob, "case", "", "name of the result that changed, or a glob")
	flags.BoolVar(&b.detach, "detach", false, "print the bisection's number instead of following it")
}

func bisectCommand(g *globals) *cobra.Command {
	var flags bisectFlags
	cmd := &cobra.Command{
		Use:   "bisect [SUITE|FILE] --good A --bad B --case NAME",
		Short: "Find the commit that made a benchmark slow, fast or wrong",
		Long: `Find the commit that made a benchmark slow, fast or wrong.

The search runs on one machine of the farm, and goes on without this command.
Without a suite it takes kfarm.yaml, or else the built-in suite that has the case.`,
		Example: `  kfarm bisect --good v1.2 --bad main --case attention/BM_Attention/128
  kfarm bisect training --good 3f2a9c1 --case gpt-10m/forward --variant tuned --select name=mac-07 --detach
  kfarm bisect watch 3`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSuite,
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := flags.makeBisection(cmd.Context(), strings.Join(args, ""))
			if err != nil {
				return badinput.Mark(err)
			}
			return flags.launcher(g).Bisect(cmd.Context(), request)
		},
	}
	flags.addFlags(cmd.Flags())
	g.addStrictFlag(cmd.Flags())
	cmd.AddCommand(bisectionCommands(g)...)
	return cmd
}

// makeBisection checks all that it can before any farm is started. The suite's name may be empty.
func (b *bisectFlags) makeBisection(ctx context.Context, suiteFile string) (request api.BisectionRequest, err error) {
	if b.good == "" || b.glob == "" {
		return request, errors.New("bisect needs --good, a commit from before the change, and --case, the result that changed")
	}
	if err := b.code.LoadForCase(ctx, suiteFile, b.glob); err != nil {
		return request, err
	}
	if request.Run, err = b.makeRequest(ctx); err != nil {
		return request, err
	}
	if err := cmp.Or(b.rounds.check(), b.rounds.apply(&request.Run)); err != nil {
		return request, err
	}
	request.Case = b.glob
	request.Commits, err = checkout.Line(ctx, b.good, b.bad)
	return request, err
}
