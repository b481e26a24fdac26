package dashboard

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
)

const (
	backwardHistory = "/history?suite=training&name=gpt-10m/backward"
	// updatedMacResults is one of the series on that page.
	updatedMacResults = ` from tflops_history where suite = 'training' and name = 'gpt-10m/backward' and variant = 'tuned' and dtype = 'f32'
		and backend = 'metal' and mainline and machine = '` + samplefarm.UpdatedMac + `' order by commit_time, measured_at`
)

// inked reports whether the chart has a pixel of a colour of the style sheet.
func (b *tab) inked(color string) bool {
	return eval[bool](b, `import("/ui/lib/theme.js").then(({paint}) => {
		const want = paint("var(--" + %s + ")").match(/\d+/g), canvas = document.querySelector(".plot canvas");
		const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
		return data.some((_, i) => (i & 3) === 0 && data[i + 3] > 100 && [0, 1, 2].every((c) => Math.abs(data[i + c] - want[c]) < 4));
	})`, color)
}

func (l lab) testHistory(t *testing.T) {
	b := l.at(t, "/history?suite=training")
	b.click("a[href$='10m%2Fbackward']", "gpt-10m/backward")
	require.Equal(t, []string{"mac-01 Apple M3 Max", "mac-02 Apple M3 Max", "mac-03 Apple M2 Pro", "mac-04 Apple M1", "Missing"}, b.texts(".legend li"))
	require.True(t, b.inked("series-3") && b.inked("bad"), "the fourth machine and a step's mark are drawn")
	require.False(t, b.inked("series-4"))
	events := strings.Join(b.rows("Steps and updates"), "\n")
	require.Regexp(t, `step −1\d\.\d% mac-02 `+l.Regression.SHA[:7], events)
	require.Contains(t, events, fmt.Sprintf("OS change %s %s %s by %s %s to %s",
		samplefarm.UpdatedMac, l.OSUpdate.SHA[:7], l.SubjectOf(l.OSUpdate), samplefarm.Author, samplefarm.OldMacOS, samplefarm.NewMacOS))
	require.Contains(t, events, l.Regression.SHA[:7]+" Template the backward pass on <typename T> by "+samplefarm.Author)
	require.NotEmpty(t, b.texts("a[href='"+samplefarm.CommitURL+l.Regression.SHA+"']"))
	require.Equal(t, 1, strings.Count(events, "OS change"), "an old commit that was measured late is no update")

	for _, machine := range []string{"mac-02", "mac-03", "mac-04"} {
		b.click(".picker label", machine)
	}
	b.choose("filter-show", "Time")
	b.choose("filter-scale", "log")
	require.Contains(t, b.address(), "machine=mac-01&metric=seconds&scale=log")
	b.open(b.address())
	b.shows("Time over commits")
	require.Equal(t, []string{"mac-01 Apple M3 Max"}, b.texts(".legend li"))
	want := column[int](t, l, `select result_id`+updatedMacResults)
	require.Equal(t, want, column[int](t, l, `select result_id from (%s) copied`, b.copied("Copy as SQL")))

	b.setClipboard(browser.PermissionSettingDenied)
	b.click("button", "Copy as SQL")
	b.await(`document.querySelector("dialog[open] textarea")?.value.includes("FROM tflops_history")`)
	b.click("dialog button", "Close")

	b.choose("filter-branch", samplefarm.PullRequestBranch)
	require.Equal(t, []string{"mac-01 · main line Apple M3 Max", "mac-01 · " + samplefarm.PullRequestBranch + " Apple M3 Max"}, b.texts(".legend li"))
	require.Contains(t, b.rows("The latest result of each series")[1], l.PullRequest.SHA[:7])
	b.picture()
	b.visit("/history?suite=training&name=gpt-10m/forward&dtype=f16&backend=cuda&machine=gpu-01")
	b.choose("filter-show", "Error")
	require.Regexp(t, `^gpu-01 \d\.\de-4 `, b.rows("The latest result of each series")[0])
	b.picture()
	b.visit("/history?suite=training&name=gpt-25m/backward&dtype=f16&backend=ipu")
	b.shows("The latest result on ipu-01 is crashed")
	b.visit(backwardHistory + "&backend=*")
	require.Len(t, b.rows("The latest result of each series"), 8)
	b.shows("Tick the machines that you want to see")
}

