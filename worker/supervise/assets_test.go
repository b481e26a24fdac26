package supervise

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

// assetServer gives a model, and notes each request's path and range.
type assetServer struct {
	*httptest.Server
	mutex sync.Mutex
	asked []string
}

var model = strings.Repeat("weights ", 1000)

func startAssetServer(t *testing.T) *assetServer {
	s := new(assetServer)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		s.asked = append(s.asked, strings.TrimSpace(r.URL.Path+" "+r.Header.Get("Range")))
		s.mutex.Unlock()
		switch {
		case r.URL.Path == "/absent":
			http.NotFound(w, r)
		case r.URL.Path == "/huge":
			w.Header().Set("Content-Length", fmt.Sprint(int64(job.MaxAssetBytes+1)))
		case r.URL.Path == "/no-ranges":
			_, _ = fmt.Fprint(w, model)
		case r.URL.Path == "/cut.bin" && r.Header.Get("Range") == "":
			w.Header().Set("Content-Length", fmt.Sprint(len(model)))
			_, _ = fmt.Fprint(w, model[:3000])
		default:
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(model))
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *assetServer) takeAsked() (asked []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	asked, s.asked = s.asked, nil
	return asked
}

func TestAssets(t *testing.T) {
	server := startAssetServer(t)
	digest, err := bundle.Sum(strings.NewReader(model))
	require.NoError(t, err)
	var s *Supervisor
	fresh := func() { s = &Supervisor{Config: protocol.Config{CacheDir: t.TempDir()}} }
	provide := func(path, digest string, run int64) *trial {
		command := &job.Command{Assets: []job.Asset{{Variable: "MODEL", URL: server.URL + path, SHA256: digest}}}
		next := &trial{spec: job.Spec{Op: job.CommandOp, Command: command, Workspace: &job.Workspace{Run: run}}}
		require.NoError(t, s.provideAssets(t.Context(), next, nil))
		require.Empty(t, command.Env, "the spec may be another job's too")
		return next
	}
	requireModel := func(path string, asked ...string) string {
		t.Helper()
		got := provide(path, digest, 1)
		require.Nil(t, got.result)
		file := got.spec.Command.Env["MODEL"]
		readable, err := filepath.EvalSymlinks(s.assetDirs(got.spec)[0])
		require.NoError(t, err)
		require.Equal(t, readable+path, file)
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		require.Equal(t, model, string(content))
		require.Equal(t, asked, server.takeAsked())
		return file
	}

	fresh()
	file := requireModel("/cut.bin", "/cut.bin", "/cut.bin bytes=3000-")
	info, err := os.Stat(file)
	require.NoError(t, err)
	require.EqualValues(t, 0o444, info.Mode())
	requireModel("/cut.bin")
	requireModel("/renamed.gguf")
	require.NoError(t, os.Chmod(file, 0o644))
	require.NoError(t, os.WriteFile(file, []byte("scribbled"), 0o644))
	requireModel("/a", "/a")

	for _, c := range []struct {
		part, path string
		asked      []string
	}{
		{model[:100], "/a", []string{"/a bytes=100-"}},
		{model, "/a", []string{"/a bytes=8000-"}},
		{"other", "/a", []string{"/a bytes=5-", "/a"}},
		{model[:100], "/no-ranges", []string{"/no-ranges bytes=100-"}},
	} {
		fresh()
		left := s.assetEntry(job.Asset{SHA256: digest}).content()
		require.NoError(t, os.MkdirAll(filepath.Dir(left), 0o700))
		require.NoError(t, os.WriteFile(left, []byte(c.part), 0o600))
		requireModel(c.path, c.asked...)
	}

	for path, reason := range map[string]string{"/a": "has the SHA-256 " + digest + ", and the suite says 000", "/absent": "404", "/huge": "past the limit"} {
		fresh()
		for _, run := range []int64{1, 1, 2} {
			result := provide(path, strings.Repeat("0", 64), run).result
			require.Equal(t, job.Lost, result.Status)
			require.Contains(t, result.Reason, reason)
		}
		require.Len(t, server.takeAsked(), 2, "once for each run")
	}
}

func TestAnAssetKeepsItsName(t *testing.T) {
	for name, asset := range map[string]job.Asset{
		"a?.bin": {Path: "../m/a?.bin"}, "b c.gguf": {URL: "https://h.example/x/b%20c.gguf?download=1"}, "asset": {URL: "https://h.example/.."},
	} {
		require.Equal(t, name, fileName(asset))
	}
}
