package dashboards

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func get(path, etag string) *httptest.ResponseRecorder {
	mux := http.NewServeMux()
	Register(mux)
	request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	mux.ServeHTTP(response, request)
	return response
}

func TestEachRouteOfTheScriptIsServed(t *testing.T) {
	routes := regexp.MustCompile(`(?m)^  "(/[a-z/]*)(\*?)":`).FindAllStringSubmatch(get("/ui/app.js", "").Body.String(), -1)
	require.Len(t, routes, len(pages))
	for _, route := range routes {
		response := get(route[1]+route[2], "")
		require.Equal(t, http.StatusOK, response.Code, route[0])
		require.Equal(t, "text/html; charset=utf-8", response.Header().Get("Content-Type"))
		require.Contains(t, response.Header().Get("Content-Security-Policy"), "frame-ancestors 'none'")
	}
}

func TestOnlyThePagesFilesAreServed(t *testing.T) {
	for _, path := range []string{"/nothing", "/ui/", "/ui/lib", "/ui/missing.js", "/ui/types/rows.d.ts", "/ui/%2e%2e/ui.go"} {
		require.Equal(t, http.StatusNotFound, get(path, "").Code, path)
	}
	require.Contains(t, get("/ui/third_party/uplot/LICENSE", "").Body.String(), "MIT License")
}

func TestABrowserNeverGetsABare404(t *testing.T) {
	mux := http.NewServeMux()
	Register(mux)
	ask := func(path, accept string) *httptest.ResponseRecorder {
		request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		request.Header.Set("Accept", accept)
		WithNotFoundPage(mux).ServeHTTP(response, request)
		return response
	}
	for path, status := range map[string]int{
		"/runs/": http.StatusOK, "/runs/7/": http.StatusOK, "/nothing": http.StatusNotFound, "/runs/7/more": http.StatusNotFound,
	} {
		response := ask(path, "text/html,*/*")
		require.Equal(t, status, response.Code, path)
		require.Contains(t, response.Body.String(), "/ui/app.js", path)
		require.Equal(t, policy, response.Header().Get("Content-Security-Policy"), path)
	}
	require.Equal(t, "404 page not found\n", ask("/nothing", "*/*").Body.String(), "a program gets no page")
}

func TestOnlyAChangedFileIsSentAgain(t *testing.T) {
	etag := get("/ui/app.js", "").Header().Get("ETag")
	require.Equal(t, http.StatusNotModified, get("/ui/app.js", etag).Code)
	require.Equal(t, http.StatusOK, get("/ui/lib/dom.js", etag).Code)
}
