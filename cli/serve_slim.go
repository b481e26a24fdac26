//go:build slim

package cli

import (
	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/internal/badinput"
)

const edition = "slim"

func requireServers() error {
	return badinput.Errorf("this is the slim build, which has no farm of its own: name one with --server or KFARM_SERVER, or use the full build")
}

func serveCommands(*globals) []*cobra.Command {
	return []*cobra.Command{fullBuildOnly("serve", "Run the orchestrator")}
}

func backupCommands(*globals) []*cobra.Command {
	return []*cobra.Command{fullBuildOnly("backup", "Save a farm's database to a file"), fullBuildOnly("restore", "Make a farm from a backup")}
}

func fullBuildOnly(name, short string) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short + " (full build only)", DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error { return requireServers() },
	}
}
