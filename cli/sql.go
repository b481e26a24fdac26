package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/report"
)

func sqlCommand(g *globals) *cobra.Command {
	var asCSV, printURL bool
	cmd := &cobra.Command{
		Use:   `sql "QUERY"`,
		Short: "Query the results with read-only SQL",
		Example: `  kfarm sql "select * from tflops_history"
  kfarm sql --csv "select name, max(tflops) from tflops_history group by name"
  psql "$(kfarm sql --url)"`,
		Args: cobra.MaximumNArgs(1),
		PreRunE: func(_ *cobra.Command, args []string) error {
			switch {
			case printURL == (len(args) == 1):
				return badinput.Mark(errors.New("give either a query, in quotes, or --url"))
			case asCSV && g.JSON:
				return badinput.Mark(errors.New("choose either --csv or --json"))
			}
			return nil
		},
		RunE: g.withFarm(func(ctx context.Context, f *farm.Conn, args []string) error {
			if printURL {
				return g.printDatabaseURL(ctx, f)
			}
			result, err := f.Query(ctx, args[0])
			switch {
			case err != nil:
				return err
			case asCSV:
				return report.QueryCSV(os.Stdout, result)
			case g.JSON:
				return g.Print(report.QueryObjects(result), "")
			default:
				return g.Print(nil, report.QueryTable(result))
			}
		}),
	}
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	cmd.Flags().BoolVar(&printURL, "url", false, "print the read-only login's URL, for psql or any other client")
	return cmd
}

func (g *globals) printDatabaseURL(ctx context.Context, f *farm.Conn) error {
	login, err := f.DatabaseURL(ctx)
	if err != nil {
		return err
	}
	if f.OnDemand() {
		console.Progressf(`the embedded Postgres runs only while a command uses it: keep "kfarm serve" running to use this URL`)
	}
	return g.Print(login, login.URL+"\n")
}
