// Package httpapi is the orchestrator's HTTP API. It declares each route with the role that it needs, hands the request
// to the package of its feature, and turns that package's errors into HTTP statuses.
package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/dashboards"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/readiness"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/orchestrator/secrets"
)

// Server is what the routes depend on.
type Server struct {
	DB      *db.Pool
	Watcher *runs.Watcher
	Reader  db.Reader
	Runs    *runs.Service
	Secrets secrets.Vault
	Guard   *access.Guard
	Metrics http.Handler
	Log     *slog.Logger
	Health  *readiness.Monitor

	api huma.API
}

// Handler serves the API, the dashboard, /healthz and /metrics.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	config := huma.DefaultConfig("kernelfarm", "1")
	// The library's own document routes would need no token, and its docs page loads scripts from elsewhere.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	s.api = humago.New(mux, config)

	s.addTuningRoutes()
	s.addRunRoutes()
	s.addMachineRoutes()
	s.addWorkerRoutes()
	s.addTokenRoutes()
	s.addShareRoutes(mux)
	s.addSecretRoutes()
	s.addSQLRoutes()
	s.addBundleRoutes(mux)
	s.addUploadRoutes(mux)
	s.addArtifactRoutes(mux)
	s.addImportRoutes()
	s.addScheduleRoutes()
	s.addBisectionRoutes()
	s.addBackfillRoutes()
	s.addSeriesRoutes()
	s.addHistoryRoutes()
	s.addDiffRoutes()
	s.addAlertRoutes()
	s.addDashboardRoutes(mux)
	mux.HandleFunc("GET /healthz", s.serveLiveness)
	mux.Handle("GET /metrics", s.require(api.RoleRead, s.Metrics))
	mux.Handle("GET "+api.Prefix+"/openapi.json", s.require(api.RoleRead, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, s.api.OpenAPI())
	})))
	return dashboards.WithNotFoundPage(mux)
}

// route is an operation and the role that it needs.
type route struct {
	id, method, path, summary string
	role                      api.Role
}

func (r route) operation() huma.Operation {
	return huma.Operation{
		OperationID: r.id, Method: r.method, Path: api.Prefix + r.path, Summary: r.summary,
		Security: []map[string][]string{{"token": {string(r.role)}}},
	}
}

type (
	none                 struct{}
	withBody[T any]      struct{ Body T }
	tokenKey             struct{}
	handler[In, Out any] func(context.Context, *In) (Out, error)
)

// register adds a route, which so cannot lack a token check.
func register[In, Out any](s *Server, r route, handle handler[In, Out], adjust ...func(*huma.Operation)) {
	authenticate := func(ctx huma.Context, next func(huma.Context)) {
		request, w := humago.Unwrap(ctx)
		if token, ok := s.admit(w, request, r.role); ok {
			next(huma.WithValue(ctx, tokenKey{}, token))
		}
	}
	operation := r.operation()
	operation.Middlewares = huma.Middlewares{authenticate}
	operation.MaxBodyBytes, operation.BodyReadTimeout = access.MaxRequestBytes, time.Minute
	for _, change := range adjust {
		change(&operation)
	}
	huma.Register(s.api, operation, func(ctx context.Context, in *In) (*withBody[Out], error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, s.problem(ctx, err)
		}
		return &withBody[Out]{out}, nil
	})
}

func tokenOf(ctx context.Context) api.Token { return ctx.Value(tokenKey{}).(api.Token) }

func (s *Server) admit(w http.ResponseWriter, r *http.Request, role api.Role) (api.Token, bool) {
	token, err := s.Guard.AdmitRequest(r, role)
	if err == nil {
		return token, true
	}
	problem := s.problem(r.Context(), err)
	switch problem.GetStatus() {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, problem.GetStatus(), problem)
	return token, false
}

func (s *Server) require(role api.Role, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, ok := s.admit(w, r, role); ok {
			next.ServeHTTP(w, r)
		}
	})
}

// problem gives an error its HTTP status. The text of an unexpected one stays in the log.
func (s *Server) problem(ctx context.Context, err error) huma.StatusError {
	if known, ok := errors.AsType[huma.StatusError](err); ok {
		return known
	}
	if refusal, ok := errors.AsType[access.Refusal](err); ok {
		return huma.NewError(refusal.Status, refusal.Reason)
	}
	switch _, bad := errors.AsType[runs.BadRequest](err); {
	case bad, errors.Is(err, db.ErrInvalid):
		return huma.Error422UnprocessableEntity(err.Error())
	case errors.Is(err, db.ErrNotFound):
		return huma.Error404NotFound(err.Error())
	case errors.Is(err, db.ErrConflict):
		return huma.Error409Conflict(err.Error())
	}
	if ctx.Err() == nil {
		s.Log.Error("a request failed", "error", err)
	}
	return huma.Error503ServiceUnavailable("the farm could not answer; the orchestrator's log says why")
}

func (s *Server) serveLiveness(w http.ResponseWriter, _ *http.Request) {
	if failures := s.Health.Failures(); failures != "" {
		writeJSON(w, http.StatusServiceUnavailable, huma.Error503ServiceUnavailable(failures+"; the orchestrator's log says more"))
		return
	}
	writeJSON(w, http.StatusOK, api.Liveness{Status: "ok", FarmID: s.DB.FarmID})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// A failure here means that the client has gone.
	_ = json.NewEncoder(w).Encode(value)
}
