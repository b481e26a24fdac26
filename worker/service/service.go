// Package service keeps a machine's worker running under systemd or launchd. It writes the unit or property list, copies
// the program, makes the user that a system's service runs as, and starts, upgrades and removes the service.
package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
)

const (
	// StopTimeout is how long a job may go on after SIGTERM. It covers the default limits on building and running one.
	StopTimeout = 30 * time.Minute
	// RestartPause holds for every failure. A farm that turned the machine away may take it back
	// after an upgrade or a new certificate, and a panic has the same exit code as a refusal.
	RestartPause = time.Minute
)

// Account is whose service it is. Root's belongs to the whole system.
type Account struct {
	UID  int
	Home string
	// Root stands for / in the paths of the system's service.
	Root string
}

func (a Account) isSystem() bool { return a.UID == 0 }

// path picks between a place under Root and one under Home.
func (a Account) path(system, user string) string {
	if a.isSystem() {
		return filepath.Join("/", a.Root, system)
	}
	return filepath.Join(a.Home, user)
}

// manager is what differs between systemd and launchd.
type manager interface {
	file() string
	// logs is a command that shows the worker's log.
	logs() string
	render(program string, command Command) (string, error)
	// user is who the system's service runs as, and ownFiles what the manager opens as that user.
	user() string
	ownFiles() []string
	// leaveRoot amends the file of a service that runs as root, and returns its command. Any other comes back as it is, with none.
	leaveRoot(text string) (string, *Command, error)
	state(ctx context.Context) (State, error)
	// start reads the file, and also arranges for a start after each reboot.
	start(ctx context.Context) error
	// stop returns once the worker has ended.
	stop(ctx context.Context) error
	// remove deletes the file of a stopped service.
	remove(ctx context.Context) error
	// afterReboot does what it can to start a user's service without that user, or says what stands in the way.
	afterReboot(ctx context.Context) (caveat string)
}

// Service is one account's worker service, installed or not.
type Service struct {
	manager manager
	account Account
	// program is the service's own copy of kfarm. The original may be in a temporary
	// place, or, for the system's service, in one that another user can write to.
	program string
	// Progress is told of waits and caveats.
	Progress func(format string, args ...any)
}

// New returns the account's service under "systemd" or "launchd". It touches nothing.
func New(managerName string, account Account) (*Service, error) {
	if !account.isSystem() && !filepath.IsAbs(account.Home) {
		return nil, errors.New("a user's service is kept in the home directory, but HOME does not name one")
	}
	s := &Service{account: account, program: account.path("usr/local/libexec/kfarm/kfarm", ".local/libexec/kfarm/kfarm"), Progress: func(string, ...any) {}}
	switch managerName {
	case "systemd":
		s.manager = systemd{account}
	case "launchd":
		s.manager = launchd{account}
	default:
		return nil, fmt.Errorf("the service manager must be systemd or launchd, not %q", managerName)
	}
	return s, nil
}

// File is where the unit or property list is kept.
func (s *Service) File() string { return s.manager.file() }

// Render returns the unit or property list.
func (s *Service) Render(command Command) (string, error) {
	if err := command.check(s.program); err != nil {
		return "", err
	}
	return s.manager.render(s.program, command)
}

// Install makes a copy of program the service, in place of any earlier one, and starts it.
// It calls prepare while no worker is running. If that fails, the earlier service goes on as it was.
func (s *Service) Install(ctx context.Context, program string, command Command, prepare func() error) error {
	text, err := s.Render(command)
	if err != nil {
		return err
	}
	return s.replace(ctx, func() error {
		if err := prepare(); err != nil {
			return err
		}
		if err := s.copyProgram(program); err != nil {
			return err
		}
		if err := s.handOver(ctx, command); err != nil {
			return err
		}
		return writeFile(s.File(), []byte(text), 0o644)
	})
}

// ErrNotInstalled means that the account has no service.
var ErrNotInstalled = errors.New("the worker's service is not installed for this user")

// Upgrade restarts the service with a copy of program, and the settings that it has.
// One that runs as root is moved to a user of its own, and stays the same machine.
func (s *Service) Upgrade(ctx context.Context, program string) error {
	if !s.installed() {
		return ErrNotInstalled
	}
	before, err := os.ReadFile(s.File())
	if err != nil {
		return err
	}
	text, command, err := s.manager.leaveRoot(string(before))
	if err != nil {
		return fmt.Errorf(`%s cannot be read (%w); "kfarm worker install" replaces it`, s.File(), err)
	}
	return s.replace(ctx, func() error {
		if err := s.copyProgram(program); err != nil || command == nil {
			return err
		}
		if err := s.handOver(ctx, *command); err != nil {
			return err
		}
		s.Progress("the worker now runs as the user %s, not as root", s.manager.user())
		return writeFile(s.File(), []byte(text), 0o644)
	})
}

func (s *Service) replace(ctx context.Context, change func() error) error {
	before, err := s.stop(ctx)
	if err != nil {
		return err
	}
	err = change()
	// From here on, not even Ctrl-C should leave the machine without its worker.
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		if before.Active {
			err = errors.Join(err, s.manager.start(ctx))
		}
		return err
	}
	if caveat := s.manager.afterReboot(ctx); caveat != "" {
		s.Progress("%s", caveat)
	}
	if err := s.manager.start(ctx); err != nil {
		return err
	}
	return s.confirmRunning(ctx)
}

// stop returns the state that the service was in.
func (s *Service) stop(ctx context.Context) (State, error) {
	state, err := s.manager.state(ctx)
	if err != nil || !state.Active {
		return state, err
	}
	s.Progress("stopping the worker, which finishes its job first")
	if err := s.manager.stop(ctx); err != nil {
		return state, fmt.Errorf("stopping the worker (the service is otherwise unchanged): %w", err)
	}
	return state, nil
}

// Uninstall stops and removes the service, or reports ErrNotInstalled. The machine's identity stays.
func (s *Service) Uninstall(ctx context.Context) error {
	before, err := s.stop(ctx)
	switch {
	case err != nil:
		return err
	case s.installed():
		if err := s.manager.remove(ctx); err != nil {
			return err
		}
	case !before.Active:
		return ErrNotInstalled
	}
	if err := os.Remove(s.program); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = os.Remove(filepath.Dir(s.program)) // It stays if someone has put more there.
	return nil
}

func (s *Service) installed() bool {
	_, err := os.Stat(s.File())
	return err == nil
}

func (s *Service) copyProgram(from string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return writeFile(s.program, content, 0o755)
}

// writeFile renames a new file into place. macOS kills a signed program whose file is rewritten.
func writeFile(path string, content []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := atomicfile.Write(path, content); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

// run returns a manager's output. Its error holds what the manager said.
func run(ctx context.Context, program string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, bytes.TrimSpace(output))
	}
	return string(output), nil
}
