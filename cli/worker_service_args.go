package cli

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/worker"
)

// workerSettings are the flags of "kfarm worker", for commands that set one up.
type workerSettings struct {
	worker  workerFlags
	logging logFlags
	flags   pflag.FlagSet
}

func (w *workerSettings) addFlags(flags *pflag.FlagSet) {
	w.worker.addFlags(&w.flags)
	w.logging.addFlags(&w.flags)
	flags.AddFlagSet(&w.flags)
}

func (w *workerSettings) config(g *globals) (worker.Config, error) {
	log, err := w.logging.logger()
	if err != nil {
		return worker.Config{}, err
	}
	return w.worker.config(g, log)
}

// serviceArgs spells the settings as a command line that means the same in any directory and environment.
func (w *workerSettings) serviceArgs(g *globals, config worker.Config) ([]string, error) {
	var errs []error
	absolute := func(path string) string {
		path, err := filepath.Abs(path)
		errs = append(errs, err)
		return path
	}
	// A token from a config file or a variable would let a retired machine enrol itself again.
	// The name is fixed, because a Mac's host name follows its network.
	args := []string{"worker", "--config=" + os.DevNull, "--token=", "--stay-awake", "--data-dir=" + g.dataDir, "--name=" + config.Name}
	if g.server != "" {
		args = append(args, "--server="+g.server)
	}
	if g.caFile != "" {
		args = append(args, "--ca-file="+absolute(g.caFile))
	}
	if g.insecureHTTP {
		args = append(args, "--insecure-http")
	}
	special := map[string][]string{
		"name":            nil,
		"runner":          {config.Supervisor.Runner},
		"lock-file":       {absolute(w.worker.lockFile)},
		"label":           spellPairs(w.worker.labels),
		"option":          spellPairs(w.worker.options),
		"allow-read":      allowedPaths(w.worker.sandbox.read),
		"allow-write":     allowedPaths(w.worker.sandbox.write),
		"allow-env":       w.worker.sandbox.env,
		"sandbox-without": w.worker.sandbox.without,
	}
	w.flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed {
			return
		}
		values, isSpecial := special[flag.Name]
		if !isSpecial {
			values = []string{flag.Value.String()}
		}
		for _, value := range values {
			args = append(args, "--"+flag.Name+"="+value)
		}
	})
	return args, errors.Join(errs...)
}

// spellPairs undoes pflag's reading of k=v. It trims quotes off text with one "=", and reads any other as CSV.
func spellPairs(pairs map[string]string) []string {
	var spelled []string
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		pair := key + "=" + pairs[key]
		field := `"` + strings.ReplaceAll(pair, `"`, `""`) + `"`
		switch {
		case strings.Count(pair, "=") > 1:
			pair = field
		case pair != strings.Trim(pair, `"`):
			pair = field + "," + field
		}
		spelled = append(spelled, pair)
	}
	return spelled
}
