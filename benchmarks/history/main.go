// Command history fills an embedded Postgres with a year of a made-up lab, and times the views and the
// dashboard's queries on it, beside the bare tables.
//
//	go run ./benchmarks/history --dir /var/tmp/history
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
	"github.com/kernelfarm/kernelfarm/orchestrator/changes"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
)

type settings struct {
	postgres postgres.Config
	lab      samplefarm.Options
	rounds   int
	only     string
	warm     bool
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	s := settings{lab: samplefarm.Options{Days: 365}}
	command := &cobra.Command{
		Use:          "history --dir DIR",
		Short:        "Time the views and the dashboard's queries on a large history",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(command *cobra.Command, _ []string) error {
			return run(command.Context(), s, command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.StringVar(&s.postgres.Dir, "dir", "", "where the database is kept, about 1 GB a million results; one that is there is used again")
	flags.StringVar(&s.postgres.Binaries, "postgres-bin", os.Getenv("KFARM_POSTGRES_BIN"), "directory with initdb and postgres")
	flags.IntVar(&s.lab.Results, "results", 10_000_000, "results in a new database")
	flags.IntVar(&s.lab.Racks, "racks", 4, "racks of eight machines in a new database")
	flags.IntVar(&s.rounds, "rounds", 11, "times that each query runs")
	flags.StringVar(&s.only, "only", "", "only the queries whose name holds this text")
	flags.BoolVar(&s.warm, "warm", true, "read the database into the system's cache first")
	return command
}

func run(ctx context.Context, s settings, out io.Writer) error {
	if s.postgres.Dir == "" || s.rounds < 1 || s.lab.Results < 1 || s.lab.Racks < 1 {
		return errors.New("give --dir, and at least 1 for --rounds, --results and --racks")
	}
	server, err := postgres.Start(ctx, s.postgres)
	if err != nil {
		return err
	}
	defer server.Stop()
	url := server.URL(postgres.Database)
	farm, err := db.Open(ctx, url)
	if err != nil {
		return err
	}
	defer farm.Close()
	if err := fillIfEmpty(ctx, farm, url, s.lab, out); err != nil {
		return err
	}
	if err := detectChanges(ctx, farm, out); err != nil {
		return err
	}
	if _, err := farm.Exec(ctx, addNotes); err != nil {
		return err
	}
	if s.warm {
		if err := readAll(filepath.Join(s.postgres.Dir, "data", "base")); err != nil {
			return err
		}
	}
	b, err := newBench(ctx, farm, url)
	if err != nil {
		return err
	}
	defer b.Close()
	return b.run(ctx, s.rounds, s.only, out)
}

// addTrouble loses the first result of each series that the queries are asked about, and leaves the oldest run open.
const addTrouble = `
	UPDATE kfarm.results SET status = 'lost', reason = 'the machine went offline', regression = NULL, max_error = NULL,
		seconds = NULL, wall_seconds = NULL, device_seconds = NULL, cycles = NULL, spread = NULL, timer = NULL, stop = NULL, batch = NULL, samples = NULL
	WHERE id IN (
		SELECT (SELECT id FROM kfarm.results WHERE series_id = s.id ORDER BY measured_at LIMIT 1)
		FROM kfarm.series s WHERE suite = 'training' AND variant = 'tuned');
	UPDATE kfarm.runs SET state = 'running', verdict = NULL, finished_at = NULL WHERE id = (SELECT min(id) FROM kfarm.runs)`

const addNotes = `
	INSERT INTO kfarm.alert_notes (alert_id, written_at, author, action, note)
	SELECT id, now(), 'benchmark', 'noted', 'Looking into it.' FROM kfarm.alerts WHERE id NOT IN (SELECT alert_id FROM kfarm.alert_notes)`

func fillIfEmpty(ctx context.Context, farm *db.Pool, url string, lab samplefarm.Options, out io.Writer) error {
	if machines, err := fleet.Machines(ctx, farm); err != nil || len(machines) > 0 {
		return err
	}
	start := time.Now()
	lab.End = start
	if _, err := samplefarm.Fill(ctx, url, lab); err != nil {
		return err
	}
	if _, err := farm.Exec(ctx, addTrouble); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "filled in %s\n", time.Since(start).Round(time.Second))
	return err
}

func detectChanges(ctx context.Context, farm *db.Pool, out io.Writer) (err error) {
	start := time.Now()
	for behind := true; behind && err == nil; {
		behind, err = changes.Detect(ctx, farm)
	}
	if took := time.Since(start); err == nil && took > time.Second {
		_, err = fmt.Fprintf(out, "found the training suite's steps in %s\n", took.Round(time.Second))
	}
	return err
}

func readAll(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			// Postgres is running, and removes files of its own.
			return nil
		} else if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(io.Discard, file)
		return err
	})
}
