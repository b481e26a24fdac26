package httpapi

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/internal/bundle"
)

type bundlePath struct {
	Digest string `path:"digest"`
}

func (s *Server) addBundleRoutes(mux *http.ServeMux) {
	register(s, route{"keep-bundle", http.MethodPost, "/bundles/{digest}/keep", "Ask whether a bundle is stored, and keep it if so", api.RoleCI},
		func(ctx context.Context, in *bundlePath) (api.BundleStatus, error) {
			present, err := s.Store.KeepBundle(ctx, in.Digest)
			return api.BundleStatus{Present: present}, err
		})
	s.registerStream(mux, route{"put-bundle", http.MethodPut, "/bundles/{digest}", "Upload a gzipped tar of files under its SHA-256", api.RoleCI}, "digest", s.putBundle)
	s.registerStream(mux, route{"get-bundle", http.MethodGet, "/worker/jobs/{id}/bundle", "Download the files of the job in hand", api.RoleWorker}, "id", s.getBundle)
}

// registerStream is register for a body that is too large to hold in memory. The path has one parameter.
func (s *Server) registerStream(mux *http.ServeMux, r route, parameter string, handle func(http.ResponseWriter, *http.Request, api.Token) error) {
	operation := r.operation()
	operation.Parameters = []*huma.Param{{Name: parameter, In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}}
	operation.Responses = map[string]*huma.Response{"200": {Description: "OK"}}
	if r.method == http.MethodPut {
		content := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
		operation.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/gzip": content}}
	}
	s.api.OpenAPI().AddOperation(&operation)
	mux.HandleFunc(r.method+" "+operation.Path, func(w http.ResponseWriter, request *http.Request) {
		token, ok := s.admit(w, request, r.role)
		if !ok {
			return
		}
		if err := handle(w, request, token); err != nil {
			problem := s.problem(request.Context(), err)
			writeJSON(w, problem.GetStatus(), problem)
		}
	})
}

// putBundle receives into a file first, so that a slow upload holds no connection to the database.
func (s *Server) putBundle(w http.ResponseWriter, r *http.Request, _ api.Token) error {
	digest := r.PathValue("digest")
	if r.ContentLength > bundle.MaxPackedBytes {
		return huma.NewError(http.StatusRequestEntityTooLarge, "the bundle is past the limit of "+strconv.Itoa(bundle.MaxPackedBytes>>20)+" MiB")
	}
	file, err := atomicfile.Scratch("")
	if err != nil {
		return err
	}
	defer file.Close()
	err = bundle.Copy(file, r.Body, digest)
	if _, ourDisk := errors.AsType[*fs.PathError](err); ourDisk {
		return err
	} else if err != nil {
		return unprocessable(err)
	}
	if err := s.Store.PutBundle(r.Context(), digest, io.NewSectionReader(file, 0, bundle.MaxPackedBytes)); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, api.BundleStatus{Present: true})
	return nil
}

// getBundle may fail halfway, which the worker's check of the digest catches.
func (s *Server) getBundle(w http.ResponseWriter, r *http.Request, token api.Token) error {
	// What is not a number is job 0, which does not exist.
	jobID, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	digest, err := s.Store.BundleOfJob(r.Context(), jobID, token.MachineID, r.URL.Query().Get("digest"))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/gzip")
	return s.Store.CopyBundle(r.Context(), w, digest)
}
