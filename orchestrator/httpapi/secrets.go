package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/orchestrator/secrets"
)

type secretsQuery struct {
	Project string `query:"project" maxLength:"200" doc:"The default is all projects."`
}

type secretPath struct {
	Name    string `path:"name"`
	Project string `query:"project" required:"true" maxLength:"200"`
}

type secretUpload struct {
	Name    string `path:"name"`
	Project string `query:"project" required:"true" maxLength:"200"`
	Body    api.SecretValue
}

type heldJobPath struct {
	JobID int64 `path:"id"`
}

func (s *Server) addSecretRoutes() {
	register(s, route{"set-secret", http.MethodPut, "/secrets/{name}", "Store or replace a secret, which is never shown again", api.RoleAdmin},
		func(ctx context.Context, in *secretUpload) (api.Secret, error) {
			secret, err := s.Secrets.Set(ctx, in.Project, in.Name, in.Body.Value)
			if err == nil {
				s.Log.Info("a secret was set", "project", in.Project, "name", in.Name, "token", tokenOf(ctx).ID)
			}
			return secret, err
		})
	register(s, route{"list-secrets", http.MethodGet, "/secrets", "List secrets, without their values", api.RoleRead},
		func(ctx context.Context, in *secretsQuery) ([]api.Secret, error) {
			return s.Secrets.List(ctx, in.Project)
		})
	register(s, route{"delete-secret", http.MethodDelete, "/secrets/{name}", "Delete a secret", api.RoleAdmin},
		func(ctx context.Context, in *secretPath) (api.Secret, error) {
			return secrets.Delete(ctx, s.DB, in.Project, in.Name)
		})
	register(s, route{"get-job-secrets", http.MethodGet, "/worker/jobs/{id}/secrets", "Get the secrets that the job in hand names", api.RoleWorker},
		func(ctx context.Context, in *heldJobPath) (map[string]string, error) {
			project, names, err := secrets.OfJob(ctx, s.DB, in.JobID, tokenOf(ctx).MachineID)
			if err != nil {
				return nil, err
			}
			return s.Secrets.Values(ctx, project, names)
		})
}

// requireProject keeps a token from starting jobs under the name, and so with the secrets and caches, of a project that is not its own.
func requireProject(ctx context.Context, request api.RunRequest) error {
	allowed := tokenOf(ctx).OnlyProjects
	if allowed == nil {
		return nil
	}
	suite, err := runs.SuiteOf(request)
	if err != nil {
		return unprocessable(err)
	}
	if project := cmp.Or(request.Project, suite.Project); !slices.Contains(allowed, project) {
		return huma.Error403Forbidden(fmt.Sprintf("this token may start jobs only for %s, not for the project %s", strings.Join(allowed, ", "), project))
	}
	return nil
}
