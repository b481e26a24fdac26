package postgres

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/pause"
)

// The wait before a restart doubles from the first to the longest, and starts over once a server has lasted a while.
const (
	firstRestartWait   = 250 * time.Millisecond
	longestRestartWait = 30 * time.Second
	steadyUptime       = time.Minute
)

// KeepRunning starts the server again whenever it dies, with the same data and URL. It takes s over: only stop ends it.
func (s *Server) KeepRunning(log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		s.keepRunning(ctx, log).Stop()
	}()
	return func() {
		cancel()
		<-stopped
	}
}

// keepRunning returns the last server that started.
func (s *Server) keepRunning(ctx context.Context, log *slog.Logger) *Server {
	current := s
	for wait := firstRestartWait; ; {
		started := time.Now()
		select {
		case <-ctx.Done():
			return current
		case <-current.exited:
		}
		if time.Since(started) > steadyUptime {
			wait = firstRestartWait
		}
		// The next start empties the file.
		output, _ := os.ReadFile(filepath.Join(s.config.Dir, logFileName))
		log.Error("the embedded Postgres has ended; starting it again", "its_log", lastLines(output))
		for {
			if pause.For(ctx, wait) != nil {
				return current
			}
			wait = min(2*wait, longestRestartWait)
			next, err := current.restart(ctx)
			if err == nil {
				current = next
				break
			}
			log.Error("the embedded Postgres does not start", "error", err, "next_try_in", wait)
		}
		log.Info("the embedded Postgres runs again")
	}
}

// restart never creates data or takes another port, as Start would: the farm is still connecting to this one.
func (s *Server) restart(ctx context.Context) (*Server, error) {
	l, err := newLauncher(s.config.Binaries, s.config.Dir)
	if err != nil {
		return nil, err
	}
	defer l.close()
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	if err := stopOrphan(ctx, filepath.Join(s.config.Dir, dataDirName)); err != nil {
		return nil, err
	}
	next := &Server{config: s.config, login: s.login}
	return next, next.run(ctx, l, s.config.Dir)
}
