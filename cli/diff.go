package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/report"
)

func diffCommand(g *globals) *cobra.Command {
	var request api.DiffRequest
	var effects effectFlags
	var at string
	var all bool
	cmd := &cobra.Command{
		Use:   "diff BASE HEAD",
		Short: "Put the stored results of two commits, branches or machines side by side, worst first",
		Long: `Put the stored results of two commits, branches or machines side by side, worst first. Nothing is measured.

Where a name could mean two things, write commit:NAME, branch:NAME or machine:NAME. One run is run:NUMBER.
The sides were not measured in turns, so this is a hint and exits with 0. "kfarm compare" gives a verdict.`,
		Example: `  kfarm diff v1.2 main --project kernels
  kfarm diff HEAD~3 HEAD --machine gpu-01
  kfarm diff mac-01 mac-02 --suite training`,
		Args: cobra.ExactArgs(2),
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			if strings.TrimSpace(args[0]) == "" || strings.TrimSpace(args[1]) == "" {
				return badinput.Errorf("a side is empty: name a commit, a branch or a machine")
			}
			request.MinEffects, err = effects.parse()
			return err
		},
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, args []string) error {
			request.Base, request.Head = refOf(ctx, args[0]), refOf(ctx, args[1])
			if at != "" {
				request.At = new(refOf(ctx, at))
			}
			answer, err := f.Diff(ctx, request)
			if err != nil {
				return err
			}
			return g.Print(answer, report.Diff(answer, all))
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Project, "project", "", "the project (default: the only one that has measured these commits)")
	flags.StringVar(&request.Suite, "suite", "", "only this suite")
	flags.StringSliceVar(&request.Machines, "machine", nil, "only these machines")
	flags.StringArrayVar(&request.Filter.Cases, "case", nil, "only results whose name matches this glob, in which * crosses / (repeatable)")
	flags.StringSliceVar(&request.Filter.Variants, "variant", nil, "only these variants")
	flags.StringSliceVar(&request.Filter.Backends, "backend", nil, "only these back ends")
	flags.StringSliceVar(&request.Filter.DTypes, "dtype", nil, "only these data types")
	flags.StringVar(&at, "at", "", "commit or branch to compare two machines at (default: the last that both measured)")
	flags.BoolVar(&all, "all", false, "in a long table, also list what is the same or unmatched")
	effects.addFlags(flags)
	return cmd
}

// refOf adds what git makes of a name, such as HEAD~3 or a tag, which the farm cannot know.
func refOf(ctx context.Context, name string) api.Ref {
	return api.Ref{Name: name, GitCommit: gitinfo.Resolve(ctx, strings.TrimPrefix(name, "commit:"))}
}
