package worker

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/kernelfarm/kernelfarm/api/client"
)

// Reach checks that both the farm's API and its gateway answer. A proxy may well pass only the first.
func Reach(ctx context.Context, farm *client.Client) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if _, err := farm.Liveness(ctx); err != nil {
		return err
	}
	transport := insecure.NewCredentials()
	if farm.TLS != nil {
		transport = credentials.NewTLS(farm.TLS)
	}
	conn, err := grpc.NewClient(farm.HostPort(), grpc.WithTransportCredentials(transport))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	// With no token, the gateway's refusal is the proof that it was reached.
	_, err = workflowservice.NewWorkflowServiceClient(conn).GetSystemInfo(ctx, &workflowservice.GetSystemInfoRequest{})
	if err == nil || status.Code(err) == codes.Unauthenticated {
		return nil
	}
	return fmt.Errorf("the farm's API answers, but not its gateway (a proxy in between must pass gRPC): %w", err)
}
