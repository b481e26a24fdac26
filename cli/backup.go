//go:build !slim

package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/orchestrator/backup"
	"github.com/kernelfarm/kernelfarm/report"
)

func backupCommands(g *globals) []*cobra.Command {
	save := backupFileCommand(g, "saved", backup.Farm.Save, &cobra.Command{
		Use:   "backup FILE",
		Short: "Save a farm's database to a file",
		Long: `Save a farm's database and uploaded files to a new file, as they are at one instant. The farm may be running or stopped.

The file holds the farm's secrets, and only its owner can read it.`,
		Example: "  kfarm backup farm.zip\n  kfarm backup farm.zip --database-url postgres://db/farm",
	})
	restore := backupFileCommand(g, "restored", backup.Farm.Restore, &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a farm from a backup",
		Long: `Make a farm from a backup, in a new data directory or an empty database. It never overwrites a farm.

If the farm has a Temporal of its own, start it with a new --temporal-namespace.`,
		Example: "  kfarm restore farm.zip --data-dir /var/lib/kfarm-restored",
	})
	return []*cobra.Command{save, restore}
}

func backupFileCommand(g *globals, done string, action func(backup.Farm, context.Context, string) (backup.Manifest, error), cmd *cobra.Command) *cobra.Command {
	var target backup.Farm
	addPostgresFlags(cmd.Flags(), &target.DatabaseURL, &target.Postgres)
	var location string
	addStoreFlag(cmd.Flags(), &location)
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if g.server != "" && target.DatabaseURL == "" {
			return badinput.Errorf(`%s works on the database itself, not through --server or KFARM_SERVER: give --database-url, or --server "" on the orchestrator's host`, cmd.Name())
		}
		target.Dir = localfarm.Dir(g.dataDir)
		var err error
		if target.Objects, err = storeAt(location, target.DatabaseURL, target.Dir); err != nil {
			return err
		}
		manifest, err := action(target, cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return g.Print(manifest, fmt.Sprintf("%s %s of %s, as of %s\n", done, report.Counted(int(manifest.Rows["results"]), "result", "results"),
			report.Counted(int(manifest.Rows["runs"]), "run", "runs"), manifest.MadeAt.Local().Format(time.DateTime)))
	}
	return cmd
}
