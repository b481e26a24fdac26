package postgres

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"

	download "github.com/fergusstrange/embedded-postgres/v2"
)

// oldestMajor is the oldest Postgres that the schema is written for.
const oldestMajor = 14

// installLocations are where Debian, Red Hat, Homebrew and Postgres.app keep binaries off the PATH.
var installLocations = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// downloads are the builds that can be fetched, each pinned by a checksum, by major version.
var downloads = map[int]download.PostgresVersion{15: download.V15, 16: download.V16, 17: download.V17, 18: download.V18}

const downloadMajor = 17

// findBinaries returns a directory with initdb and postgres. Existing data needs its own major version; 0 takes any.
func findBinaries(ctx context.Context, config Config, major int) (string, error) {
	for _, dir := range candidates(config.Binaries) {
		found := majorOf(ctx, dir)
		if found >= oldestMajor && (major == 0 || found == major) {
			return dir, nil
		}
	}
	wanted := fmt.Sprintf("Postgres %d or later", oldestMajor)
	if major != 0 {
		wanted = fmt.Sprintf("Postgres %d, which wrote the data in %s,", major, config.Dir)
	}
	if config.Binaries != "" {
		return "", fmt.Errorf("%s is not in %s", wanted, config.Binaries)
	}
	major = cmp.Or(major, downloadMajor)
	dir, err := fetch(ctx, config, major)
	if err != nil {
		return "", fmt.Errorf("%s is not installed, and downloading it failed: %w\n%s", wanted, err, installAdvice(major))
	}
	if err := tryDownload(ctx, dir); err != nil {
		return "", fmt.Errorf("%s is not installed, and %w\n%s", wanted, err, installAdvice(major))
	}
	return dir, nil
}

// tryDownload finds out whether this system can load the programs in dir.
func tryDownload(ctx context.Context, dir string) error {
	for _, program := range []string{"postgres", "initdb"} {
		if output, err := exec.CommandContext(ctx, filepath.Join(dir, program), "--version").CombinedOutput(); err != nil {
			return fmt.Errorf("the downloaded build, which needs glibc 2.36 or macOS 15, does not run here: %w: %s", err, lastLines(output))
		}
	}
	return nil
}

func installAdvice(major int) string {
	system := "sudo apt install postgresql-%[1]d\n      on Debian or Ubuntu; if apt lacks that version, first run\n" +
		"      sudo apt install postgresql-common && sudo /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh"
	if runtime.GOOS == "darwin" {
		system = "brew install postgresql@%[1]d"
	}
	return fmt.Sprintf("Install it in one of these ways, and run the command again:\n  "+system+
		"\n  micromamba create -p DIR -c conda-forge postgresql=%[1]d && export KFARM_POSTGRES_BIN=DIR/bin", major)
}

func candidates(given string) []string {
	if given != "" {
		return []string{given}
	}
	var dirs []string
	if path, err := exec.LookPath("postgres"); err == nil {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			dirs = append(dirs, filepath.Dir(target))
		}
	}
	for _, pattern := range installLocations {
		matches, _ := filepath.Glob(pattern)
		slices.Reverse(matches)
		dirs = append(dirs, matches...)
	}
	return dirs
}

var majorPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// majorOf is 0 unless dir holds a working server.
func majorOf(ctx context.Context, dir string) int {
	if _, err := os.Stat(filepath.Join(dir, "initdb")); err != nil {
		return 0
	}
	output, _ := exec.CommandContext(ctx, filepath.Join(dir, "postgres"), "--version").Output()
	match := majorPattern.FindSubmatch(output)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(string(match[1]))
	return major
}

func fetch(ctx context.Context, config Config, major int) (string, error) {
	version, ok := downloads[major]
	if !ok {
		return "", fmt.Errorf("there is no download of version %d", major)
	}
	cache := filepath.Join(config.Dir, "binaries")
	provider := download.DownloadProvider{CacheDir: cache, BaseURL: config.Mirror}
	installation, err := provider.Acquire(ctx, download.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	if err != nil {
		return "", err
	}
	// Nothing else uses this cache, so there is no eviction to hold off.
	if err := installation.Release(); err != nil {
		return "", err
	}
	return filepath.Join(installation.Dir, "bin"), makeReadable(cache)
}

// makeReadable lets the user that Postgres runs as, under root, use what root unpacked.
func makeReadable(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		readAndRun := info.Mode().Perm() & 0o500
		return os.Chmod(path, info.Mode().Perm()|readAndRun>>3|readAndRun>>6)
	})
}
