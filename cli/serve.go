//go:build !slim

package cli

import (
	"crypto/tls"
	"errors"
	"net"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/orchestrator/changes"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres"
)

const edition = "full"

func requireServers() error { return nil }

// serveFlags are the settings of a farm, however it is started.
type serveFlags struct {
	config      embedded.Config
	temporalTLS temporalTLSFlags
	webhookURL  string
	alertDelay  time.Duration
	localWorker bool
	store       storeFlags
	worker      workerFlags
	logging     logFlags
}

type temporalTLSFlags struct {
	enabled                   bool
	caFile, certFile, keyFile string
}

func (s *serveFlags) addFlags(flags *pflag.FlagSet, localWorker bool) {
	c := &s.config
	addPostgresFlags(flags, &c.DatabaseURL, &c.Postgres)
	flags.StringVar(&c.ReaderURL, "sql-url", "", "read-only login for users' SQL (default: one that the orchestrator creates)")
	flags.DurationVar(&c.SQLTimeout, "sql-timeout", 30*time.Second, "longest that a user's SQL statement may run")
	flags.IntVar(&c.SQLTempMiB, "sql-temp-mib", db.DefaultTempMiB, "most temporary files that a user's SQL statement may write, for each process that works on it")
	flags.IntVar(&c.Postgres.MemoryMiB, "postgres-memory-mib", 512, "most private memory for each process of the embedded Postgres, on Linux")
	flags.StringVar(&c.SecretsKey.Text, "secrets-key", "", "key for secrets, as 64 hexadecimal digits; KFARM_SECRETS_KEY keeps it out of process lists (default: secrets.key in the data directory)")
	flags.StringVar(&c.Temporal.Address, "temporal-address", "", "HOST:PORT of Temporal (default: an embedded server)")
	flags.StringVar(&c.Temporal.Namespace, "temporal-namespace", "kfarm", "namespace at --temporal-address; it is registered if missing")
	flags.StringVar(&c.Temporal.APIKey, "temporal-api-key", "", "API key for Temporal, which turns TLS on")
	flags.BoolVar(&s.temporalTLS.enabled, "temporal-tls", false, "reach Temporal over TLS")
	flags.StringVar(&s.temporalTLS.caFile, "temporal-ca-file", "", "PEM file of the authority that signed Temporal's certificate")
	flags.StringVar(&s.temporalTLS.certFile, "temporal-tls-cert", "", "PEM client certificate for Temporal")
	flags.StringVar(&s.temporalTLS.keyFile, "temporal-tls-key", "", "PEM key of that certificate")
	flags.DurationVar(&c.CanaryInterval, "canary-interval", 15*time.Minute, "time between a healthy machine's canaries")
	flags.StringVar(&s.webhookURL, "alert-webhook", "", "Slack-compatible URL to post new alerts to; KFARM_ALERT_WEBHOOK keeps it out of process lists")
	flags.DurationVar(&s.alertDelay, "alert-delay", 5*time.Minute, "how long an alert waits for other machines' results before it is posted, and the least time between posts")
	flags.BoolVar(&s.localWorker, "local-worker", localWorker, "also run this machine's worker")
	s.store.addFlags(flags)
	s.worker.addFlags(flags)
	s.logging.addFlags(flags)
}

func addPostgresFlags(flags *pflag.FlagSet, databaseURL *string, config *postgres.Config) {
	flags.StringVar(databaseURL, "database-url", "", "Postgres database of the farm's own (default: an embedded server)")
	flags.StringVar(&config.Binaries, "postgres-bin", "", "directory with initdb and postgres (default: those installed, or else a download)")
	flags.StringVar(&config.Mirror, "postgres-mirror", "", "URL to download Postgres from instead of its usual place")
}

func (t temporalTLSFlags) config(hasAPIKey bool) (*tls.Config, error) {
	if t == (temporalTLSFlags{}) && !hasAPIKey {
		return nil, nil
	}
	config, err := client.TLSConfig(t.caFile)
	if err != nil || t.certFile == "" && t.keyFile == "" {
		return config, err
	}
	config.Certificates, err = loadCertificate(t.certFile, t.keyFile)
	return config, err
}

