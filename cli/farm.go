package cli

import (
	"cmp"
	"context"
	"os/exec"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// onDemandCommand is the hidden command that runs the embedded farm for other commands.
const onDemandCommand = "serve-on-demand"

// farm is a command's connection to a farm.
type farm struct {
	*client.Client
	// lease is nil for a farm that was named by --server.
	lease *localfarm.Lease
}

// connect reaches the farm named by --server, or else the one in the data directory, starting it if need be with farmArgs.
func (g *globals) connect(ctx context.Context, farmArgs ...string) (*farm, error) {
	if g.server != "" {
		c, err := client.New(g.server, g.token, client.Options{CAFile: g.caFile, InsecureHTTP: g.insecureHTTP})
		if err != nil {
			return nil, inputError{err}
		}
		return &farm{Client: c}, nil
	}
	dir := localfarm.Dir(g.dataDir)
	lease, err := dir.Attach(ctx, func() (*exec.Cmd, error) {
		if err := requireServers(); err != nil {
			return nil, err
		}
		self, err := supervise.Self()
		args := []string{"kfarm", onDemandCommand, "--data-dir", g.dataDir, "--config", g.configFile}
		return &exec.Cmd{Path: self, Args: append(args, farmArgs...)}, err
	})
	if err != nil {
		return nil, err
	}
	f := &farm{lease: lease}
	token, err := dir.Token()
	if err == nil || g.token != "" {
		f.Client, err = client.New(lease.URL, cmp.Or(g.token, token), client.Options{})
	}
	if err != nil {
		lease.Close(true)
		return nil, err
	}
	return f, nil
}

func (f *farm) onDemand() bool { return f.lease != nil && f.lease.OnDemand }

// close waits for an on-demand farm to end, unless it has other users or detached runs or bisections to finish.
func (f *farm) close() {
	if f.lease == nil {
		return
	}
	f.finishDetection()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var open []api.Run
	var searching []api.Bisection
	if f.onDemand() {
		// A farm that cannot answer is ending anyway.
		searching, _ = f.Bisections(ctx, true, 1)
		open, _ = f.Runs(ctx, true, 1000)
	}
	f.lease.Close(len(searching) == 0 && !slices.ContainsFunc(open, func(run api.Run) bool { return !run.Attended }))
}

// withFarm makes a cobra action of one that needs the farm.
func (g *globals) withFarm(action func(ctx context.Context, f *farm, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		f, err := g.connect(cmd.Context())
		if err != nil {
			return err
		}
		defer f.close()
		return action(cmd.Context(), f, args)
	}
}
