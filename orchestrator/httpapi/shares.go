package httpapi

import (
	"context"
	"encoding/json"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/dashboards/queries"
	"github.com/kernelfarm/kernelfarm/internal/fair"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/artifacts"
	"github.com/kernelfarm/kernelfarm/orchestrator/shares"
)

// maxSharedQueriesAtOnce is apart from the dashboard's, so that strangers do not hold up the team.
const maxSharedQueriesAtOnce = 3

type sharePath struct {
	ID int64 `path:"id"`
}

func (s *Server) addShareRoutes(mux *http.ServeMux) {
	register(s, route{"create-share", http.MethodPost, "/shares", "Make a link to a run or a chart; its secret is shown this once", api.RoleRead},
		func(ctx context.Context, in *withBody[api.ShareRequest]) (api.Share, error) {
			return shares.Create(ctx, s.DB, tokenOf(ctx), in.Body)
		})
	register(s, route{"list-shares", http.MethodGet, "/shares", "List this token's working links, or for an admin all", api.RoleRead},
		func(ctx context.Context, _ *none) ([]api.Share, error) { return access.Shares(ctx, s.DB, tokenOf(ctx)) })
	register(s, route{"revoke-share", http.MethodPost, "/shares/{id}/revoke", "End a link for good", api.RoleRead},
		func(ctx context.Context, in *sharePath) (api.Share, error) {
			return access.RevokeShare(ctx, s.DB, tokenOf(ctx), in.ID)
		})
	s.addSharedRoutes(mux)
}

var errNotShared = huma.Error403Forbidden("the link does not show this")

// addSharedRoutes adds all that a link's holder can reach: under /shared, the few routes that the two pages use.
func (s *Server) addSharedRoutes(mux *http.ServeMux) {
	// A handler that has written its own answer returns nil.
	add := func(method, path string, handle func(http.ResponseWriter, *http.Request, api.Share) (any, error)) {
		mux.HandleFunc(method+" "+api.Prefix+"/shared"+path, func(w http.ResponseWriter, r *http.Request) {
			var answer any
			w.Header().Set("Cache-Control", "no-store")
			share, err := s.Guard.AdmitShare(r.Context(), r.Header.Get("Authorization"))
			if err == nil {
				answer, err = handle(w, r, share)
			}
			if err != nil {
				problem := s.problem(r.Context(), err)
				writeJSON(w, problem.GetStatus(), problem)
			} else if answer != nil {
				writeJSON(w, http.StatusOK, answer)
			}
		})
	}
	isShown := func(r *http.Request, share api.Share) bool {
		return share.RunID != 0 && r.PathValue("id") == strconv.FormatInt(share.RunID, 10)
	}

	add(http.MethodGet, "", func(_ http.ResponseWriter, _ *http.Request, share api.Share) (any, error) {
		// Its name and its maker are for the team.
		return map[string]any{"page": share.Page, "expires_at": share.ExpiresAt}, nil
	})
	add(http.MethodGet, "/runs/{id}/results", func(_ http.ResponseWriter, r *http.Request, share api.Share) (any, error) {
		if !isShown(r, share) {
			return nil, errNotShared
		}
		// The page has the results from a query, so this skips them.
		return s.Watcher.AwaitProgress(r.Context(), s.DB, share.RunID, math.MaxInt32/2, 1, 0)
	})
	add(http.MethodGet, "/runs/{id}/artifacts", func(_ http.ResponseWriter, r *http.Request, share api.Share) (any, error) {
		if !isShown(r, share) {
			return nil, errNotShared
		}
		return artifacts.List(r.Context(), s.DB, share.RunID, 0, artifactsPerPage)
	})
	add(http.MethodGet, "/artifacts/{id}", func(w http.ResponseWriter, r *http.Request, share api.Share) (any, error) {
		id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
		switch shown, err := shares.ShowsArtifact(r.Context(), s.DB, share, id); {
		case err != nil:
			return nil, err
		case !shown:
			return nil, errNotShared
		}
		return nil, s.getArtifact(w, r, api.Token{})
	})
	slots := fair.NewSlots(maxSharedQueriesAtOnce)
	add(http.MethodPost, "/dashboard/{name}", func(w http.ResponseWriter, r *http.Request, share api.Share) (any, error) {
		query, found := queries.Find(r.PathValue("name"))
		if !found || !shares.Allows(share, query.Name) {
			return nil, errNotShared
		}
		values, err := readValues(w, r, query)
		if err != nil {
			return nil, unprocessable(err)
		}
		sql, err := shares.Confine(r.Context(), s.DB, share, query.SQL)
		if err != nil {
			return nil, err
		}
		if err := s.takeSlot(r.Context(), slots, share.ID, w); err != nil {
			return nil, err
		}
		rows, err := s.Reader.Query(r.Context(), sql, values...)
		return api.DashboardAnswer{QueryResult: rows}, err
	})
}

func readValues(w http.ResponseWriter, r *http.Request, query queries.Query) ([]string, error) {
	const maxBytes = 256 << 10
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(time.Minute))
	var given map[string]string
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBytes)).Decode(&given); err != nil {
		return nil, err
	}
	_ = control.SetReadDeadline(time.Time{})
	return query.Bind(given)
}
