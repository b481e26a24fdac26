package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/cli/farm"
)

// onDemandCommand is the hidden command that runs the embedded farm for other commands.
const onDemandCommand = "serve-on-demand"

// connect reaches the farm named by --server, or else the one in the data directory, starting it if need be with farmArgs.
func (g *globals) connect(ctx context.Context, farmArgs ...string) (*farm.Conn, error) {
	if g.server != "" {
		return farm.Remote(g.server, g.token, client.Options{CAFile: g.caFile, InsecureHTTP: g.insecureHTTP})
	}
	return farm.Local(ctx, localfarm.Dir(g.dataDir), g.token, func() ([]string, error) {
		return append([]string{onDemandCommand, "--data-dir", g.dataDir, "--config", g.configFile}, farmArgs...), requireServers()
	})
}

// withFarm makes a cobra action of one that needs the farm.
func (g *globals) withFarm(action func(ctx context.Context, f *farm.Conn, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		f, err := g.connect(cmd.Context())
		if err != nil {
			return err
		}
		defer f.Close()
		return action(cmd.Context(), f, args)
	}
}
