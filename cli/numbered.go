package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/report"
)

// numberedCommands makes the subcommands that bisections, backfills and tunings share. The farm carries each on by itself, and numbers them.
type numberedCommands[T any] struct {
	*globals
	// parent is the command that starts one, and noun what it is called.
	parent, noun string
	describe     func(T) string
}

// numbered is a command whose argument is the number of one.
func (s numberedCommands[T]) numbered(verb, short string, action func(context.Context, *farm.Conn, int64) error) *cobra.Command {
	var id int64
	return &cobra.Command{
		Use: verb + " " + strings.ToUpper(s.noun), Short: short, Example: fmt.Sprintf("  kfarm %s %s 3", s.parent, verb),
		Args: numberArgument(&id, fmt.Sprintf(`a %s's number, as in "kfarm %s list"`, s.noun, s.parent)),
		RunE: s.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error { return action(ctx, f, id) }),
	}
}

// printing is a numbered command that prints the farm's answer to one request.
func (s numberedCommands[T]) printing(verb, short string, ask func(*farm.Conn, context.Context, int64) (T, error)) *cobra.Command {
	return s.numbered(verb, short, func(ctx context.Context, f *farm.Conn, id int64) error {
		answer, err := ask(f, ctx, id)
		if err != nil {
			return err
		}
		return s.Print(answer, s.describe(answer))
	})
}

func (s numberedCommands[T]) list(ask func(*farm.Conn, context.Context, bool, int) ([]T, error), tabulate func([]T) report.Table) *cobra.Command {
	var openOnly bool
	var limit int
	cmd := &cobra.Command{
		Use: "list", Short: fmt.Sprintf("List %ss, newest first", s.noun), Example: fmt.Sprintf("  kfarm %s list --open", s.parent), Args: cobra.NoArgs,
		RunE: s.withFarm(func(ctx context.Context, f *farm.Conn, _ []string) error {
			all, err := ask(f, ctx, openOnly, limit)
			if err != nil {
				return err
			}
			table := tabulate(all)
			return s.Print(all, table.String())
		}),
	}
	cmd.Flags().BoolVar(&openOnly, "open", false, fmt.Sprintf("only %ss that have not ended", s.noun))
	cmd.Flags().IntVar(&limit, "limit", 20, fmt.Sprintf("how many %ss to list, at most 100", s.noun))
	return cmd
}
