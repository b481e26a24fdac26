package postgres

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

func TestAnOrphanIsStoppedAndThePortKept(t *testing.T) {
	if testing.Short() {
		t.Skip("starts Postgres")
	}
	config := Config{Dir: t.TempDir(), Binaries: os.Getenv("KFARM_POSTGRES_BIN")}
	orphan, err := Start(t.Context(), config)
	require.NoError(t, err)
	defer orphan.Stop()
	successor, err := Start(t.Context(), config)
	require.NoError(t, err)
	defer successor.Stop()
	<-orphan.Exited()
	require.Equal(t, orphan.URL(Database), successor.URL(Database))

	guess := strings.Replace(successor.URL(Database), successor.login.Password, "guess", 1)
	require.ErrorContains(t, db.CreateDatabase(t.Context(), guess, "x"), "password authentication failed")
}

func TestAReusedProcessIDIsLeftAlone(t *testing.T) {
	pidFile := filepath.Join(t.TempDir(), "postmaster.pid")
	require.NoError(t, os.WriteFile(pidFile, fmt.Appendln(nil, os.Getpid()), 0o600))
	require.NoError(t, stopOrphan(t.Context(), filepath.Dir(pidFile)))
	require.NoFileExists(t, pidFile)
}

func TestWithoutBinaries(t *testing.T) {
	t.Setenv("PATH", "")
	installed := installLocations
	installLocations = nil
	defer func() { installLocations = installed }()
	var asked string
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked = r.URL.Path
		_, _ = w.Write([]byte("not the pinned archive"))
	}))
	defer mirror.Close()

	_, err := findBinaries(t.Context(), Config{Dir: t.TempDir(), Mirror: mirror.URL}, 16)
	require.Regexp(t, "(apt|brew) install postgresql[-@]16", err.Error())
	require.ErrorContains(t, err, "SHA-256 mismatch")
	require.Contains(t, asked, "/16.", "existing data needs its own major version")

	_, err = findBinaries(t.Context(), Config{Binaries: t.TempDir()}, 0)
	require.ErrorContains(t, err, "Postgres 14 or later is not in")
}

func TestADownloadThatDoesNotLoadIsExplained(t *testing.T) {
	dir := t.TempDir()
	write := func(program, script string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\n"+script), 0o755))
	}
	write("postgres", "")
	write("initdb", "")
	require.NoError(t, tryDownload(t.Context(), dir))
	write("initdb", "echo 'libc.so.6: version GLIBC_2.36 not found' >&2; exit 1")
	require.Regexp(t, "needs glibc 2.36 or macOS 15.*GLIBC_2.36 not found", tryDownload(t.Context(), dir))
}
