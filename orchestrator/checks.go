package orchestrator

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"go.temporal.io/api/workflowservice/v1"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/readiness"
	"github.com/kernelfarm/kernelfarm/orchestrator/secrets"
)

// healthChecks are what /healthz stands for.
func (o *Orchestrator) healthChecks(config Config) []readiness.Check {
	return []readiness.Check{
		{Failure: "Postgres is down, read-only or full", Try: o.DB.CheckWritable},
		{Failure: "Temporal does not answer", Try: func(ctx context.Context) error {
			// Unlike Temporal's own health check, this reads its database.
			_, err := o.Runs.Temporal.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: config.Temporal.Namespace})
			return err
		}},
		{Failure: "the store of files takes no writes", Try: o.Runs.Content.Check},
		readiness.Folders(config.Folders...),
	}
}

// warnOfSetUp logs what only the farm's owner can mend, and what need not keep the rest of the farm from running.
func warnOfSetUp(ctx context.Context, reader db.Reader, vault secrets.Vault, log *slog.Logger) {
	if statements, err := reader.MissingLimits(ctx); err != nil {
		log.Warn("the limits of the read-only login could not be read", "error", err)
	} else if len(statements) > 0 {
		log.Warn("users' SQL can fill the database's disk or memory until a superuser runs this in the farm's database", "sql", strings.Join(statements, "; "))
	}
	// An outage of the database is reported by what it stops.
	stored, _ := vault.List(ctx, "")
	for _, secret := range stored {
		if secret.Problem != "" {
			log.Warn(fmt.Sprintf("the secret %s cannot be used: %s", secret.Name, secret.Problem), "project", secret.Project)
		}
	}
}
