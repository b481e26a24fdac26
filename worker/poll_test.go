package worker

import (
	"context"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
)

// scriptedGateway hands out one task, and fails its heartbeats with the given codes in turn.
type scriptedGateway struct {
	workflowservice.UnimplementedWorkflowServiceServer
	tasks   chan *workflowservice.PollActivityTaskQueueResponse
	answers chan codes.Code
}

func (g *scriptedGateway) DescribeNamespace(context.Context, *workflowservice.DescribeNamespaceRequest) (*workflowservice.DescribeNamespaceResponse, error) {
	return &workflowservice.DescribeNamespaceResponse{}, nil
}

func (g *scriptedGateway) PollActivityTaskQueue(ctx context.Context, _ *workflowservice.PollActivityTaskQueueRequest) (*workflowservice.PollActivityTaskQueueResponse, error) {
	select {
	case task := <-g.tasks:
		return task, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (g *scriptedGateway) RecordActivityTaskHeartbeat(context.Context, *workflowservice.RecordActivityTaskHeartbeatRequest) (*workflowservice.RecordActivityTaskHeartbeatResponse, error) {
	if code, more := <-g.answers; more {
		return nil, status.Error(code, "scripted")
	}
	return nil, status.Error(codes.NotFound, "the job was given up")
}

func TestAJobOutlastsAnOutageUntilTheFarmGivesItUp(t *testing.T) {
	testenv.Slow(t)
	gateway := &scriptedGateway{tasks: make(chan *workflowservice.PollActivityTaskQueueResponse, 1), answers: make(chan codes.Code, 100)}
	for range 2 {
		gateway.answers <- codes.Unavailable
		gateway.answers <- codes.DeadlineExceeded
	}
	close(gateway.answers)
	gateway.tasks <- &workflowservice.PollActivityTaskQueueResponse{
		TaskToken: []byte("task"), ActivityType: &common.ActivityType{Name: api.ExecuteActivity},
		WorkflowType: &common.WorkflowType{}, WorkflowExecution: &common.WorkflowExecution{WorkflowId: "lane"},
		ScheduledTime: timestamppb.Now(), StartedTime: timestamppb.Now(), StartToCloseTimeout: durationpb.New(3 * time.Minute),
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	workflowservice.RegisterWorkflowServiceServer(server, gateway)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	farm, err := client.New(listener.Addr().String(), "", client.Options{})
	require.NoError(t, err)
	ended := make(chan error, 1)
	stop, err := Poll(farm, api.Identity{MachineID: "m"}, slog.New(slog.DiscardHandler), func(ctx context.Context, _ api.Task) (job.Result, error) {
		heartbeatActivity(ctx)
		ended <- context.Cause(ctx)
		return job.Result{}, nil
	})
	require.NoError(t, err)
	defer stop()
	require.ErrorContains(t, <-ended, "the job was given up")
}
