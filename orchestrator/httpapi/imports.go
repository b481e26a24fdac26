package httpapi

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/orchestrator/imports"
)

func (s *Server) addImportRoutes() {
	backend := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[api.Import](), false, "").Properties["backend"]
	for _, name := range kernels.Names() {
		backend.Enum = append(backend.Enum, name)
	}
	backend.PrecomputeMessages()
	register(s, route{"import", http.MethodPost, "/imports", "Store results that were measured elsewhere", api.RoleCI},
		func(ctx context.Context, in *withBody[api.Import]) (api.Imported, error) {
			for _, run := range in.Body.Runs {
				if err := labels.CheckName(run.Machine); err != nil {
					return api.Imported{}, unprocessable(err)
				}
			}
			return imports.Store(ctx, s.DB, in.Body)
		},
		func(o *huma.Operation) { o.MaxBodyBytes, o.BodyReadTimeout = api.MaxImportBytes, 10*time.Minute })
}
