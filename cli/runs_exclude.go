package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/report"
)

func excludeRunCommand(g *globals) *cobra.Command {
	var reason string
	cmd := oneRunCommand(g, "exclude", "Leave a bad run out of history, without deleting it", func(ctx context.Context, f *farm.Conn, id int64) error {
		return g.printExclusion(f.ExcludeRun(ctx, id, reason))
	})
	cmd.Example = `  kfarm runs exclude 12 --reason "a backup was running"`
	cmd.Flags().StringVar(&reason, "reason", "", "why its results cannot be trusted (required)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if strings.TrimSpace(reason) == "" {
			return badinput.Errorf("say why with --reason")
		}
		return nil
	}
	return cmd
}

func includeRunCommand(g *globals) *cobra.Command {
	return oneRunCommand(g, "include", "Put an excluded run back into history", func(ctx context.Context, f *farm.Conn, id int64) error {
		return g.printExclusion(f.IncludeRun(ctx, id))
	})
}

func (g *globals) printExclusion(exclusion api.Exclusion, err error) error {
	if err != nil {
		return err
	}
	return g.Print(exclusion, describeExclusion(exclusion)+"\n")
}

func describeExclusion(e api.Exclusion) string {
	if !e.Excluded {
		return fmt.Sprintf("run %d is part of history", e.RunID)
	}
	return fmt.Sprintf(`run %d is excluded from history: %s ("kfarm runs include %[1]d" undoes that)`, e.RunID, report.Printable(e.Reason))
}
