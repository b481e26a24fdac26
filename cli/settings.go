package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/kernelfarm/kernelfarm/cli/console"
)

// globals are the settings that every command has.
type globals struct {
	configFile   string
	dataDir      string
	server       string
	token        string
	caFile       string
	insecureHTTP bool
	console.Output
	// started is set once the command line has been accepted.
	started bool
}

func (g *globals) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&g.configFile, "config", "", "YAML file of settings, named like the flags (default "+defaultConfigFile()+")")
	flags.StringVar(&g.dataDir, "data-dir", defaultDataDir(), "directory of the embedded farm, worker identities and caches")
	flags.StringVar(&g.server, "server", "", "URL of the farm (default: the farm in the data directory)")
	flags.StringVar(&g.token, "token", "", "token for the farm; KFARM_TOKEN keeps it out of process lists")
	flags.StringVar(&g.caFile, "ca-file", "", "PEM file of the authority that signed the farm's certificate")
	flags.BoolVar(&g.insecureHTTP, "insecure-http", false, "allow plain HTTP beyond loopback")
	flags.BoolVar(&g.JSON, "json", false, "print one JSON document on standard output")
}

func (g *globals) addStrictFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&g.Strict, "strict", false, "exit with 5 if a comparison is inconclusive")
}

func defaultConfigFile() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		dir = "/etc"
	}
	return filepath.Join(dir, "kfarm", "config.yaml")
}

func defaultDataDir() string {
	home, err := os.UserHomeDir()
	switch {
	case os.Geteuid() == 0 || err != nil:
		// Postgres runs as another user, who cannot enter root's home.
		return "/var/lib/kfarm"
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Application Support", "kfarm")
	default:
		return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "kfarm")
	}
}

// applySettings gives each flag that was left out its value from a KFARM_ variable, or else from the config file.
func applySettings(cmd *cobra.Command, g *globals) error {
	// The delimiter is one that no key has, so that "cpu.path" stays whole.
	settings := viper.NewWithOptions(viper.KeyDelimiter("::"), viper.EnvKeyReplacer(strings.NewReplacer("-", "_")))
	settings.SetEnvPrefix("KFARM")
	settings.AutomaticEnv()
	if err := readConfigFile(settings, cmd.Root(), cmp.Or(g.configFile, settings.GetString("config"))); err != nil {
		return err
	}
	var errs []error
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		name := settingName(cmd, flag.Name)
		if flag.Changed || !settings.IsSet(name) {
			return
		}
		for _, value := range flagValues(settings.Get(name)) {
			if err := cmd.Flags().Set(flag.Name, value); err != nil {
				errs = append(errs, fmt.Errorf("the setting %s, from a variable or the config file: %w", name, err))
			}
		}
	})
	var err error
	g.dataDir, err = filepath.Abs(g.dataDir)
	g.token = strings.TrimSpace(g.token)
	return errors.Join(append(errs, err)...)
}

func readConfigFile(settings *viper.Viper, root *cobra.Command, given string) error {
	path := cmp.Or(given, defaultConfigFile())
	settings.SetConfigFile(path)
	settings.SetConfigType("yaml")
	err := settings.ReadInConfig()
	if given == "" && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("config file %s: %w", path, err)
	}
	for key := range settings.AllSettings() {
		if !hasSetting(root, key) {
			return fmt.Errorf("config file %s: unknown setting %q; settings are named like flags, as in data-dir", path, key)
		}
	}
	return nil
}

// flagValues spells a setting as the arguments of a repeated flag.
func flagValues(setting any) []string {
	var values []string
	switch setting := setting.(type) {
	case []any:
		for _, item := range setting {
			values = append(values, fmt.Sprint(item))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(setting)) {
			values = append(values, fmt.Sprint(key, "=", setting[key]))
		}
	default:
		values = []string{fmt.Sprint(setting)}
	}
	return values
}
