// Package postgres runs a private Postgres server, on loopback and with a password.
package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/internal/freeport"
	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

const (
	dataDirName = "data"
	logFileName = "postgres.log"
	owner       = "kfarm"
	// startLimit allows for recovery after a crash.
	startLimit = 2 * time.Minute
)

// Config says where the server keeps its files and finds its programs.
type Config struct {
	Dir string
	// Binaries is a directory with initdb and postgres. If empty, they are looked for, and failing that downloaded.
	Binaries string
	// Mirror replaces the address that binaries are downloaded from.
	Mirror string
	// MemoryMiB, if set, bounds the private memory of each of the server's processes, on Linux. A statement that needs more fails alone.
	MemoryMiB int
}

// login is kept between starts, so that a URL given to psql stays valid.
type login struct {
	Password string `json:"password"`
	Port     int    `json:"port"`
}

// Server is a running Postgres.
type Server struct {
	// config names the binaries that were found.
	config  Config
	login   login
	process *os.Process
	exited  chan struct{}
}

// Start creates the server's data if there is none, and runs it. Only one process may use config.Dir at a time.
func Start(ctx context.Context, config Config) (*Server, error) {
	// Others may pass through, because under root Postgres is another user. Each file guards itself.
	if err := errors.Join(os.MkdirAll(config.Dir, 0o711), os.Chmod(config.Dir, 0o711)); err != nil {
		return nil, err
	}
	dataDir := filepath.Join(config.Dir, dataDirName)
	version, err := os.ReadFile(filepath.Join(dataDir, "PG_VERSION"))
	fresh := errors.Is(err, fs.ErrNotExist)
	if err != nil && !fresh {
		return nil, err
	}
	major, _ := strconv.Atoi(strings.TrimSpace(string(version)))
	binaries, err := findBinaries(ctx, config, major)
	if err != nil {
		return nil, err
	}
	l, err := newLauncher(binaries, config.Dir)
	if err != nil {
		return nil, err
	}
	defer l.close()

	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	if err := stopOrphan(ctx, dataDir); err != nil {
		return nil, err
	}
	config.Binaries = binaries
	s := &Server{config: config}
	if err := s.loadLogin(filepath.Join(config.Dir, loginFileName), fresh); err != nil {
		return nil, err
	}
	if fresh {
		if err := s.initialize(l, config.Dir); err != nil {
			return nil, err
		}
	}
	if err := s.run(ctx, l, config.Dir); err != nil {
		return nil, err
	}
	return s, nil
}

// URL is the owner's login to a database on this server.
func (s *Server) URL(database string) string {
	return fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s?sslmode=disable", owner, s.login.Password, s.login.Port, database)
}

// Database is the one that Start makes.
const Database = "kfarm"

// Exited is closed when the server has ended, for whatever reason.
func (s *Server) Exited() <-chan struct{} { return s.exited }

// Stop shuts the server down cleanly.
func (s *Server) Stop() {
	_ = s.process.Signal(syscall.SIGINT)
	// If a checkpoint takes too long, an immediate shutdown loses nothing either: the next start recovers.
	impatient := time.AfterFunc(30*time.Second, func() { _ = s.process.Signal(syscall.SIGQUIT) })
	defer impatient.Stop()
	<-s.exited
}

func (s *Server) loadLogin(path string, fresh bool) error {
	if fresh {
		s.login.Password = rand.Text()
	} else if err := atomicfile.ReadJSON(path, &s.login); err != nil {
		return fmt.Errorf("reading the password of the embedded Postgres: %w", err)
	}
	port, err := freeport.Reserve(s.login.Port)
	if err != nil || port == s.login.Port {
		return err
	}
	s.login.Port = port
	return atomicfile.WriteJSON(path, s.login)
}

// initialize builds the data under another name, so that a crash cannot leave half a cluster.
func (s *Server) initialize(l *launcher, dir string) error {
	leftovers, _ := filepath.Glob(filepath.Join(dir, ".new-cluster-*"))
	for _, leftover := range leftovers {
		_ = os.RemoveAll(leftover)
	}
	draft, err := os.MkdirTemp(dir, ".new-cluster-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	passwordFile := filepath.Join(draft, "password")
	if err := errors.Join(os.WriteFile(passwordFile, []byte(s.login.Password), 0o600), l.give(passwordFile), l.give(draft)); err != nil {
		return err
	}
	theirDraft := filepath.Join(l.dir, filepath.Base(draft))
	output, err := l.command("initdb", "--pgdata", filepath.Join(theirDraft, dataDirName), "--pwfile", filepath.Join(theirDraft, "password"),
		"--username", owner, "--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w: %s", err, lastLines(output))
	}
	return os.Rename(filepath.Join(draft, dataDirName), filepath.Join(dir, dataDirName))
}

// run starts the server and waits until it answers.
func (s *Server) run(ctx context.Context, l *launcher, dir string) error {
	logPath := filepath.Join(dir, logFileName)
	for {
		if err := s.launch(l, logPath); err != nil {
			return fmt.Errorf("starting Postgres: %w", err)
		}
		err := s.awaitReady(ctx)
		if err == nil {
			return nil
		}
		s.Stop()
		log, _ := os.ReadFile(logPath)
		// The children of a killed server take a moment to notice and let go of its memory.
		if !strings.Contains(string(log), "pre-existing shared memory block") || pause.For(ctx, pollInterval) != nil {
			return fmt.Errorf("starting Postgres: %w: %s", err, lastLines(log))
		}
	}
}

func (s *Server) launch(l *launcher, logPath string) error {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := l.command("postgres", "-D", filepath.Join(l.dir, dataDirName), "-p", strconv.Itoa(s.login.Port),
		"-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=", "-c", "jit=off", "-c", "log_checkpoints=off")
	if s.config.MemoryMiB > 0 && runtime.GOOS == "linux" {
		limitMemory(cmd, s.config.MemoryMiB)
	}
	cmd.Stdout, cmd.Stderr = log, log
	stopWithParent(cmd.SysProcAttr)
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// The thread that starts the server has to live as long as it does.
		runtime.LockOSThread()
		defer close(exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait()
		}
	}()
	err = <-started
	s.process, s.exited = cmd.Process, exited
	return err
}

// limitMemory stands in for a setting that Postgres lacks. Without it one query can grow until the kernel kills something.
// Go cannot set a limit between fork and exec, so a shell does. It fails only where the limit is lower already.
func limitMemory(cmd *exec.Cmd, mib int) {
	cmd.Path = "/bin/sh"
	cmd.Args = append([]string{"sh", "-c", fmt.Sprintf(`ulimit -d %d; exec "$@"`, mib<<10), "sh"}, cmd.Args...)
}

func (s *Server) awaitReady(ctx context.Context) error {
	for {
		err := db.CreateDatabase(ctx, s.URL("postgres"), Database)
		select {
		case <-s.exited:
			return errors.New("it exited")
		default:
		}
		if err == nil || pause.For(ctx, pollInterval) != nil {
			return err
		}
	}
}

func lastLines(output []byte) string {
	const most = 5
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return strings.Join(lines[max(0, len(lines)-most):], "\n")
}
