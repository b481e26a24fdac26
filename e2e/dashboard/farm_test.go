package dashboard

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// farm is a real "kfarm serve". Its tests run in order, starting with no machine and no run.
type farm struct {
	*farmtest.Farm
	chromium context.Context
	repo     testenv.Repo
}

func testNewFarm(chromium context.Context, t *testing.T) {
	f := farm{Farm: farmtest.Serve(t), chromium: chromium}
	f.WorkDir = t.TempDir()
	f.repo = testenv.NewRepo(t, f.WorkDir)
	t.Run("signing in and out", f.testSignIn)
	t.Run("behind a proxy with TLS, through an outage", f.testProxy)
	t.Run("empty and missing things say what to do", f.testEmptyStates)
	f.AddWorker("box")
	t.Run("a run is followed and cancelled", f.testLiveRun)
	t.Run("logs are live, and files download", f.testLogsAndArtifacts)
	t.Run("another origin cannot act", f.testOtherOrigin)
	t.Run("a tuning shows its progress and its parameters", f.testTuning)
	// This leaves the machine drained.
	t.Run("users' text stays text", f.testUsersText)
}

func (f farm) token(role api.Role) api.Token {
	return farmtest.JSON[api.Token](f.Host, 0, "token", "create", "--role", string(role))
}

func (f farm) signedIn(t *testing.T, role api.Role) *tab {
	return signedIn(f.chromium, t, f.URL, f.token(role).Secret)
}

func (f farm) testSignIn(t *testing.T) {
	b := newTab(f.chromium, t, f.URL)
	b.expected = []string{"status of 401", "status of 403"}
	b.open("/machines")
	b.shows("Sign in", "kfarm token create --role read")
	b.pictureAs("/sign-in")
	for wrong, refusal := range map[string]string{
		"kfarm_GUESS": "unknown, expired or revoked", "two words": "not a token", f.token(api.RoleEnroll).Secret: "role read, not enroll",
	} {
		b.signIn(wrong)
		b.awaitText(refusal)
	}

	token := f.token(api.RoleRead)
	b.signIn(token.Secret)
	b.awaitText("No machines yet")
	require.Equal(t, "/machines", b.address())
	require.Empty(t, eval[string](b, `document.cookie`))
	require.NotContains(t, eval[string](b, `JSON.stringify([localStorage, sessionStorage])`), token.Secret)
	b.open("/runs")
	b.shows("No runs yet")

	b.click("button", "Sign out (read)")
	b.signIn(token.Secret)
	b.awaitText("No runs yet")
	f.Must("token", "revoke", fmt.Sprint(token.ID))
	b.run(`dispatchEvent(new PopStateEvent("popstate"))`)
	b.awaitText("been revoked. Sign in again.")
}

