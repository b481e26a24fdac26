//go:build slim

package cli

import "github.com/spf13/cobra"

const edition = "slim"

func requireServers() error {
	return badInput("this is the slim build, which has no farm of its own: name one with --server or KFARM_SERVER, or use the full build")
}

func serveCommands(*globals) []*cobra.Command {
	return []*cobra.Command{{
		Use: "serve", Short: "Run the orchestrator (full build only)", DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error { return requireServers() },
	}}
}
