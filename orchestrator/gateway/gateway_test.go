package gateway_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/taskqueue/v1"
	ws "go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/gateway"
)

// upstream offers one task to every poll, and passes on the answers that get through to it. Any other call panics.
type upstream struct {
	ws.WorkflowServiceClient
	task    api.Task
	answers chan string
}

func (u upstream) PollActivityTaskQueue(context.Context, *ws.PollActivityTaskQueueRequest, ...grpc.CallOption) (*ws.PollActivityTaskQueueResponse, error) {
	input, err := converter.GetDefaultDataConverter().ToPayloads(u.task)
	return &ws.PollActivityTaskQueueResponse{TaskToken: []byte("task"), Input: input}, err
}

func (u upstream) RespondActivityTaskCompleted(_ context.Context, r *ws.RespondActivityTaskCompletedRequest, _ ...grpc.CallOption) (*ws.RespondActivityTaskCompletedResponse, error) {
	u.answers <- string(r.GetTaskToken()) + " completed in " + r.GetNamespace()
	return new(ws.RespondActivityTaskCompletedResponse), nil
}

func (u upstream) RespondActivityTaskFailed(_ context.Context, r *ws.RespondActivityTaskFailedRequest, _ ...grpc.CallOption) (*ws.RespondActivityTaskFailedResponse, error) {
	u.answers <- string(r.GetTaskToken()) + " failed as " + r.GetFailure().GetApplicationFailureInfo().GetType()
	return new(ws.RespondActivityTaskFailedResponse), nil
}

// lab is a gateway whose Temporal offers a job that belongs to the machine a.
type lab struct {
	*dbtest.Farm
	client  ws.WorkflowServiceClient
	answers chan string
	a       string
}

func withLab(test func(lab)) func(*dbtest.Farm) {
	return func(f *dbtest.Farm) {
		l := lab{Farm: f, a: f.AddMachine("a"), answers: make(chan string, 10)}
		_, tasks := f.StartRun("smoke", l.a)
		handler, err := (&gateway.Gateway{
			DB: f.DB, Guard: &access.Guard{DB: f.DB}, Temporal: upstream{task: tasks[0], answers: l.answers}, Namespace: "farm", Log: slog.New(slog.DiscardHandler),
		}).Handler()
		require.NoError(f.T, err)
		server := httptest.NewUnstartedServer(handler)
		server.Config.Protocols = new(http.Protocols)
		server.Config.Protocols.SetUnencryptedHTTP2(true)
		server.Start()
		defer server.Close()
		conn, err := grpc.NewClient(server.Listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
		require.NoError(f.T, err)
		defer conn.Close()
		l.client = ws.NewWorkflowServiceClient(conn)
		test(l)
		require.Empty(f.T, l.answers, "something else reached Temporal")
	}
}

func (l lab) with(secret string) context.Context {
	return metadata.AppendToOutgoingContext(l.T.Context(), "authorization", "Bearer "+secret)
}

// enrolled gives a machine a new token in place of its own.
func (l lab) enrolled(machineID string) context.Context {
	l.Exec(`UPDATE kfarm.tokens SET revoked_at = now() WHERE machine_id = $1 AND revoked_at IS NULL`, machineID)
	token, err := access.IssueToken(l.T.Context(), l.DB, api.TokenRequest{Role: api.RoleWorker}, &machineID)
	require.NoError(l.T, err)
	return l.with(token.Secret)
}

func (l lab) poll(ctx context.Context, machineID string) (taskToken []byte, code codes.Code) {
	task, err := l.client.PollActivityTaskQueue(ctx, &ws.PollActivityTaskQueueRequest{TaskQueue: &taskqueue.TaskQueue{Name: api.MachineQueue(machineID)}})
	return task.GetTaskToken(), status.Code(err)
}

func (l lab) complete(ctx context.Context, taskToken []byte) codes.Code {
	_, err := l.client.RespondActivityTaskCompleted(ctx, &ws.RespondActivityTaskCompletedRequest{TaskToken: taskToken, Namespace: "another"})
	return status.Code(err)
}

func TestGateway(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"only the machine that was handed a task can answer it": withLab(func(l lab) {
			a, b := l.enrolled(l.a), l.enrolled(l.AddMachine("b"))
			taskToken, code := l.poll(a, l.a)
			require.Equal(l.T, codes.OK, code)
			require.Equal(l.T, []string{l.a}, l.Texts(`SELECT machine_id::text FROM kfarm.jobs WHERE started_at IS NOT NULL`))
			require.Equal(l.T, codes.PermissionDenied, l.complete(b, taskToken))
			require.Equal(l.T, codes.PermissionDenied, l.complete(a, []byte("task")))
			require.Equal(l.T, codes.OK, l.complete(a, taskToken))
			require.Equal(l.T, "task completed in farm", <-l.answers)
		}),
		"a machine can poll its own queue, and make no other call": withLab(func(l lab) {
			b := l.enrolled(l.AddMachine("b"))
			_, code := l.poll(b, l.a)
			require.Equal(l.T, codes.PermissionDenied, code)
			_, err := l.client.ListWorkflowExecutions(b, new(ws.ListWorkflowExecutionsRequest))
			require.Equal(l.T, codes.PermissionDenied, status.Code(err))
		}),
		"a drained machine's task goes back untried": withLab(func(l lab) {
			a := l.enrolled(l.a)
			require.NoError(l.T, fleet.Hold(l.T.Context(), l.DB, l.a, api.Drained, api.MachineChange{}))
			taskToken, code := l.poll(a, l.a)
			require.Equal(l.T, codes.OK, code)
			require.Empty(l.T, taskToken)
			require.Equal(l.T, "task failed as "+api.NotNowError, <-l.answers)
		}),
		"it takes a worker's token that is in force": withLab(func(l lab) {
			ci, err := access.CreateToken(l.T.Context(), l.DB, api.TokenRequest{Role: api.RoleCI})
			require.NoError(l.T, err)
			retired := l.enrolled(l.a)
			require.NoError(l.T, fleet.Hold(l.T.Context(), l.DB, l.a, api.Retired, api.MachineChange{}))
			for ctx, want := range map[context.Context]codes.Code{
				l.T.Context(): codes.Unauthenticated, retired: codes.Unauthenticated, l.with(ci.Secret): codes.PermissionDenied,
			} {
				_, code := l.poll(ctx, l.a)
				require.Equal(l.T, want, code)
			}
		}),
	})
}
