package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
)

type suiteSummary struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Jobs is the number of jobs for each back end.
	Jobs map[string]int `json:"jobs"`
	YAML string         `json:"yaml,omitempty"`
}

func summarizeSuite(parsed *suite.Suite) suiteSummary {
	summary := suiteSummary{Name: parsed.Name, Description: parsed.Description, Jobs: map[string]int{}}
	for _, spec := range parsed.All().Jobs(kernels.Names(), suite.Settings{}) {
		summary.Jobs[spec.Backend]++
	}
	return summary
}

func suitesCommand(g *globals) *cobra.Command {
	list := func(*cobra.Command, []string) error { return listSuites(g) }
	show := func(_ *cobra.Command, args []string) error {
		suite, err := suite.Load(args[0])
		if err != nil {
			return badinput.Mark(err)
		}
		summary := summarizeSuite(suite)
		summary.YAML = suite.Source
		return g.Print(summary, suite.Source)
	}
	cmd := &cobra.Command{
		Use:               "suites [SUITE]",
		Short:             "List the built-in suites, or print one as YAML",
		Example:           "  kfarm suites\n  kfarm suites training > mine.yaml",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSuite,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return list(cmd, args)
			}
			return show(cmd, args)
		},
	}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the built-in suites", Example: "  kfarm suites list", Args: cobra.NoArgs, RunE: list},
		&cobra.Command{
			Use: "show SUITE|FILE", Aliases: []string{"print"}, Short: "Check a suite and print it as YAML", Example: "  kfarm suites show serving",
			Args: cobra.ExactArgs(1), ValidArgsFunction: completeSuite, RunE: show,
		},
	)
	return cmd
}

func listSuites(g *globals) error {
	var summaries []suiteSummary
	table := report.Table{Header: []string{"SUITE", "CPU JOBS", "DESCRIPTION"}}
	for _, name := range suite.BuiltinNames() {
		suite, err := suite.Builtin(name)
		if err != nil {
			return err
		}
		summary := summarizeSuite(suite)
		summaries = append(summaries, summary)
		table.Add(name, fmt.Sprint(summary.Jobs[backend.CPU]), suite.Description)
	}
	return g.Print(summaries, table.String())
}

func completeSuite(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return suite.BuiltinNames(), cobra.ShellCompDirectiveDefault
}
