// Command services runs a Postgres and a Temporal that belong to no farm, for tests of external services.
// It is a program of its own, so that test binaries need not link the Temporal server.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/temporal"
)

func main() {
	withPostgres := flag.Bool("postgres", true, "run Postgres too")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: services [-postgres=false] DIRECTORY")
	}
	if err := serve(flag.Arg(0), *withPostgres); err != nil {
		log.Fatal(err)
	}
}

// serve writes how to reach the services to services.json in dir, and runs them until SIGTERM.
func serve(dir string, withPostgres bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var superuser string
	if withPostgres {
		database, err := postgres.Start(ctx, postgres.Config{
			Dir: filepath.Join(dir, "postgres"), Binaries: os.Getenv("KFARM_POSTGRES_BIN"), Mirror: os.Getenv("KFARM_POSTGRES_MIRROR"),
		})
		if err != nil {
			return err
		}
		defer database.Stop()
		superuser = database.URL("postgres")
	}
	server, err := temporal.StartOpen(filepath.Join(dir, "temporal"), nil)
	if err != nil {
		return err
	}
	settings := map[string]any{}
	for key, value := range temporal.Settings(nil) {
		settings[key.String()] = value
	}
	description, err := json.Marshal(map[string]any{"Superuser": superuser, "Temporal": server.Address, "Settings": settings})
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "services.json"), description, 0o600)
	}
	if err == nil {
		fmt.Fprintln(os.Stderr, "services ready")
		<-ctx.Done()
	}
	return errors.Join(err, server.Stop())
}
