package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var choosingJobs = []string{"run", "bench", "compare", "bisect", "backfill", "schedule", "doctor"}

// settingOwners lists the flags whose meaning depends on the command, each with the commands that a setting of that
// name is for. "backend: cuda" chooses jobs, and must neither refile an import nor hide alerts.
var settingOwners = map[string][]string{
	"backend": choosingJobs,
	"variant": choosingJobs,
	"dtype":   choosingJobs,
	"case":    {"run", "bench", "compare", "backfill", "schedule"},
	"files":   {"run", "bench", "schedule"},
	"commit":  {"run", "schedule"},
	"branch":  {"run", "compare", "schedule"},
	"suite":   {"import"},
	"machine": {"import"},
	"name":    {"worker", "serve", onDemandCommand},
}

// ownSettings lists the commands that share no setting of these names, since one that was meant for another command
// would hide what they list, or change what they do.
var ownSettings = map[string][]string{
	"runs":     {"project", "state", "since", "until"},
	"series":   {"project", "yes", "dry-run"},
	"backfill": {"priority"},
	"schedule": {"follow"},
	"share":    {"expires", "for"},
}

// settingName is the variable or key that sets a flag of cmd. For a command that does not own the flag's
// name, that command's name goes in front, as in import-backend.
func settingName(cmd *cobra.Command, flag string) string {
	path := strings.Fields(cmd.CommandPath())
	if len(path) < 2 {
		return flag
	}
	if owners, shared := settingOwners[flag]; shared && !slices.Contains(owners, path[1]) || slices.Contains(ownSettings[path[1]], flag) {
		return path[1] + "-" + flag
	}
	return flag
}

func hasSetting(cmd *cobra.Command, name string) (found bool) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { found = found || settingName(cmd, flag.Name) == name })
	return found || slices.ContainsFunc(cmd.Commands(), func(child *cobra.Command) bool { return hasSetting(child, name) })
}
