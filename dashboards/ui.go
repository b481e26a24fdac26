// Package dashboards serves the web dashboard: the pages in ui/, which are embedded as they are, with no build step. The
// files hold no data, so they need no token. The pages get their data from the queries of package queries, through the API.
package dashboards

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed ui
var files embed.FS

// policy admits only our own files, and has the browser refuse any text that a script would turn into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// pages are the addresses that ui/app.js routes. They all get the same document.
var pages = []string{
	"/{$}", "/runs", "/runs/{id}", "/results/{id}", "/alerts", "/alerts/{id}", "/history", "/diff", "/leaderboard", "/roofline",
	"/decode", "/chunking", "/crossover", "/tuning", "/tuning/{id}", "/machines", "/machines/{name}", "/shares",
}

// contentTypes does not rely on the host's table, which can be wrong about scripts.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
	"":      "text/plain; charset=utf-8",
}

// Register adds the pages, and their files under /ui/.
func Register(mux *http.ServeMux) {
	for _, page := range pages {
		mux.HandleFunc("GET "+page, serveDocument)
		if page != "/{$}" {
			mux.HandleFunc("GET "+page+"/{$}", serveDocument)
		}
	}
	mux.HandleFunc("GET /ui/{file...}", func(w http.ResponseWriter, r *http.Request) { serve(w, r, "ui/"+r.PathValue("file")) })
}

// WithNotFoundPage gives a browser that asks for an address which mux lacks the dashboard's own page for that, with status 404.
func WithNotFoundPage(mux *http.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html") {
			if _, pattern := mux.Handler(r); pattern == "" {
				document, _ := files.ReadFile("ui/index.html") // It is embedded.
				setHeaders(w.Header(), contentTypes[".html"])
				w.WriteHeader(http.StatusNotFound)
				_, _ = w.Write(document)
				return
			}
		}
		mux.ServeHTTP(w, r)
	})
}

func serveDocument(w http.ResponseWriter, r *http.Request) { serve(w, r, "ui/index.html") }

func serve(w http.ResponseWriter, r *http.Request, name string) {
	content, err := files.ReadFile(name)
	contentType, known := contentTypes[path.Ext(name)]
	if err != nil || !known {
		http.NotFound(w, r)
		return
	}
	setHeaders(w.Header(), contentType)
	w.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

func setHeaders(header http.Header, contentType string) {
	header.Set("Content-Type", contentType)
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	// The browser asks each time, so that an upgrade never leaves it with a mix of old and new files.
	header.Set("Cache-Control", "no-cache")
}