func loadCertificate(certFile, keyFile string) ([]tls.Certificate, error) {
	if certFile == "" || keyFile == "" {
		return nil, badinput.Errorf("a TLS certificate and its key must be given together")
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, badinput.Errorf("the TLS certificate %s: %w", certFile, err)
	}
	return []tls.Certificate{certificate}, nil
}

func (s *serveFlags) serve(cmd *cobra.Command, g *globals) (err error) {
	config := s.config
	config.Dir = localfarm.Dir(g.dataDir)
	if config.Log, err = s.logging.logger(); err != nil {
		return err
	}
	if err := s.store.apply(&config); err != nil {
		return err
	}
	if config.Temporal.TLS, err = s.temporalTLS.config(config.Temporal.APIKey != ""); err != nil {
		return badinput.Mark(err)
	}
	switch {
	case config.Temporal.TLS != nil && config.Temporal.Address == "":
		return badinput.Errorf("the TLS settings and the API key for Temporal need --temporal-address")
	case config.SQLTimeout < time.Millisecond || config.CanaryInterval < time.Second:
		return badinput.Errorf("--sql-timeout must be at least 1ms, and --canary-interval at least 1s")
	case config.SQLTempMiB < 1 || config.SQLTempMiB > 1<<20 || config.Postgres.MemoryMiB < 256 || config.Postgres.MemoryMiB > 1<<20:
		return badinput.Errorf("--sql-temp-mib must be at least 1, --postgres-memory-mib at least 256, and both at most %d", 1<<20)
	}
	if err := config.SecretsKey.Check(); err != nil {
		return badinput.Mark(err)
	}
	if s.webhookURL != "" {
		if config.Webhook, err = changes.NewWebhook(s.webhookURL, s.alertDelay, g.insecureHTTP); err != nil {
			return badinput.Mark(err)
		}
	}
	if s.localWorker {
		s.worker.sandbox.private = append(s.worker.sandbox.private, s.temporalTLS.keyFile, s.store.directory())
		workerConfig, err := s.worker.config(g, config.Log)
		if err != nil {
			return err
		}
		config.Worker = &workerConfig
	}
	err = embedded.Serve(cmd.Context(), config)
	if errors.Is(err, localfarm.ErrRunning) {
		return badinput.Mark(err)
	}
	return err
}

func serveCommands(g *globals) []*cobra.Command {
	var onDemand serveFlags
	hidden := &cobra.Command{
		Use: onDemandCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			onDemand.config.OnDemand, onDemand.config.Listen = true, "127.0.0.1:0"
			return onDemand.serve(cmd, g)
		},
	}
	onDemand.addFlags(hidden.Flags(), true)
	return []*cobra.Command{serveCommand(g), hidden}
}

func serveCommand(g *globals) *cobra.Command {
	var flags serveFlags
	var certFile, keyFile string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the orchestrator",
		Long: `Run the orchestrator: the workflows, the dashboard, the API under /api/v1, SQL for Postgres clients and the workers' gateway, on one port.

Postgres and Temporal are embedded unless others are named. The first token is written to admin.token in the data directory.`,
		Example: "  kfarm serve --local-worker\n  kfarm serve --listen :7480 --tls-cert farm.pem --tls-key farm.key",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			host, _, err := net.SplitHostPort(flags.config.Listen)
			switch {
			case err != nil:
				return badinput.Errorf("--listen must be HOST:PORT or :PORT: %w", err)
			case certFile != "" || keyFile != "":
				if flags.config.Certificates, err = loadCertificate(certFile, keyFile); err != nil {
					return err
				}
			case !client.IsLoopback(host) && !g.insecureHTTP:
				return badinput.Errorf("--listen %s is beyond loopback, where plain HTTP would expose tokens: give --tls-cert and --tls-key, or, behind a proxy that does TLS, --insecure-http", flags.config.Listen)
			}
			flags.worker.sandbox.private = []string{keyFile}
			flags.config.Ready = g.printWelcome
			return flags.serve(cmd, g)
		},
	}
	cmd.Flags().StringVar(&flags.config.Listen, "listen", "127.0.0.1:7480", "address to listen on")
	cmd.Flags().StringVar(&certFile, "tls-cert", "", "PEM certificate chain to serve")
	cmd.Flags().StringVar(&keyFile, "tls-key", "", "PEM key of that certificate")
	flags.addFlags(cmd.Flags(), false)
	return cmd
}
