package worker

import (
	"context"
	"fmt"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// secretsFor asks over HTTP, which keeps the values out of Temporal's history. They stay in memory, for this job only.
func (a *agent) secretsFor(ctx context.Context, task api.Task) (supervise.Secrets, error) {
	secrets := supervise.Secrets{Token: a.identity.Token}
	if len(task.Spec.SecretNames()) == 0 {
		return secrets, nil
	}
	err := a.farm.Retry(ctx, client.RetryPolicy{MaxOutage: 20 * time.Second}, func() (err error) {
		secrets.Values, err = a.farm.JobSecrets(ctx, task.JobID)
		return err
	})
	if err != nil {
		return secrets, fmt.Errorf("fetching the job's secrets: %w", err)
	}
	return secrets, nil
}
