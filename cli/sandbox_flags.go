package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/worker/sandbox"
)

// sandboxFlags are what a machine's owner lets users' code do.
type sandboxFlags struct {
	read, write  []string
	env, without []string
	memory       string
	off          bool
	// optional lets a user's own code run on a host that cannot confine it.
	optional bool
	// private are files of settings beyond the global ones, such as a TLS key.
	private []string
}

func (s *sandboxFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&s.read, "allow-read", nil, "further files and folders that users' builds and jobs may read, as A:B (repeatable)")
	flags.StringArrayVar(&s.write, "allow-write", nil, "further files, folders, devices and sockets that they may write to (repeatable)")
	flags.StringSliceVar(&s.env, "allow-env", nil, "names of further variables that they get; NAME* stands for a prefix")
	flags.StringVar(&s.memory, "job-memory", "", "most memory for one of them, such as 48GiB (default: nearly all)")
	flags.StringSliceVar(&s.without, "sandbox-without", nil, "layers of the sandbox to leave out, as \"kfarm doctor\" names them")
	flags.BoolVar(&s.off, "no-sandbox", false, "let users' code do all that this user can")
}

func (s *sandboxFlags) options(g *globals) (sandbox.Options, error) {
	options := sandbox.Options{Off: s.off, Optional: s.optional, Read: allowedPaths(s.read), Write: allowedPaths(s.write)}
	options.Private = absolutePaths(append([]string{g.dataDir, cmp.Or(g.configFile, defaultConfigFile())}, s.private...))
	for _, layer := range s.without {
		options.Without = append(options.Without, sandbox.Layer(layer))
	}
	if s.memory != "" {
		const least, most = 64 << 20, 1 << 60
		bytes, err := humanize.ParseBytes(s.memory)
		if err != nil || bytes < least || bytes > most {
			return options, badinput.Errorf("--job-memory must be a size of at least 64MiB, such as 48GiB, not %q", s.memory)
		}
		options.MemoryBytes = int64(bytes)
	}
	var err error
	options.OwnerEnv, err = s.allowedVariables()
	return options, err
}

// allowedVariables picks those of --allow-env. A prefix never lets in kfarm's own settings, which hold its token.
func (s *sandboxFlags) allowedVariables() (allowed []string, err error) {
	for _, pattern := range s.env {
		prefix, isPrefix := strings.CutSuffix(pattern, "*")
		if prefix == "" || strings.ContainsAny(prefix, "=* ") || strings.HasPrefix(prefix, "KFARM_") {
			return nil, badinput.Errorf("--allow-env takes a variable's name or PREFIX*, and none of kfarm's own; not %q", pattern)
		}
		for _, variable := range os.Environ() {
			if strings.HasPrefix(variable, prefix+"=") || isPrefix && strings.HasPrefix(variable, prefix) && !strings.HasPrefix(variable, "KFARM_") {
				allowed = append(allowed, variable)
			}
		}
	}
	return allowed, nil
}

// allowedPaths reads each value as PATH is read, so that one variable can hold several.
func allowedPaths(values []string) []string {
	return absolutePaths(filepath.SplitList(strings.Join(values, ":")))
}

// absolutePaths also reads the ~/ that no shell has expanded, as in a config file. It drops empty paths.
func absolutePaths(paths []string) (absolute []string) {
	for _, path := range paths {
		if path == "" || path == os.DevNull {
			continue
		}
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			path = filepath.Join(os.Getenv("HOME"), rest)
		}
		if whole, err := filepath.Abs(path); err == nil {
			path = whole
		}
		absolute = append(absolute, path)
	}
	return absolute
}
