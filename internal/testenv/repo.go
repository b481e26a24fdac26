package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Repo is a git repository of a test's own.
type Repo struct {
	t   testing.TB
	Dir string
}

// NewRepo makes dir a repository, on the branch trunk.
func NewRepo(t testing.TB, dir string) Repo {
	r := Repo{t, dir}
	r.Git("init", "--initial-branch", "trunk")
	return r
}

// Git runs git, apart from the user's settings, and returns what it printed.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	settings := []string{"-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "protocol.file.allow=always"}
	cmd := exec.Command(Tool(r.t, "git"), append(settings, args...)...)
	cmd.Dir, cmd.Env = r.Dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := cmd.CombinedOutput()
	require.NoError(r.t, err, string(output))
	return strings.TrimSpace(string(output))
}

// Write writes files. Those that start with #! can be run.
func (r Repo) Write(files map[string]string) {
	for name, content := range files {
		path, mode := filepath.Join(r.Dir, name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(r.t, os.WriteFile(path, []byte(content), mode))
	}
}

// Commit writes files, commits everything and returns the commit.
func (r Repo) Commit(files map[string]string) string {
	r.Write(files)
	r.Git("add", "--all")
	r.Git("commit", "--allow-empty", "--message", "Change")
	return r.Git("rev-parse", "HEAD")
}
