package cli

import (
	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/worker/doctor"
)

func doctorCommand(g *globals) *cobra.Command {
	var machine machineFlags
	var required []string
	var full bool
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Show what each back end finds on this machine, and test it against the references",
		Example: "  kfarm doctor\n  kfarm doctor --backend metal --full",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, name := range required {
				if err := kernels.CheckName(name); err != nil {
					return badinput.Errorf("%v", err)
				}
			}
			here, err := machine.open(cmd.Context(), g)
			if err != nil {
				return err
			}
			d, err := doctor.Diagnose(cmd.Context(), here, thisBuild(), required, full)
			if err != nil {
				return err
			}
			return g.Conclude(d, d.String(), d.Verdict)
		},
	}
	cmd.Flags().StringSliceVar(&required, "backend", nil, "only these back ends, which must be present")
	cmd.Flags().BoolVar(&full, "full", false, "run the whole conformance table instead of one case of each operation")
	machine.addFlags(cmd.Flags())
	return cmd
}