func (l lab) testChart(t *testing.T) {
	page := backwardHistory + "&machine=" + samplefarm.UpdatedMac
	ids, commits := column[int](t, l, `select result_id`+updatedMacResults), column[string](t, l, `select left(commit_sha, 7)`+updatedMacResults)
	b := l.at(t, page)
	b.run(`document.querySelector(".plot").focus()`)
	b.press(kb.Home + strings.Repeat(kb.ArrowRight, l.Backfilled.Index))
	require.Contains(t, b.text(".tip"), l.Backfilled.SHA[:7], "it ran last, but stands at its commit")
	x, y := b.ring()
	b.press(kb.ArrowRight + kb.Enter)
	b.awaitText("Copy samples")
	id := ids[l.Backfilled.Index+1]
	require.Equal(t, fmt.Sprint("/results/", id), b.address())
	require.Len(t, strings.Fields(b.copied("Copy samples")), len(column[float64](t, l, `select seconds from samples where result_id = %d`, id)))

	b.visit(page)
	b.do(chromedp.MouseClickXY(x, y))
	b.await(`location.pathname === %s`, fmt.Sprint("/results/", ids[l.Backfilled.Index]))

	b.visit(page)
	b.do(chromedp.DragAndDropXY(x, y, x+300, y))
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 0, 0))
	zoomed := b.address()
	require.Regexp(t, `^/history\?.*&zoom=`, zoomed, "a drag is no click")
	last := b.tipAt(kb.End)
	require.Contains(t, last, "TFLOP/s")
	require.NotContains(t, last, commits[len(commits)-1], "the drag has zoomed in")
	const ringPlace = `document.querySelector(".ring").style.translate`
	place := eval[string](b, ringPlace)
	b.open(zoomed)
	require.Equal(t, last, b.tipAt(kb.End), "the address holds the zoom")
	require.Equal(t, place, eval[string](b, ringPlace), "both axes are as they were")
	b.picture()

	b.tipAt(kb.Home + kb.ArrowRight)
	b.doubleClickRing()
	b.await(`!location.search.includes("zoom")`)
	b.run(`await new Promise((done) => setTimeout(done, 700))`)
	require.Contains(t, b.tipAt(kb.End), commits[len(commits)-1], "a double-click on a point leaves the zoom, and opens nothing")
	b.run(`history.back()`)
	b.await(`document.querySelector("main[aria-busy=false] .unzoom:not([hidden])")`)
	b.awaitPage()
	b.tipAt(kb.End)
	b.do(chromedp.MouseClickXY(b.ring()))
	b.await(`location.pathname.startsWith("/results/")`)
	b.awaitText("Copy samples")

	b.visit("/results/" + fmt.Sprint(id) + "?zoom=2.5_5.5")
	require.Contains(t, b.tipAt(kb.End), "Sample 5:", "any chart takes a zoom")
	b.click("button", "Zoom out")
	require.Contains(t, b.tipAt(kb.End), "Sample 15:")
}

// tipAt is what the chart says after some keys.
func (b *tab) tipAt(keys string) string {
	b.run(`const plot = document.querySelector(".plot"); plot.blur(); plot.focus()`)
	b.press(keys)
	return b.text(".tip")
}

// ring is where the picked point is on the screen.
func (b *tab) ring() (x, y float64) {
	at := eval[[]float64](b, `[document.querySelector(".ring").getBoundingClientRect()].flatMap((r) => [r.x + r.width / 2, r.y + r.height / 2])`)
	return at[0], at[1]
}

// doubleClickRing sends both clicks at once, since a busy machine could take longer over two than a double-click may.
func (b *tab) doubleClickRing() {
	x, y := b.ring()
	b.run(`const at = {clientX: %s, clientY: %s, bubbles: true}, over = document.querySelector(".u-over");
		for (const detail of [1, 2]) {
			over.dispatchEvent(new PointerEvent("pointerdown", at));
			over.dispatchEvent(new MouseEvent("click", {...at, detail}));
		}
		over.dispatchEvent(new MouseEvent("dblclick", {...at, detail: 2}))`, x, y)
}

func (l lab) testNoiseBand(t *testing.T) {
	b := l.at(t, "/")
	type band []struct{ Low, Middle, High float64 }
	bandOf := func(values []float64, steps []int) band {
		return eval[band](b, `import("/ui/parts/noise.js").then(({noiseBand}) => noiseBand(%s.map((y, x) => ({x, y})), new Set(%s)))`, values, steps)
	}
	// Neighbours differ by 2%, which is a standard deviation of 2.1%.
	got := bandOf([]float64{100, 102, 100, 102, 900, 102, 100, 102, 100, 200, 204, 200}, []int{9})
	require.InDelta(t, 102, got[4].Middle, 1e-9, "a spike does not move it")
	require.InDelta(t, 200, got[9].Middle, 1e-9, "it does not average across a step")
	require.InDelta(t, 1.0424, got[9].High/got[9].Middle, 1e-4)
	require.InDelta(t, 1.0424, got[0].Middle/got[0].Low, 1e-4)
	require.Empty(t, bandOf([]float64{1, 2, 3, 4}, nil), "too few points tell nothing of noise")
}
