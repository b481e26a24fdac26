package cli

import (
	"slices"

	"github.com/spf13/pflag"
)

// addFlagsExcept adds the flags that describe a run, for a command whose runs the farm starts. The rest keep their defaults.
func (r *runFlags) addFlagsExcept(flags *pflag.FlagSet, names ...string) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	r.addRequestFlags(all)
	all.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(names, flag.Name) {
			flags.AddFlag(flag)
		}
	})
}
