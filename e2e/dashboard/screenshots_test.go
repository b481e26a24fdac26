package dashboard

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
)

var (
	screenshots = flag.String("screenshots", "", "folder for pictures of the pages, at a desktop's size and a phone's")
	pictured    = flag.String("pictured", "", "with -screenshots, only the addresses that match this expression")
)

// picture saves the present page under its address, if pictures are asked for.
func (b *tab) picture() { b.pictureAs(b.address()) }

func (b *tab) pictureAs(name string) {
	if *screenshots == "" || !regexp.MustCompile(*pictured).MatchString(name) {
		return
	}
	name = regexp.MustCompile(`\W+`).ReplaceAllString(name, "-")
	for size, width := range map[string]int64{"phone": 390, "desktop": 1280} {
		const tallest = 2200
		b.do(chromedp.EmulateViewport(width, 500))
		b.do(chromedp.EmulateViewport(width, min(tallest, eval[int64](b, `document.documentElement.scrollHeight`))))
		b.run(`await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))`)
		shot, err := chromedp.Call(b.ctx, page.CaptureScreenshot, page.CaptureScreenshotParams{})
		require.NoError(b.t, err)
		require.NoError(b.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s%.60s.png", size, name)), shot.Data, 0o644))
	}
	b.do(chromedp.EmulateViewport(1280, 900))
}

func (l lab) takePictures(t *testing.T) {
	if *screenshots == "" {
		t.Skip("-screenshots names no folder")
	}
	b := l.at(t, "/")
	for _, path := range append(eval[[]string](b, `[...document.querySelectorAll("nav a")].map((a) => a.pathname)`),
		backwardHistory, "/results/1", "/machines/"+samplefarm.AilingGPU, "/machines/"+samplefarm.DrainedMac, fmt.Sprint("/runs/", l.ComparisonRun),
		column[string](t, l, `select '/runs/' || run_id from all_results where status = 'lost'`)[0],
		column[string](t, l, `select '/results/' || result_id from all_results where status = 'crashed'`)[0],
		column[string](t, l, `select '/alerts/' || alert_id from alerts order by note is null, alert_id`)[0],
	) {
		if regexp.MustCompile(*pictured).MatchString(path) {
			b.visit(path)
			b.picture()
		}
	}
}
