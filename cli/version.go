package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/internal/version"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

type build struct {
	Version        string `json:"version"`
	Edition        string `json:"edition"`
	Platform       string `json:"platform"`
	Go             string `json:"go"`
	RunnerProtocol int    `json:"runner_protocol"`
}

func thisBuild() build {
	return build{version.String(), edition, runtime.GOOS + "/" + runtime.GOARCH, runtime.Version(), protocol.Version}
}

func (b build) String() string {
	return fmt.Sprintf("kfarm %s (%s, %s, %s, runner protocol %d)\n", b.Version, b.Edition, b.Platform, b.Go, b.RunnerProtocol)
}

func versionCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  kfarm version --json", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return g.print(thisBuild(), thisBuild().String()) },
	}
}
