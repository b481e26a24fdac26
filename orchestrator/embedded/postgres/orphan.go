package postgres

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/kernelfarm/kernelfarm/internal/pause"
)

// stopOrphan ends the server of a farm that was killed. The caller holds the farm's lock, so nobody is using it.
func stopOrphan(ctx context.Context, dataDir string) error {
	pidFile := filepath.Join(dataDir, "postmaster.pid")
	content, err := os.ReadFile(pidFile)
	if err != nil {
		return nil
	}
	firstLine, _, _ := strings.Cut(string(content), "\n")
	pid, _ := strconv.Atoi(firstLine)
	if servesFrom(pid, dataDir) {
		_ = syscall.Kill(pid, syscall.SIGINT)
	}
	for servesFrom(pid, dataDir) {
		if err := pause.For(ctx, pollInterval); err != nil {
			return fmt.Errorf("an earlier Postgres, process %d, does not stop: %w", pid, err)
		}
	}
	// The server has gone, but Postgres would take a zombie or a reused ID for it.
	if pid <= 0 || syscall.Kill(pid, 0) == nil {
		_ = os.Remove(pidFile)
	}
	return nil
}

// servesFrom reports whether pid is a live Postgres whose data is in dataDir. IDs are reused, so the ID alone proves nothing.
func servesFrom(pid int, dataDir string) bool {
	p, err := process.NewProcess(int32(pid))
	if pid <= 0 || err != nil {
		return false
	}
	name, _ := p.Name()
	status, _ := p.Status()
	if name != "postgres" || slices.Contains(status, process.Zombie) {
		return false
	}
	cwd, err := p.Cwd()
	if err != nil {
		// Root in a container may not look into another user's process. The ID and the name have to do.
		return true
	}
	there, thereErr := os.Stat(cwd)
	here, hereErr := os.Stat(dataDir)
	return thereErr == nil && hereErr == nil && os.SameFile(there, here)
}

const pollInterval = 10 * time.Millisecond
