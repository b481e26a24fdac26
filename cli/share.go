package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/report"
)

func shareCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "share", Aliases: []string{"shares"}, Short: "Make, list and revoke links that show one run or chart",
		Example: "  kfarm share run 12", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var id int64
	cmd.AddCommand(
		shareRunCommand(g),
		shareChartCommand(g),
		&cobra.Command{
			Use: "list", Short: "List your token's working links, or for an admin all", Example: "  kfarm share list", Args: cobra.NoArgs,
			RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
				shares, err := f.Shares(ctx)
				if err != nil {
					return err
				}
				return g.Print(shares, shareTable(shares...))
			}),
		},
		&cobra.Command{
			Use: "revoke ID", Short: "End a link for good", Example: "  kfarm share revoke 3",
			Args: numberArgument(&id, `a link's ID, as in "kfarm share list"`),
			RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
				share, err := f.RevokeShare(ctx, id)
				if err != nil {
					return err
				}
				return g.Print(share, fmt.Sprintf("link %d is revoked\n", share.ID))
			}),
		},
	)
	return cmd
}

func shareRunCommand(g *globals) *cobra.Command {
	var request api.ShareRequest
	return sharing(g, &request, &cobra.Command{
		Use: "run RUN", Short: "Print a link that shows a run, with its logs and artifacts", Example: "  kfarm share run 12 --expires 48h",
		Args: numberArgument(&request.RunID, `a run's number, as in "kfarm runs list"`),
	})
}

func shareChartCommand(g *globals) *cobra.Command {
	var chart api.SharedChart
	var allBranches bool
	cmd := sharing(g, &api.ShareRequest{Chart: &chart}, &cobra.Command{
		Use: "chart CASE", Short: "Print a link that shows a case's history", Example: "  kfarm share chart gpt-10m/forward --variant tuned --machine mac-07",
		Args: cobra.ExactArgs(1),
		PreRun: func(_ *cobra.Command, args []string) {
			chart.Name = args[0]
			if allBranches {
				chart.Branches = []string{api.AllBranches}
			}
		},
	})
	flags := cmd.Flags()
	flags.StringVar(&chart.Project, "project", "", "the case's project, if several have it")
	flags.StringVar(&chart.Suite, "suite", "", "the case's suite, if several have it")
	flags.StringVar(&chart.Variant, "variant", "", "only this variant")
	flags.StringVar(&chart.DType, "dtype", "", "only this data type")
	flags.StringVar(&chart.Backend, "backend", "", "only this back end")
	flags.StringArrayVar(&chart.Machines, "machine", nil, "only this machine (repeatable)")
	flags.StringArrayVar(&chart.Branches, "branch", nil, "show this branch beside the main line (repeatable)")
	flags.BoolVar(&allBranches, "all-branches", false, "show every branch, those to come too")
	return cmd
}

// sharing completes a command that makes the link which request describes.
func sharing(g *globals, request *api.ShareRequest, cmd *cobra.Command) *cobra.Command {
	lifetime := cmd.Flags().Duration("expires", api.DefaultShareLifetime, "how long it lasts, unless your token ends sooner")
	cmd.Flags().StringVar(&request.Name, "for", "", "whom or what the link is for, as the list shows it")
	share := g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
		if f.OnDemand() {
			return badinput.Errorf(`this farm runs only while a command uses it, so nobody could open a link: keep "kfarm serve" running`)
		}
		share, err := f.Share(ctx, *request)
		if err != nil {
			return err
		}
		link := f.PageURL(share.Link())
		console.Progressf(`link %[1]d works until %[2]s; "kfarm share revoke %[1]d" ends it sooner`, share.ID, report.LocalTime(&share.ExpiresAt))
		return g.Print(struct {
			api.Share
			URL string `json:"url"`
		}{share, link}, link+"\n")
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if request.Seconds = int64(*lifetime / time.Second); request.Seconds < 1 {
			return badinput.Errorf("--expires must be at least 1s: every link expires")
		}
		return share(cmd, args)
	}
	return cmd
}

func shareTable(shares ...api.Share) string {
	table := report.Table{Header: []string{"ID", "FOR", "BY TOKEN", "CREATED", "EXPIRES", "PAGE"}}
	for _, s := range shares {
		table.Add(fmt.Sprint(s.ID), s.Name, fmt.Sprint(s.TokenID, " ", s.TokenName), report.LocalTime(&s.CreatedAt), report.LocalTime(&s.ExpiresAt), s.Page)
	}
	return table.String()
}
