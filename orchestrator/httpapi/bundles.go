package httpapi

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/orchestrator/content"
)

type bundlePath struct {
	Digest string `path:"digest"`
}

func (s *Server) addBundleRoutes(mux *http.ServeMux) {
	register(s, route{"keep-bundle", http.MethodPost, "/bundles/{digest}/keep", "Ask whether a bundle is stored, and keep it if so", api.RoleCI},
		func(ctx context.Context, in *bundlePath) (api.BundleStatus, error) {
			present, err := s.Runs.Content.KeepBundle(ctx, in.Digest)
			return api.BundleStatus{Present: present}, err
		})
	register(s, route{"missing-blobs", http.MethodPost, "/blobs/missing", "Ask which of these files are not stored, and keep the others", api.RoleCI},
		func(ctx context.Context, in *withBody[api.Digests]) (api.Digests, error) {
			missing, err := s.Runs.Content.MissingBlobs(ctx, in.Body.Digests)
			return api.Digests{Digests: missing}, err
		})
	upload := func(r route, parameter string, put func(*http.Request) error) {
		s.registerStream(mux, r, parameter, func(w http.ResponseWriter, request *http.Request, _ api.Token) error {
			if err := put(request); err != nil {
				return blameSender(err)
			}
			writeJSON(w, http.StatusOK, api.BundleStatus{Present: true})
			return nil
		})
	}
	upload(route{"put-bundle", http.MethodPut, "/bundles/{digest}", "Upload a gzipped tar of files under its SHA-256", api.RoleCI}, "digest", s.putArchive)
	upload(route{"put-blob", http.MethodPut, "/blobs/{digest}", "Upload one file, such as an asset, under its SHA-256", api.RoleCI}, "digest", s.putBlob)
	upload(route{"put-blobs", http.MethodPost, "/blobs", "Upload a gzipped tar of files, each named by its SHA-256", api.RoleCI}, "",
		func(r *http.Request) error { return s.Runs.Content.PutBlobs(r.Context(), r.Body) })
	upload(route{"put-manifest", http.MethodPut, "/bundles/{digest}/manifest", "Make a bundle of uploaded files, as the command line does", api.RoleCI}, "digest",
		func(r *http.Request) error {
			return s.Runs.Content.PutManifest(r.Context(), r.PathValue("digest"), r.Body)
		})
	s.registerStream(mux, route{"get-bundle", http.MethodGet, "/worker/jobs/{id}/bundle", "Download the files of the job in hand", api.RoleWorker}, "id", s.getBundle)
	s.registerStream(mux, route{"get-asset", http.MethodGet, "/worker/jobs/{id}/asset", "Download an asset of the job in hand, or a range of it", api.RoleWorker}, "id", s.getAsset)
}

// registerStream is register for a body that is too large to hold in memory. The path has at most one parameter.
func (s *Server) registerStream(mux *http.ServeMux, r route, parameter string, handle func(http.ResponseWriter, *http.Request, api.Token) error) {
	operation := r.operation()
	if parameter != "" {
		operation.Parameters = []*huma.Param{{Name: parameter, In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}}
	}
	operation.Responses = map[string]*huma.Response{"200": {Description: "OK"}}
	if r.method != http.MethodGet {
		bytes := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
		operation.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/gzip": bytes, "application/octet-stream": bytes}}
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

func blameSender(err error) error {
	if _, refused := errors.AsType[content.Refusal](err); refused {
		return unprocessable(err)
	}
	return err
}

var errLargeArchive = huma.NewError(http.StatusRequestEntityTooLarge, "the bundle is past the limit of "+strconv.Itoa(bundle.MaxHandMadeBytes>>20)+" MiB")

// putArchive receives into a file first, since the sender need not say the size.
func (s *Server) putArchive(r *http.Request) error {
	if r.ContentLength > bundle.MaxHandMadeBytes {
		return errLargeArchive
	}
	file, err := atomicfile.Scratch("")
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := io.Copy(file, io.LimitReader(r.Body, bundle.MaxHandMadeBytes+1))
	switch _, ourDisk := errors.AsType[*fs.PathError](err); {
	case ourDisk:
		return err
	case err != nil:
		return unprocessable(err)
	case size > bundle.MaxHandMadeBytes:
		return errLargeArchive
	}
	return s.Runs.Content.PutArchive(r.Context(), r.PathValue("digest"), size, io.NewSectionReader(file, 0, size))
}

func (s *Server) putBlob(r *http.Request) error {
	digest := r.PathValue("digest")
	switch err := s.Runs.Content.CheckSize(r.ContentLength); {
	case err != nil:
		return huma.NewError(http.StatusRequestEntityTooLarge, err.Error())
	case !bundle.IsDigest(digest):
		return huma.Error422UnprocessableEntity("the digest must be 64 lower-case hexadecimal digits")
	case r.ContentLength < 0:
		return huma.NewError(http.StatusLengthRequired, "the upload needs a Content-Length")
	}
	return s.Runs.Content.PutBlob(r.Context(), digest, r.ContentLength, r.Body)
}

// digestOfJob is the digest that a worker asks for, if its job names it.
func (s *Server) digestOfJob(r *http.Request, token api.Token) (string, error) {
	// What is not a number is job 0, which does not exist.
	jobID, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	digest := r.URL.Query().Get("digest")
	return digest, content.CheckJobNames(r.Context(), s.DB, jobID, token.MachineID, digest)
}

// getBundle may fail halfway, which the worker's check of the digest catches.
func (s *Server) getBundle(w http.ResponseWriter, r *http.Request, token api.Token) error {
	digest, err := s.digestOfJob(r, token)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/gzip")
	return s.Runs.Content.WriteBundle(r.Context(), w, digest)
}

func (s *Server) getAsset(w http.ResponseWriter, r *http.Request, token api.Token) error {
	digest, err := s.digestOfJob(r, token)
	if err != nil {
		return err
	}
	blob, err := s.Runs.Content.OpenBlob(r.Context(), digest)
	if err != nil {
		return err
	}
	defer blob.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, blob)
	return nil
}
