package worker

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	temporalclient "go.temporal.io/sdk/client"
	temporalworker "go.temporal.io/sdk/worker"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/internal/temporallog"
	"github.com/kernelfarm/kernelfarm/job"
)

// Poll takes a machine's tasks from the gateway, one at a time. stop waits for the current one.
func Poll(farm *client.Client, machine api.Identity, log *slog.Logger, execute func(context.Context, api.Task) (job.Result, error)) (stop func(), err error) {
	gateway, err := temporalclient.NewLazyClient(temporalclient.Options{
		HostPort: farm.HostPort(),
		ConnectionOptions: temporalclient.ConnectionOptions{
			TLS: farm.TLS.Clone(), DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(ignoreHeartbeatOutages)},
		},
		HeadersProvider:         bearer(machine.Token),
		Identity:                machine.MachineID,
		Logger:                  temporallog.New(log),
		WorkerHeartbeatInterval: -1,
	})
	if err != nil {
		return nil, err
	}
	const longerThanAnyJob = 72 * time.Hour
	poller := temporalworker.New(gateway, api.MachineQueue(machine.MachineID), temporalworker.Options{
		DisableWorkflowWorker:              true,
		MaxConcurrentActivityExecutionSize: 1,
		MaxConcurrentActivityTaskPollers:   1,
		MaxHeartbeatThrottleInterval:       activityHeartbeat / 2,
		WorkerStopTimeout:                  longerThanAnyJob,
	})
	poller.RegisterActivityWithOptions(execute, activity.RegisterOptions{Name: api.ExecuteActivity})
	if err := poller.Start(); err != nil {
		gateway.Close()
		return nil, fmt.Errorf("reaching the gateway (a proxy in between must pass gRPC): %w", err)
	}
	return func() {
		poller.Stop()
		gateway.Close()
	}, nil
}

// bearer sends the machine's token with each call to the gateway.
type bearer string

func (b bearer) GetHeaders(context.Context) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

// ignoreHeartbeatOutages hides a job's unanswered heartbeats from the SDK, which would cancel the job for a single one
// that took a second. If the farm has given the job up by the time that it answers, it says so.
func ignoreHeartbeatOutages(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, send grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if method != workflowservice.WorkflowService_RecordActivityTaskHeartbeat_FullMethodName {
		return send(ctx, method, request, reply, conn, options...)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), api.HeartbeatInterval)
	defer cancel()
	if err := send(ctx, method, request, reply, conn, options...); status.Code(err) == codes.NotFound {
		return err
	}
	return nil
}
