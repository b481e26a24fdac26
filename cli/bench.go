package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/cli/artifactdir"
	"github.com/kernelfarm/kernelfarm/cli/launch"
	"github.com/kernelfarm/kernelfarm/cli/publish"
)

func benchCommand(g *globals) *cobra.Command {
	var flags suiteFlags
	var machine machineFlags
	var reports reportFlags
	var artifacts string
	cmd := &cobra.Command{
		Use:   "bench SUITE|FILE",
		Short: "Run a suite on this machine, with no services and nothing stored",
		Example: `  kfarm bench smoke
  kfarm bench training --case 'gpt-10m/*' --variant tuned --thorough`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSuite,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if err := flags.code.Load(ctx, args[0]); err != nil {
				return err
			}
			request, err := flags.makeRequest(ctx)
			if err != nil {
				return err
			}
			reporter, err := reports.Open(g.Output, nil, publish.ScopeOf(request))
			if err != nil {
				return err
			}
			machine.sandbox.optional = true
			here, err := machine.open(ctx, g)
			if err != nil {
				return err
			}
			if request.Profile && artifacts == "" {
				if artifacts, err = os.MkdirTemp("", "kfarm-profiles-"); err != nil {
					return err
				}
			}
			if artifacts != "" {
				dir, err := artifactdir.Open(artifacts)
				if err != nil {
					return err
				}
				defer dir.Close()
				keepArtifactsIn(dir, here)
			}
			return launch.Bench(ctx, here, &flags.code, request, reporter)
		},
	}
	flags.addFlags(cmd.Flags())
	machine.addFlags(cmd.Flags())
	reports.addFlags(cmd.Flags())
	cmd.Flags().StringVar(&artifacts, "artifacts", "", "folder for the files that jobs keep, such as the tensors of a wrong answer")
	cmd.Flags().BoolVar(&flags.request.Profile, "profile", false, "profile each right answer in an untimed pass; the files go to --artifacts, or else a new temporary folder")
	return cmd
}
