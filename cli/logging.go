package cli

import (
	"log/slog"
	"os"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/internal/badinput"
)

// logFlags set up the structured log of a command that runs for long.
type logFlags struct{ format, level string }

func (l *logFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&l.format, "log-format", "text", "text or json")
	flags.StringVar(&l.level, "log-level", "info", "debug, info, warn or error")
}

func (l *logFlags) logger() (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(l.level)); err != nil {
		return nil, badinput.Errorf("--log-level must be debug, info, warn or error, not %q", l.level)
	}
	options := &slog.HandlerOptions{Level: level}
	switch l.format {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	default:
		return nil, badinput.Errorf("--log-format must be text or json, not %q", l.format)
	}
}
