// Package gateway is a worker's only way to Temporal. It admits the few calls
// that an activity worker needs, for the machine's own queue and the tasks
// that were handed to it. Temporal's own roles are too coarse for that.
package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/namespace/v1"
	"go.temporal.io/api/proxy"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

// maxMessageBytes holds the largest result, and is half of Temporal's own limit on a payload.
const maxMessageBytes = 1 << 20

// Gateway is what the gRPC handler depends on.
type Gateway struct {
	DB        *db.Pool
	Guard     *access.Guard
	Temporal  workflowservice.WorkflowServiceClient
	Namespace string
	Log       *slog.Logger
}

// Handler serves gRPC, so that it can share the orchestrator's port.
func (g *Gateway) Handler() (http.Handler, error) {
	// The worker's headers hold its token, which is none of Temporal's business.
	service, err := proxy.NewWorkflowServiceProxyServer(proxy.WorkflowServiceProxyOptions{Client: g.Temporal, DisableHeaderForwarding: true})
	if err != nil {
		return nil, err
	}
	server := grpc.NewServer(grpc.UnaryInterceptor(g.intercept), grpc.MaxRecvMsgSize(maxMessageBytes))
	workflowservice.RegisterWorkflowServiceServer(server, service)
	return server, nil
}

// IsGRPC tells the gateway's requests from the API's.
func IsGRPC(r *http.Request) bool {
	return r.ProtoMajor == 2 && strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc")
}

func (g *Gateway) intercept(ctx context.Context, request any, info *grpc.UnaryServerInfo, forward grpc.UnaryHandler) (any, error) {
	token, err := g.admit(ctx)
	if err != nil {
		return nil, err
	}
	// own lets a call about a task through, if the task was handed to this machine.
	own := func(taskToken *[]byte, namespaceName *string) (any, error) {
		opened, ok := unseal(g.DB.SigningKey, token.MachineID, *taskToken)
		if !ok {
			return nil, g.deny(token, "that task was not handed to this machine")
		}
		*taskToken, *namespaceName = opened, g.Namespace
		return forward(ctx, request)
	}
	switch r := request.(type) {
	case *workflowservice.PollActivityTaskQueueRequest:
		return g.poll(ctx, token, r)
	case *workflowservice.RecordActivityTaskHeartbeatRequest:
		return own(&r.TaskToken, &r.Namespace)
	case *workflowservice.RespondActivityTaskCompletedRequest:
		return own(&r.TaskToken, &r.Namespace)
	case *workflowservice.RespondActivityTaskFailedRequest:
		return own(&r.TaskToken, &r.Namespace)
	case *workflowservice.RespondActivityTaskCanceledRequest:
		return own(&r.TaskToken, &r.Namespace)

	// Answered here, with no capabilities, so that every kind of Temporal looks the same and the SDK asks for nothing more.
	case *workflowservice.GetSystemInfoRequest:
		return &workflowservice.GetSystemInfoResponse{}, nil
	case *workflowservice.DescribeNamespaceRequest:
		return &workflowservice.DescribeNamespaceResponse{
			NamespaceInfo: &namespace.NamespaceInfo{Name: r.GetNamespace(), State: enums.NAMESPACE_STATE_REGISTERED},
		}, nil
	case *workflowservice.ShutdownWorkerRequest:
		return &workflowservice.ShutdownWorkerResponse{}, nil
	default:
		return nil, g.deny(token, "a worker may not call "+info.FullMethod)
	}
}

func (g *Gateway) admit(ctx context.Context) (api.Token, error) {
	authorization := strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ",")
	token, err := g.Guard.Admit(ctx, authorization, api.RoleWorker)
	if err == nil {
		return token, nil
	}
	refusal, _ := errors.AsType[access.Refusal](err)
	switch refusal.Status {
	case http.StatusUnauthorized:
		return token, status.Error(codes.Unauthenticated, refusal.Reason)
	case http.StatusForbidden:
		return token, status.Error(codes.PermissionDenied, refusal.Reason)
	case http.StatusTooManyRequests:
		return token, status.Error(codes.ResourceExhausted, refusal.Reason)
	default:
		return token, status.Error(codes.Unavailable, "the farm's database does not answer")
	}
}

func (g *Gateway) deny(token api.Token, reason string) error {
	g.Log.Warn("the gateway refused a call", "machine", token.Name, "reason", reason)
	return status.Error(codes.PermissionDenied, reason)
}

func (g *Gateway) poll(ctx context.Context, token api.Token, r *workflowservice.PollActivityTaskQueueRequest) (*workflowservice.PollActivityTaskQueueResponse, error) {
	queue := api.MachineQueue(token.MachineID)
	if r.GetTaskQueue().GetName() != queue {
		return nil, g.deny(token, "a machine may poll only its own queue")
	}
	// Temporal refuses a poll without a deadline, and itself ends one after a minute.
	ctx, cancel := context.WithTimeout(ctx, 70*time.Second)
	defer cancel()
	// A fresh request, so that a worker cannot set the queue's rate limit or versioning.
	task, err := g.Temporal.PollActivityTaskQueue(ctx, &workflowservice.PollActivityTaskQueueRequest{
		Namespace: g.Namespace,
		TaskQueue: &taskqueue.TaskQueue{Name: queue, Kind: enums.TASK_QUEUE_KIND_NORMAL},
		Identity:  token.Name,
	})
	if err != nil || len(task.GetTaskToken()) == 0 {
		return task, err
	}
	if err := g.claim(ctx, token, task); err != nil {
		// The workflow will wait, or choose another machine.
		_, err = g.Temporal.RespondActivityTaskFailed(context.WithoutCancel(ctx), &workflowservice.RespondActivityTaskFailedRequest{
			Namespace: g.Namespace, TaskToken: task.GetTaskToken(), Identity: token.Name,
			Failure: temporal.GetDefaultFailureConverter().ErrorToFailure(temporal.NewApplicationError(err.Error(), api.NotNowError)),
		})
		return &workflowservice.PollActivityTaskQueueResponse{}, err
	}
	task.TaskToken = seal(g.DB.SigningKey, token.MachineID, task.GetTaskToken())
	return task, nil
}

// claim checks that the machine may start the task now. A poll can be a minute old by then.
func (g *Gateway) claim(ctx context.Context, token api.Token, polled *workflowservice.PollActivityTaskQueueResponse) error {
	if _, err := g.admit(ctx); err != nil {
		return err
	}
	var task api.Task
	if err := converter.GetDefaultDataConverter().FromPayloads(polled.GetInput(), &task); err != nil {
		return err
	}
	claimed, err := runs.Claim(ctx, g.DB, task.JobID, token.MachineID)
	if err == nil && !claimed {
		return errors.New("the machine could not take the job just then")
	}
	return err
}
