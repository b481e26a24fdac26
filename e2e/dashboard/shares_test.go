package dashboard

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
)

// share makes a link to the present page, and returns its address within the farm.
func (b *tab) share(name string) string {
	b.click("button", "Share")
	b.await(`document.activeElement.id === "share-name"`)
	b.press(name)
	b.pictureAs("share-dialog")
	b.press(kb.Enter)
	b.await(`document.querySelector("dialog code") !== null`)
	link := b.text("dialog code")
	b.pictureAs("share-dialog-link")
	b.click("dialog button", "Close")
	require.Contains(b.t, link, "#share=kfarm_")
	return strings.TrimPrefix(link, b.site)
}

func (l lab) testShares(chromium context.Context, t *testing.T) {
	guest := newTab(chromium, t, l.tab.site)
	// requireClosed holds each link of the guest's page to the given paths, and the secret to the fragment.
	requireClosed := func(paths string) {
		t.Helper()
		for _, href := range eval[[]string](guest, `[...document.querySelectorAll("a[href]:not(.skip)")].filter((a) => a.origin === location.origin).map((a) => a.href)`) {
			require.Regexp(t, `^http://[^/]+(`+paths+`)(\?.*)?#share=kfarm_\w+$`, href)
		}
		require.NotContains(t, eval[string](guest, `JSON.stringify([performance.getEntriesByType("resource").map((e) => e.name), localStorage, document.cookie])`), "kfarm_")
		require.Empty(t, guest.texts("#share, #sign-out, nav"))
	}

	run := fmt.Sprint("/runs/", l.ComparisonRun)
	b := l.at(t, run)
	comparisons, runLink := b.rows("Comparisons"), b.share("a vendor")
	guest.open(runLink)
	require.Equal(t, comparisons, guest.rows("Comparisons"))
	require.Contains(t, guest.text("#masthead"), "Shared until")
	requireClosed(run + `|/results/\d+`)
	guest.pictureAs("shared-run")
	guest.run(`document.querySelector("a.job").click()`)
	guest.await(`location.pathname.startsWith("/results/")`)
	guest.awaitText("Of peak")
	requireClosed(run)
	guest.pictureAs("shared-result")

	b.visit(backwardHistory + "&branch=" + samplefarm.PullRequestBranch)
	const latest, events = "The latest result of each series", "Steps and updates"
	lines, steps := b.rows(latest), b.rows(events)
	require.NotEmpty(t, lines)
	// As after a rename, the address has another name than the link.
	guest.open(strings.Replace(b.share("a paper"), "name=gpt", "name=former-gpt", 1))
	require.Equal(t, lines, guest.rows(latest))
	require.Equal(t, steps, guest.rows(events))
	guest.shows("tuned f32 metal")
	guest.pictureAs("shared-chart")
	guest.choose("filter-scale", "log")
	guest.await(`location.search.includes("scale=log")`)
	guest.awaitPage()
	require.Equal(t, lines, guest.rows(latest))
	requireClosed("/history")

	b.visit("/shares")
	require.Len(t, b.rows("Shared links"), 2)
	b.pictureAs("shares")
	b.click("tr:last-child > td button", "Revoke")
	b.await(`!document.querySelector("main").textContent.includes("a vendor")`)
	b.shows("a paper")
	guest.expected = append(guest.expected, "401")
	guest.open(runLink)
	guest.shows("This link does not work", "has been revoked")
	guest.pictureAs("shared-revoked")
}
