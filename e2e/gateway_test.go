package e2e

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/taskqueue/v1"
	service "go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/job"
)

func TestGatewayConfinesAWorker(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	conn, err := grpc.NewClient(strings.TrimPrefix(f.URL, "http://"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer conn.Close()
	gateway := service.NewWorkflowServiceClient(conn)
	as := func(token string) context.Context {
		return metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+token)
	}
	poll := func(token, queue string) (*service.PollActivityTaskQueueResponse, error) {
		return gateway.PollActivityTaskQueue(as(token), &service.PollActivityTaskQueueRequest{TaskQueue: &taskqueue.TaskQueue{Name: queue}})
	}
	complete := func(token string, taskToken []byte, result job.Result) error {
		payloads, err := converter.GetDefaultDataConverter().ToPayloads(result)
		require.NoError(t, err)
		_, err = gateway.RespondActivityTaskCompleted(as(token), &service.RespondActivityTaskCompletedRequest{TaskToken: taskToken, Result: payloads})
		return err
	}
	requireCode := func(code codes.Code, err error) {
		t.Helper()
		require.Equal(t, code, status.Code(err), err)
	}

	mine, other := enrol(t, f, "mine"), enrol(t, f, "other")
	queue := api.MachineQueue(mine.MachineID)
	beat, _ := request(t, f, mine.Token, "POST", "/api/v1/worker/heartbeat", `{"protocol":2,"name":"mine","devices":[{"backend":"cpu","chip":"x"}]}`)
	require.Equal(t, http.StatusOK, beat)
	run := f.Start("run", "smoke", "--variant", "tuned", "--json", "--grace", "1s")

	_, err = poll(other.Token, queue)
	requireCode(codes.PermissionDenied, err)
	_, err = poll(newToken(f, api.RoleAdmin), queue)
	requireCode(codes.PermissionDenied, err)
	_, err = poll("", queue)
	requireCode(codes.Unauthenticated, err)
	task, err := poll(mine.Token, queue)
	require.NoError(t, err)

	const signatureBytes = 32
	requireCode(codes.PermissionDenied, complete(other.Token, task.GetTaskToken(), job.Result{}))
	requireCode(codes.PermissionDenied, complete(mine.Token, task.GetTaskToken()[signatureBytes:], job.Result{}))
	_, err = gateway.TerminateWorkflowExecution(as(mine.Token), &service.TerminateWorkflowExecutionRequest{WorkflowExecution: task.GetWorkflowExecution()})
	requireCode(codes.PermissionDenied, err)
	_, err = gateway.StartWorkflowExecution(as(mine.Token), &service.StartWorkflowExecutionRequest{WorkflowId: "x", WorkflowType: &common.WorkflowType{Name: "Run"}})
	requireCode(codes.PermissionDenied, err)

	var admitted []string
	descriptor := service.WorkflowService_ServiceDesc
	for _, method := range descriptor.Methods {
		err := conn.Invoke(as(other.Token), "/"+descriptor.ServiceName+"/"+method.MethodName, &emptypb.Empty{}, &emptypb.Empty{})
		if status.Code(err) != codes.PermissionDenied {
			admitted = append(admitted, method.MethodName)
		}
	}
	require.ElementsMatch(t, []string{"GetSystemInfo", "DescribeNamespace", "ShutdownWorker"}, admitted, "calls that need no queue and no task")

	// Even its own task cannot be answered with an impossible result.
	impossible := job.Result{Status: job.OK, MaxError: new(0.0), Timing: job.Timing{Seconds: new(-1.0)}}
	require.NoError(t, complete(mine.Token, task.GetTaskToken(), impossible))
	task, err = poll(mine.Token, queue)
	require.NoError(t, err)

	f.Must("machines", "retire", "mine")
	requireCode(codes.Unauthenticated, complete(mine.Token, task.GetTaskToken(), job.Result{}))
	_, err = poll(mine.Token, queue)
	requireCode(codes.Unauthenticated, err)

	results := farmtest.Decode[farmtest.Outcome](run.Wait().Expect(3)).Results
	require.Equal(t, []job.Status{job.Crashed, job.Lost}, statuses(results))
	require.Contains(t, results[0].Reason, "impossible result")
	require.Contains(t, results[1].Reason, "mine is retired")
}
