package httpapi

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

func (s *Server) addUploadRoutes(mux *http.ServeMux) {
	s.registerStream(mux, route{"upload-result", http.MethodPut, "/worker/jobs/{id}/result", "Upload a large result of the job in hand", api.RoleWorker}, "id", s.putResult)
}

func (s *Server) putResult(w http.ResponseWriter, r *http.Request, token api.Token) error {
	upload, err := io.ReadAll(http.MaxBytesReader(w, r.Body, api.MaxUploadBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("the result is past the limit of %d MiB", api.MaxUploadBytes>>20))
	} else if err != nil {
		return err
	}
	// What is not a number is job 0, which does not exist.
	jobID, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err := runs.PutUpload(r.Context(), s.DB, jobID, token.MachineID, upload); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, none{})
	return nil
}
