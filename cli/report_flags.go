package cli

import (
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/cli/publish"
	"github.com/kernelfarm/kernelfarm/report"
)

// reportFlags say where a run's outcome goes, besides the terminal.
type reportFlags struct{ publish.Options }

func (r *reportFlags) addFileFlag(flags *pflag.FlagSet) {
	flags.Var(&r.Targets, "report", "write a report to a file, or print it in place of the table: "+report.WriterNames()+" (repeatable)")
}

func (r *reportFlags) addFlags(flags *pflag.FlagSet) {
	r.addFileFlag(flags)
	flags.StringSliceVar(&r.GitHub, "github", []string{publish.ToSummary}, "in GitHub Actions, report to these: summary, status, comment, or none")
	flags.StringVar(&r.GitHubAuthor, "github-author", "", "the login that GITHUB_TOKEN comments as, if it is a GitHub App's own")
	flags.StringVar(&r.Leg, "ci-name", "", "tells this job's run, status and comment from those of other legs of a matrix")
}
