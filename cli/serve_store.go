//go:build !slim

package cli

import (
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/orchestrator"
	"github.com/kernelfarm/kernelfarm/orchestrator/backup"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded"
	"github.com/kernelfarm/kernelfarm/orchestrator/objects"
)

// storeFlags say where a farm keeps uploaded files, and for how long it keeps what.
type storeFlags struct {
	location string
	replace  bool
	keep     orchestrator.Retention
}

func (s *storeFlags) addFlags(flags *pflag.FlagSet) {
	const day = 24 * time.Hour
	addStoreFlag(flags, &s.location)
	flags.BoolVar(&s.replace, "new-store", false, "if the store lacks the farm's files, forget them instead of refusing to start")
	flags.DurationVar(&s.keep.Files, "keep-files", 7*day, "how long bundles and assets are kept after their last use; 0 is for ever")
	flags.DurationVar(&s.keep.Logs, "keep-logs", 90*day, "how long jobs' logs are kept; 0 is for ever")
	flags.DurationVar(&s.keep.Artifacts, "keep-artifacts", 30*day, "how long jobs' artifacts are kept; 0 is for ever")
	flags.DurationVar(&s.keep.Canaries, "keep-canaries", 90*day, "age from which canary readings are thinned to one a day; 0 is never")
}

// directory is the one that --store names, if it names one.
func (s *storeFlags) directory() string {
	if strings.Contains(s.location, "://") {
		return ""
	}
	return s.location
}

func addStoreFlag(flags *pflag.FlagSet, location *string) {
	flags.StringVar(location, "store", "", "directory or s3://BUCKET/PREFIX?endpoint=URL for bundles, assets and artifacts (default: files in the data directory; with --database-url, the database)")
}

// storeAt gives a farm with a Postgres of its own no store unasked: other orchestrators may share that and nothing else.
func storeAt(location, databaseURL string, dir localfarm.Dir) (objects.Store, error) {
	if location == "" && databaseURL == "" {
		location = dir.Path("files")
	}
	at, err := objects.At(location)
	if err != nil {
		return nil, badinput.Errorf("--store: %w", err)
	}
	return at, nil
}

func (s *storeFlags) apply(config *embedded.Config) (err error) {
	if err := backup.RefuseUnfinished(config.Dir); err != nil {
		return err
	}
	// A bundle must outlast the time between its upload and its run.
	if keep := s.keep; keep.Files != 0 && keep.Files < time.Hour || keep.Logs < 0 || keep.Artifacts < 0 || keep.Canaries < 0 {
		return badinput.Errorf("--keep-files must be 0 or at least 1h, and --keep-logs, --keep-artifacts and --keep-canaries cannot be negative")
	}
	config.Retention, config.ReplaceStore = s.keep, s.replace
	config.Objects, err = storeAt(s.location, config.DatabaseURL, config.Dir)
	return err
}
