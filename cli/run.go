package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
)

// baselineFlags are those of a run that may be held against stored history.
type baselineFlags struct {
	runFlags
	branch         string
	effects        effectFlags
	acceptLoosened bool
}

func (b *baselineFlags) addFlags(flags *pflag.FlagSet) {
	b.runFlags.addFlags(flags)
	flags.StringVar(&b.branch, "baseline", "", "fail if slower than where this commit left that `branch`; its stored results spare measuring it where they can")
	addAcceptLoosenedFlag(flags, &b.acceptLoosened)
	b.effects.addFlags(flags)
	flags.BoolVar(&b.request.Profile, "profile", false, "profile each right answer in an untimed pass, or with --baseline what got slower")
}

func (b *baselineFlags) run(ctx context.Context, g *globals, suiteFile string) error {
	if err := b.code.Load(ctx, suiteFile); err != nil {
		return err
	}
	if b.branch != "" {
		if err := b.code.UseOwnKernels(ctx); err != nil {
			return badinput.Errorf("--baseline: %w", err)
		}
	}
	request, err := b.makeRequest(ctx)
	if err != nil {
		return err
	}
	if request.MinEffects, err = b.effects.parse(); err != nil {
		return err
	}
	if b.branch == "" {
		return b.launcher(g).Run(ctx, request)
	}
	request.Compare = &api.Compare{AcceptLoosened: b.acceptLoosened}
	return b.launcher(g).AgainstBaseline(ctx, request, b.branch)
}

func runCommand(g *globals) *cobra.Command {
	var flags baselineFlags
	cmd := &cobra.Command{
		Use:   "run SUITE|FILE",
		Short: "Run a suite on the farm, store the results and wait for the verdict",
		Example: `  kfarm run smoke
  kfarm run training --select os=darwin --per chip --variant tuned
  kfarm run mine.yaml --baseline main
  kfarm run mine.yaml --detach`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSuite,
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.run(cmd.Context(), g, args[0])
		},
	}
	flags.addFlags(cmd.Flags())
	g.addStrictFlag(cmd.Flags())
	return cmd
}
