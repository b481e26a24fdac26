package httpapi

import (
	"context"
	"mime"
	"net/http"
	"path"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/artifacts"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

const artifactsPerPage = 1000

type artifactsQuery struct {
	ID    int64 `path:"id"`
	After int64 `query:"after" minimum:"0" doc:"The last artifact_id of the page before."`
}

func (s *Server) addArtifactRoutes(mux *http.ServeMux) {
	register(s, route{"get-run-artifacts", http.MethodGet, "/runs/{id}/artifacts", "Get a page of the list of a run's files", api.RoleRead},
		func(ctx context.Context, in *artifactsQuery) ([]api.Artifact, error) {
			if _, err := runs.GetOrdinary(ctx, s.DB, in.ID); err != nil {
				return nil, err
			}
			return artifacts.List(ctx, s.DB, in.ID, in.After, artifactsPerPage)
		})
	s.registerStream(mux, route{"get-artifact", http.MethodGet, "/artifacts/{id}", "Download a job's file, or a range of it", api.RoleRead}, "id", s.getArtifact)
	s.registerStream(mux, route{"upload-artifact", http.MethodPut, "/worker/jobs/{id}/artifact", "Upload a file of the job in hand", api.RoleWorker}, "id", s.putArtifact)
}

func (s *Server) putArtifact(w http.ResponseWriter, r *http.Request, token api.Token) error {
	// What is not a number is job 0, which does not exist.
	jobID, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	query := r.URL.Query()
	size, err := strconv.ParseInt(query.Get("size"), 10, 64)
	artifact := job.Artifact{Side: query.Get("side"), File: query.Get("file"), Size: size, SHA256: query.Get("sha256"), LeftOut: query.Get("left_out")}
	if err != nil || artifact.LeftOut == "" && size != r.ContentLength {
		return huma.Error422UnprocessableEntity("the size must be that of the body")
	}
	upload := artifacts.Upload{JobID: jobID, MachineID: token.MachineID, Batch: query.Get("batch"), Artifact: artifact}
	if err := artifacts.Put(r.Context(), s.DB, s.Runs.Content, upload, r.Body); err != nil {
		return blameSender(err)
	}
	writeJSON(w, http.StatusOK, none{})
	return nil
}

func (s *Server) getArtifact(w http.ResponseWriter, r *http.Request, _ api.Token) error {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	artifact, err := artifacts.Get(r.Context(), s.DB, id)
	if err != nil {
		return err
	}
	blob, err := s.Runs.Content.OpenBlob(r.Context(), artifact.SHA256)
	if err != nil {
		return err
	}
	defer blob.Close()
	// A job may write a page with scripts, which must never run with the dashboard's session.
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(artifact.File)}))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	w.Header().Set("Cache-Control", "no-store")
	http.ServeContent(w, r, "", time.Time{}, blob)
	return nil
}
