package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	// The tests build the program. This has go test compile its packages first, outside their time limit, and notice when they change.
	_ "github.com/kernelfarm/kernelfarm/cli"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestDashboard(t *testing.T) {
	if testing.Short() {
		t.Skip("starts Chromium and real farms")
	}
	// chromedp turns the sandbox off for root alone.
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Tool(t, "chromium", "chromium-browser", "google-chrome")), chromedp.StartTimeout(farmtest.MaxWait),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// For the certificate of httptest's proxy.
		chromedp.IgnoreCertErrors)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	defer stop()
	chromium, quit := chromedp.NewContext(allocator)
	defer quit()
	require.NoError(t, chromedp.Do(chromium))

	t.Run("a new farm", func(t *testing.T) { testNewFarm(chromium, t) })
	t.Run("a lab with history", func(t *testing.T) { testLab(chromium, t) })
}

// tab has cookies and storage of its own. Its test fails on any error in its console, which includes violations of the policy.
type tab struct {
	ctx  context.Context
	t    *testing.T
	site string
	// expected are parts of console errors that the test provokes.
	expected []string
}

func newTab(chromium context.Context, t *testing.T, site string) *tab {
	ctx, closeTab := chromedp.NewContext(chromium, chromedp.WithNewBrowserContext())
	t.Cleanup(closeTab)
	b := &tab{ctx: ctx, t: t, site: site}
	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(1280, 900)))
	_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	require.NoError(t, err)

	const last = "the test is over"
	messages := chromedp.Console(ctx)
	t.Cleanup(func() {
		// Messages come in order, so this one shows that all have been read.
		b.run(`console.log(%s)`, last)
		for message, err := range messages {
			require.NoError(t, err)
			if message.Text == last {
				return
			}
			provoked := slices.ContainsFunc(b.expected, func(part string) bool { return strings.Contains(message.Text, part) })
			if (message.Type == chromedp.ConsoleError || message.IsException()) && !provoked {
				t.Errorf("the console has %s (%s)", message, message.URL)
			}
		}
	})
	return b
}

func signedIn(chromium context.Context, t *testing.T, site, token string) *tab {
	b := newTab(chromium, t, site)
	b.open("/")
	b.signIn(token)
	b.await(`document.querySelector("nav")`)
	b.awaitPage()
	return b
}

// signIn types into the field that the page has focused.
func (b *tab) signIn(token string) {
	b.await(`document.activeElement.id === "token"`)
	b.press(token + kb.Enter)
}

func try[T any](b *tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, farmtest.MaxWait)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (b *tab) do(action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := try(b, action)
	require.NoError(b.t, err)
}

// script writes the arguments, as JSON, over each %s.
func script(format string, args ...any) string {
	quoted := make([]any, len(args))
	for i, arg := range args {
		encoded, _ := json.Marshal(arg)
		quoted[i] = encoded
	}
	return fmt.Sprintf(format, quoted...)
}

func eval[T any](b *tab, format string, args ...any) T {
	b.t.Helper()
	value, err := try(b, chromedp.Evaluate[T](script(format, args...), chromedp.EvalAwaitPromise))
	require.NoError(b.t, err, script(format, args...))
	return value
}

func (b *tab) run(format string, args ...any) {
	b.t.Helper()
	eval[bool](b, `(async () => { `+format+`; return true })()`, args...)
}

func (b *tab) await(format string, args ...any) {
	b.t.Helper()
	condition := script("Boolean("+format+")", args...)
	for start := time.Now(); ; time.Sleep(25 * time.Millisecond) {
		// An error is a page that is still loading.
		if holds, err := try(b, chromedp.Evaluate[bool](condition)); err == nil && holds {
			return
		}
		if time.Since(start) > farmtest.MaxWait {
			b.t.Fatalf("gave up waiting for %s on this page:\n%s", condition, b.text("body"))
		}
	}
}

// awaitPage waits until the page and its charts are drawn.
func (b *tab) awaitPage() {
	b.t.Helper()
	b.await(`document.querySelector("main[aria-busy=false]") && !document.querySelector(".plot:not(:has(.u-axis[style]))")`)
}

// open loads the document anew.
func (b *tab) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.site + path))
	b.awaitPage()
}

// visit goes to an address within the loaded document, as the browser's Back does.
func (b *tab) visit(path string) {
	b.t.Helper()
	b.run(`history.pushState(null, "", %s); dispatchEvent(new PopStateEvent("popstate"))`, path)
	b.awaitPage()
}

func (b *tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// click finds and clicks in one step, since a live page may be drawn again in between.
func (b *tab) click(selector, text string) {
	b.t.Helper()
	b.await(`[...document.querySelectorAll(%s)].filter((e) => e.textContent.includes(%s)).some((e) => (e.click(), true))`, selector, text)
	b.awaitPage()
}

func (b *tab) choose(id, label string) {
	b.t.Helper()
	b.run(`const menu = document.getElementById(%s); [...menu.options].find((o) => o.text === %s).selected = true;
		menu.dispatchEvent(new Event("change"))`, id, label)
	b.awaitPage()
}

// texts has the text of each match, with runs of white space as one space.
func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, `[...document.querySelectorAll(%s)].map((e) => e.innerText.replace(/\s+/g, " ").trim())`, selector)
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	return strings.Join(b.texts(selector), "\n")
}

func (b *tab) rows(table string) []string {
	b.t.Helper()
	return b.texts(fmt.Sprintf("[aria-label=%q] tbody tr", table))
}

func (b *tab) awaitText(text string) {
	b.t.Helper()
	b.await(`document.body.innerText.includes(%s)`, text)
}

func (b *tab) shows(texts ...string) {
	b.t.Helper()
	page := b.text("main")
	for _, text := range texts {
		require.Contains(b.t, page, text)
	}
}

func (b *tab) address() string { return eval[string](b, `location.pathname + location.search`) }

func (b *tab) prefer(scheme string) {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	require.NoError(b.t, err)
}

func (b *tab) setClipboard(setting browser.PermissionSetting) {
	for _, name := range []string{"clipboard-read", "clipboard-write"} {
		_, err := chromedp.CallBrowser(b.ctx, browser.SetPermission, browser.SetPermissionParams{
			Permission: &browser.PermissionDescriptor{Name: name}, Setting: setting, BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
		})
		require.NoError(b.t, err)
	}
}

// copied clicks a button and returns what it put on the clipboard.
func (b *tab) copied(button string) string {
	b.t.Helper()
	b.setClipboard(browser.PermissionSettingGranted)
	b.run(`const announcer = document.getElementById("announcer"); window.said = false;
		new MutationObserver(() => { window.said ||= announcer.textContent === "Copied." }).observe(announcer, {childList: true})`)
	b.click("button", button)
	b.await(`window.said`)
	return eval[string](b, `navigator.clipboard.readText()`)
}
