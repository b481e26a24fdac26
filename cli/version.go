package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/internal/version"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/worker/doctor"
)

func thisBuild() doctor.Build {
	return doctor.Build{Version: version.String(), Edition: edition, Platform: runtime.GOOS + "/" + runtime.GOARCH, Go: runtime.Version(), RunnerProtocol: protocol.Version}
}

func versionCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  kfarm version --json", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return g.Print(thisBuild(), thisBuild().String()) },
	}
}
