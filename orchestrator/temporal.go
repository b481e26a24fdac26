package orchestrator

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/kernelfarm/kernelfarm/internal/temporallog"
)

// TemporalConfig says how to reach Temporal.
type TemporalConfig struct {
	Address   string
	Namespace string
	// TLS is nil for a plain connection.
	TLS    *tls.Config
	APIKey string
}

func dialTemporal(ctx context.Context, config TemporalConfig, log *slog.Logger) (client.Client, error) {
	options := client.Options{
		HostPort: config.Address, Namespace: config.Namespace, Logger: temporallog.New(log),
		ConnectionOptions:       client.ConnectionOptions{TLS: config.TLS},
		WorkerHeartbeatInterval: -1,
	}
	if config.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(config.APIKey)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("connecting to Temporal at %s: %w", config.Address, err)
	}
	if err := ensureNamespace(ctx, c.WorkflowService(), config.Namespace); err != nil {
		c.Close()
		return nil, fmt.Errorf("the Temporal namespace %q: %w", config.Namespace, err)
	}
	return c, nil
}

// historyRetention only serves debugging: results live in Postgres.
const historyRetention = 72 * time.Hour

// ensureNamespace registers the namespace on a self-hosted server that lacks it.
func ensureNamespace(ctx context.Context, service workflowservice.WorkflowServiceClient, name string) error {
	_, err := service.DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: name})
	if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); !missing {
		return err
	}
	_, err = service.RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
		Namespace: name, WorkflowExecutionRetentionPeriod: durationpb.New(historyRetention),
	})
	if _, raced := errors.AsType[*serviceerror.NamespaceAlreadyExists](err); raced {
		return nil
	}
	return err
}
