// Package temporal runs the real Temporal server inside this process. No other package imports the server.
package temporal

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/primitives"
	sqliteschema "go.temporal.io/server/schema/sqlite"
	"go.temporal.io/server/temporal"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/internal/freeport"
)

// Namespace exists in every embedded server.
const Namespace = "kfarm"

const clusterName = "active"

// Server is a running Temporal, on loopback.
type Server struct {
	Address string
	// TLS is the only way in, and is nil for an open server.
	TLS    *tls.Config
	server temporal.Server
}

// Start runs a server that admits only this process, with its data and log in dir. Overrides are dynamic settings, by Temporal's names for them.
func Start(dir string, overrides map[string]any) (*Server, error) {
	keys, err := newPrivateTLS()
	if err != nil {
		return nil, err
	}
	return start(dir, overrides, keys)
}

// StartOpen runs a server that admits every local process, to stand for an external one in tests.
func StartOpen(dir string, overrides map[string]any) (*Server, error) {
	return start(dir, overrides, privateTLS{})
}

func start(dir string, overrides map[string]any, keys privateTLS) (*Server, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// A release with another schema starts a new file, and open runs resume from what Postgres holds.
	file := filepath.Join(dir, fmt.Sprintf("temporal-%s-%s.db", sqliteschema.Version, sqliteschema.VisibilityVersion))
	if err := createDatabase(file); err != nil {
		return nil, fmt.Errorf("creating Temporal's database: %w", err)
	}
	serverConfig, hosts, err := configure(file)
	if err != nil {
		return nil, err
	}
	logFile := filepath.Join(dir, "temporal.log")
	// Only the log of the latest start is kept.
	_ = os.Remove(logFile)
	server, err := temporal.NewServer(
		temporal.WithConfig(serverConfig),
		// Static hosts need no membership ports. Those for HTTP, metrics and pprof stay closed, since none is configured.
		temporal.WithStaticHosts(hosts),
		temporal.WithTLSConfigFactory(keys),
		// The worker service runs Temporal's own housekeeping workflows, which would only disturb measurements.
		temporal.ForServices([]string{string(primitives.FrontendService), string(primitives.HistoryService), string(primitives.MatchingService)}),
		temporal.WithDynamicConfigClient(Settings(overrides)),
		temporal.WithLogger(log.NewZapLogger(log.BuildZapLogger(log.Config{Level: "error", OutputFile: logFile}))),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()),
		temporal.WithClaimMapper(func(*config.Config) authorization.ClaimMapper { return authorization.NewNoopClaimMapper() }),
	)
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting Temporal (its log is %s): %w", logFile, err)
	}
	return &Server{Address: serverConfig.PublicClient.HostPort, TLS: keys.client, server: server}, nil
}

// Stop shuts the server down.
func (s *Server) Stop() error { return s.server.Stop() }

// Settings are the dynamic settings that a farm needs of its Temporal, with any overrides.
func Settings(overrides map[string]any) dynamicconfig.StaticClient {
	settings := dynamicconfig.StaticClient{
		// Otherwise the server reports its version, system and ID to Temporal's makers.
		dynamicconfig.EnableServerVersionCheck.Key(): false,
		// Priorities are strict only within one partition.
		dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
		dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,
		dynamicconfig.MatchingEnableFairness.Key():              true,
		// The default leaves 100 ms between one job and the next.
		dynamicconfig.TransferProcessorMaxPollRPS.Key(): 1000,
		// This scheduler runs in the history service. The older one needs the worker service, and so do the sentinels that keep the two apart.
		dynamicconfig.EnableCHASMSchedulerCreation.Key():         true,
		dynamicconfig.CHASMSchedulerCreationRolloutPercent.Key(): 100,
		dynamicconfig.EnableCHASMSchedulerSentinels.Key():        false,
	}
	for name, value := range overrides {
		settings[dynamicconfig.MakeKey(name)] = value
	}
	return settings
}

// createDatabase builds the file under another name, so that a crash cannot leave half a schema.
func createDatabase(file string) error {
	if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(file), ".new-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	draft := &config.SQL{
		PluginName: sqlite.PluginName, DatabaseName: filepath.Join(dir, "draft.db"),
		ConnectAttributes: map[string]string{"mode": "rwc", "synchronous": "off"},
	}
	if err := sqliteschema.SetupSchema(draft); err != nil {
		return err
	}
	namespace, err := sqliteschema.NewNamespaceConfig(clusterName, Namespace, false, nil)
	if err != nil {
		return err
	}
	if err := sqliteschema.CreateNamespaces(draft, namespace); err != nil {
		return err
	}
	content, err := os.ReadFile(draft.DatabaseName)
	if err != nil {
		return err
	}
	return atomicfile.Write(file, content)
}

func configure(file string) (*config.Config, map[primitives.ServiceName]static.Hosts, error) {
	const loopback, store = "127.0.0.1", "sqlite"
	c := &config.Config{Services: map[string]config.Service{}}
	hosts, chosen := map[primitives.ServiceName]static.Hosts{}, map[int]bool{}
	for _, name := range []primitives.ServiceName{primitives.FrontendService, primitives.HistoryService, primitives.MatchingService, primitives.WorkerService} {
		port, err := freeport.Reserve(0)
		// Not every system keeps a reserved port from being chosen again.
		for err == nil && chosen[port] {
			port, err = freeport.Reserve(0)
		}
		if err != nil {
			return nil, nil, err
		}
		chosen[port] = true
		c.Services[string(name)] = config.Service{RPC: config.RPC{GRPCPort: port, BindOnIP: loopback}}
		hosts[name] = static.SingleLocalHost(fmt.Sprint(loopback, ":", port))
	}
	frontend := hosts[primitives.FrontendService].Self
	c.PublicClient.HostPort = frontend
	c.Global.Membership.BroadcastAddress = loopback
	c.DCRedirectionPolicy.Policy = "noop"
	c.Persistence = config.Persistence{
		DefaultStore: store, VisibilityStore: store, NumHistoryShards: 1,
		DataStores: map[string]config.DataStore{store: {SQL: &config.SQL{
			PluginName: sqlite.PluginName, DatabaseName: file,
			ConnectAttributes: map[string]string{"mode": "rw", "journal_mode": "wal", "synchronous": "normal"},
		}}},
	}
	c.ClusterMetadata = &cluster.Config{
		FailoverVersionIncrement: 10, MasterClusterName: clusterName, CurrentClusterName: clusterName,
		ClusterInformation: map[string]cluster.ClusterInformation{clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: frontend}},
	}
	return c, hosts, nil
}