func (f farm) testProxy(t *testing.T) {
	target, err := url.Parse(f.URL)
	require.NoError(t, err)
	// Like deploy/nginx.conf, it passes on neither the scheme nor the host.
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, ErrorLog: log.New(io.Discard, "", 0)}
	var down, hung atomic.Bool
	proxy := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for hung.Load() && r.Context().Err() == nil {
			time.Sleep(20 * time.Millisecond)
		}
		if down.Load() {
			http.Error(w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	defer hung.Store(false)

	b := signedIn(f.chromium, t, proxy.URL, f.token(api.RoleRead).Secret)
	b.expected = []string{"status of 502"}
	b.shows("Overview")
	jar, err := chromedp.Call(b.ctx, network.GetCookies, network.GetCookiesParams{URLs: []string{proxy.URL + api.Prefix + "/runs"}})
	require.NoError(t, err)
	require.Len(t, jar.Cookies, 1)
	require.True(t, jar.Cookies[0].Secure && jar.Cookies[0].HTTPOnly)

	hung.Store(true)
	b.awaitText("The farm is not answering")
	b.pictureAs("/hung")
	hung.Store(false)
	b.await(`!document.body.innerText.includes("not answering")`)

	down.Store(true)
	b.awaitText("may be out of date")
	b.click("nav a", "Runs")
	b.shows("The farm cannot be reached", "kfarm serve is running")
	down.Store(false)
	b.click("button", "Try again")
	b.shows("No runs yet")
}

func (f farm) testEmptyStates(t *testing.T) {
	b := f.signedIn(t, api.RoleRead)
	b.expected = []string{"status of 404", "status of 422"}
	for path, advice := range map[string]string{
		"/":                           "kfarm worker --server " + f.URL,
		"/runs":                       "kfarm run smoke",
		"/runs?search=x":              "Shorten the filter",
		"/alerts":                     "run a suite on each commit",
		"/history":                    "kfarm import",
		"/history?suite=s&name=it's+": `kfarm run s --case 'it'\''s '`,
		"/leaderboard":                "kfarm run ceilings",
		"/roofline":                   "kfarm run ceilings",
		"/decode":                     "kfarm run decode",
		"/chunking":                   "kfarm run chunked",
		"/crossover":                  "kfarm run dispatch",
		"/tuning":                     "kfarm tune kfarm.yaml",
		"/tuning/7":                   "There is no tuning 7. Check the address",
		"/machines":                   "kfarm token create --role enroll",
		"/runs/7":                     "There is no run 7. Check the address",
		"/runs/seven":                 `There is no run "seven". Check the address`,
		"/results/7":                  "There is no result 7. Check the address",
		"/alerts/7":                   "There is no alert 7. Check the address",
		"/machines/ghost":             `There is no machine "ghost"`,
		"/runs?before=x":              "Check the filters in the address",
	} {
		b.visit(path)
		b.shows(advice)
	}
	b.open("/runs/7/more")
	b.shows("There is no such page")
	b.picture()
}

// start runs a suite of commands without waiting for it.
func (f farm) start(suite string) int64 {
	f.repo.Commit(map[string]string{"kfarm.yaml": suite})
	return farmtest.JSON[api.Run](f.Host, 0, "run", "kfarm.yaml", "--detach").ID
}

// gated is a suite whose jobs each wait until there is a file of their name in dir.
func gated(dir string, names ...string) string {
	suite := "suite: gated\nbenchmarks:\n"
	for _, name := range names {
		command := fmt.Sprintf(`until [ -e %s/%s ]; do sleep 0.05; done; echo "log of %[2]s" >&2; printf 'name,time (ms)\nrow,12.5\n'`, dir, name)
		suite += fmt.Sprintf("  - {name: %s, format: csv, command: %q}\n", name, command)
	}
	return suite
}

func (b *tab) awaitStatuses(statuses ...string) {
	b.t.Helper()
	b.await(`[...document.querySelectorAll(".job")].map((job) => job.dataset.status).join() === %s`, strings.Join(statuses, ","))
}

func (f farm) testLiveRun(t *testing.T) {
	gates := farmtest.Shared(t)
	id := f.start(gated(gates, "first", "second", "third"))
	path := fmt.Sprint("/runs/", id)
	reader := f.signedIn(t, api.RoleRead)
	reader.visit(path)
	reader.shows("Cancelling needs a ci or admin token")

	b := f.signedIn(t, api.RoleCI)
	b.click("a", fmt.Sprint("#", id))
	b.awaitStatuses("running", "queued", "queued")
	b.run(`document.getElementById("filter-search").focus()`)
	b.press("half-typed")
	require.NoError(t, os.WriteFile(filepath.Join(gates, "first"), nil, 0o644))
	b.awaitStatuses("ok", "running", "queued")
	b.awaitText("1 of 3 jobs done")
	b.shows("first/row", "12.5 ms", "box cpu")
	require.Equal(t, "half-typed", eval[string](b, `document.activeElement.value`), "drawing again keeps the focus and the text")

	b.click("summary", "first")
	b.awaitText("log of first")
	b.picture()
	b.click("button", "Cancel run")
	b.click("button", "Stop them")
	b.awaitStatuses("ok", "cancelled", "cancelled")
	b.await(`document.querySelector("h1").textContent.includes("cancelled")`)
	b.shows("log of first")
	require.Equal(t, 1, f.Count(fmt.Sprint("runs where state = 'cancelled' and run_id = ", id)))

	b.click(".job", "12.5 ms")
	b.shows("first/row", "log of first")
	b.click("a.button", "History")
	b.shows("Time over commits")
}

// Another port of the same host is the hard case: it is the same site, so the browser sends the cookie.
func (f farm) testOtherOrigin(t *testing.T) {
	b := f.signedIn(t, api.RoleAdmin)
	b.expected = []string{"status of 401", "CORS", "ERR_FAILED", "ERR_BLOCKED"}
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<!doctype html>") }))
	t.Cleanup(other.Close)
	b.do(chromedp.Navigate(other.URL))
	b.run(`for (const options of [{mode: "no-cors"}, {headers: {"X-Kfarm-Session": "guess"}}]) {
		await fetch(%s, {method: "POST", credentials: "include", ...options}).catch(() => {})
	}`, f.URL+api.Prefix+"/machines/box/drain")
	require.Zero(t, f.Count("machines where state = 'drained'"))

	b.open("/")
	b.run(`await (await import("/ui/lib/api.js")).act("/machines/box/drain")`)
	require.Equal(t, 1, f.Count("machines where state = 'drained'"), "the same request works from the dashboard's own origin")
	f.Must("machines", "resume", "box")
}

func (f farm) testUsersText(t *testing.T) {
	const markup = `<img/src=x><b>"it's"&\$1?#%`
	f.repo.Commit(map[string]string{
		"results.jsonl": script(`{"name": %s, "seconds": 0.5}`+"\n"+`{"name": "bad", "status": "crashed", "reason": %s}`+"\n", markup, markup),
		"log.txt":       markup,
		"kfarm.yaml": script("suite: mine\nproject: %s\n", markup) +
			"benchmarks:\n  - {name: b, format: jsonl, command: cat log.txt >&2; cat results.jsonl}\n",
	})
	// Only outside a repository can any text name a commit.
	outside := *f.Host
	outside.Env = append(slices.Clone(outside.Env), "GIT_DIR="+t.TempDir())
	id := farmtest.JSON[api.Run](&outside, 3, "run", "kfarm.yaml", "--files", "log.txt", "--files", "results.jsonl", "--branch", markup, "--commit", markup).ID
	f.Must("machines", "drain", "box", "--reason", markup)

	b := f.signedIn(t, api.RoleRead)
	requireText := func() {
		t.Helper()
		b.shows(markup)
		require.Empty(t, b.texts("main img, main b"))
	}
	requireText()
	b.click("a", fmt.Sprint("#", id))
	b.click("summary", "b")
	b.await(`document.querySelector(".log")?.textContent.includes(%s)`, markup)
	requireText()
	b.click(".job", "500 ms")
	requireText()
	b.click("a.button", "History")
	require.Equal(t, "b/"+markup, b.text("h1"))
	requireText()
	rows := f.SQL(b.copied("Copy as SQL"))
	require.Len(t, rows, 1)
	require.Equal(t, markup, rows[0]["commit_sha"])
	search := "?search=" + url.QueryEscape(markup)
	for _, path := range []string{"/runs" + search, "/history" + search, "/leaderboard?suite=mine", "/machines", "/machines/box"} {
		b.visit(path)
		requireText()
	}

	// Should a page ever make the mistake, the policy stops it.
	b.expected = []string{"TrustedHTML"}
	require.Equal(t, "TypeError", eval[string](b, `try { document.body.innerHTML = "<b>"; "allowed" } catch (error) { error.name }`))
}
