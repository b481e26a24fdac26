package worker

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/internal/pause"
)

// contact is how a starting worker's latest try at a first heartbeat went. It is for whoever installs the
// worker's service: a shell may well reach a farm that the service cannot.
type contact struct {
	Error string `json:"error,omitempty"`
	// Advice is for the machine's owner, and Final means that the worker has given up.
	Advice string `json:"advice,omitempty"`
	Final  bool   `json:"final,omitempty"`
}

func (c Config) contactFile() string { return filepath.Join(c.DataDir, "workers", c.Name+".contact") }

func (c Config) noteContact(err error, final bool) {
	var note contact
	if err != nil {
		note = contact{Error: err.Error(), Advice: networkAdvice(err, runtime.GOOS), Final: final}
	}
	// A worker must start even on a full disk.
	_ = atomicfile.WriteJSON(c.contactFile(), note)
}

// networkAdvice explains the one sign that macOS gives of Local Network privacy.
func networkAdvice(err error, system string) string {
	if system != "darwin" || !errors.Is(err, syscall.EHOSTUNREACH) {
		return ""
	}
	return "From macOS 15, Local Network privacy keeps a user's service from the local network. Allow kfarm under System Settings > " +
		`Privacy & Security > Local Network, or run "kfarm worker uninstall" and install with sudo: the system's service is exempt.`
}

// ForgetContact makes AwaitHeartbeat wait for a worker that has yet to start.
func ForgetContact(config Config) error {
	if err := os.Remove(config.contactFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// AwaitHeartbeat returns once another process's worker of that config has reached the farm, or with the reason why it has not.
func AwaitHeartbeat(ctx context.Context, config Config, longest time.Duration, progress func(format string, args ...any)) error {
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	last := contact{Error: fmt.Sprintf("it has not tried to within %s", longest)}
	for told := false; !last.Final; {
		var latest contact
		if atomicfile.ReadJSON(config.contactFile(), &latest) == nil {
			if last = latest; last.Error == "" {
				return nil
			}
			if !told && !last.Final {
				progress("the service has not reached the farm yet: %s", last)
				told = true
			}
		}
		if pause.For(ctx, 100*time.Millisecond) != nil {
			break
		}
	}
	return fmt.Errorf("the service is installed, but its worker has not reached the farm: %s", last)
}

func (c contact) String() string {
	if c.Advice == "" {
		return c.Error
	}
	return c.Error + "\n" + c.Advice
}
