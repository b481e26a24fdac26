package dashboard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

// downloaded clicks a button and returns the file that the browser saves.
func (b *tab) downloaded(button string) string {
	dir := b.t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: dir, BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
	})
	require.NoError(b.t, err)
	b.click("button", button)
	var content []byte
	farmtest.Await(b.t, "a download", func() bool {
		if saved, _ := filepath.Glob(dir + "/[a-z]*"); len(saved) == 1 && !strings.HasSuffix(saved[0], ".crdownload") {
			content, _ = os.ReadFile(saved[0])
		}
		return len(content) > 0
	})
	return string(content)
}

func (f farm) testLogsAndArtifacts(t *testing.T) {
	gates := farmtest.Shared(t)
	wait := func(name string) string { return fmt.Sprintf("until [ -e %s/%s ]; do sleep 0.05; done; ", gates, name) }
	open := func(name string) { require.NoError(t, os.WriteFile(filepath.Join(gates, name), nil, 0o644)) }
	id := f.start(script("suite: noisy\nbenchmarks:\n  - {name: noisy, artifacts: [page.html, absent], command: %s}\n",
		"seq 200; "+wait("a")+"seq 201 300; "+wait("b")+"echo '<b>kept</b>' > page.html; echo gave up; false"))
	b := f.signedIn(t, api.RoleRead)
	b.visit(fmt.Sprint("/runs/", id))
	b.click("summary", "so far")
	const log = `document.querySelector(".log")`
	const atEnd = log + `.scrollTop > 0 && ` + log + `.scrollTop + ` + log + `.clientHeight >= ` + log + `.scrollHeight - 4`
	b.await(log + `?.textContent.endsWith("200\n") && ` + atEnd)
	open("a")
	b.await(log + `.textContent.endsWith("300\n") && ` + atEnd)
	b.run(log + `.scrollTop = 50`)
	open("b")
	b.await(log + `.textContent.endsWith("gave up\n")`)
	require.InDelta(t, 50, eval[float64](b, log+`.scrollTop`), 1, "a reader who has scrolled up stays there")
	require.Equal(t, eval[string](b, log+`.textContent`), b.downloaded("Download log"))

	const reproduce = "kfarm bench kfarm.yaml --case noisy --backend cpu --seed "
	b.awaitText(reproduce)
	b.awaitText("absent is left out: the job wrote no such file")
	require.Equal(t, "<b>kept</b>\n", b.downloaded("page.html"))
	b.picture()
	b.visit(b.address() + "?search=crashed")
	b.shows("page.html", "noisy on box")
	b.click(".job", "")
	b.shows(reproduce)
	b.await(atEnd)
}
