package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/cli/importer"
)

func importCommand(g *globals) *cobra.Command {
	var options readingFlags
	var filing filingFlags
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Store the output of another benchmark or test harness",
		Long:  "Store the output of another benchmark or test harness. Repeating an import adds nothing. The file - is standard input.",
		Example: `  kfarm import results.json --machine mac-07 --commit 1a2b3c --date 2024-01-31
  ./bench | kfarm import - --dry-run --pattern '^(?P<name>\S+) +(?P<ms>[\d.]+) ms'`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			read, err := options.read(paths)
			if err != nil {
				return err
			}
			if dryRun {
				return importer.Print(g.Output, read, nil)
			}
			requests, err := filing.requests(cmd.Context(), read)
			if err != nil {
				return err
			}
			return g.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
				stored, err := importer.Store(ctx, f, requests)
				if err != nil {
					return err
				}
				return importer.Print(g.Output, read, &stored)
			})(cmd, paths)
		},
	}
	filing.addFlags(cmd.Flags())
	options.addFlags(cmd.Flags())
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only print what the files hold; needs no services")
	return cmd
}
