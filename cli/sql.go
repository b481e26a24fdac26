package cli

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api/client"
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
	cmd.Flags().BoolVar(&printURL, "url", false, "print a URL for psql or any other Postgres client: the farm's port with your token, or for an admin the database's own read-only login")
	return cmd
}

func (g *globals) printDatabaseURL(ctx context.Context, f *farm.Conn) error {
	login, err := f.DatabaseURL(ctx)
	refusal, _ := errors.AsType[*client.Error](err)
	switch {
	case err == nil:
		console.Progressf(`this is the database's own login, for those who can reach Postgres; with a read token, --url gives one for any machine`)
	case refusal != nil && refusal.Status == http.StatusForbidden:
		// Not every other role can read.
		if _, err := f.Query(ctx, "SELECT 1"); err != nil {
			return err
		}
		caFile := g.caFile
		if caFile != "" {
			if caFile, err = filepath.Abs(caFile); err != nil {
				return err
			}
		}
		login.URL = f.SQLURL(caFile)
	default:
		return err
	}
	if f.OnDemand() {
		console.Progressf(`this farm runs only while a command uses it: keep "kfarm serve" running to use this URL`)
	}
	return g.Print(login, login.URL+"\n")
}
