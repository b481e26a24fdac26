package dashboard

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

func (f farm) testTuning(t *testing.T) {
	f.repo.Commit(map[string]string{"tiles.yaml": `suite: tiles
benchmarks:
  - name: c
    check: '[ $TILE != 3 ]'
    command: 'printf "name,ms\nr,$((8 / TILE))\n"'
    defines: {TILE: 1, IDLE: <b>}
    tune: {TILE: [1, 2, 3, 4], IDLE: [<b>, plain]}
`})
	tuning := farmtest.JSON[api.Tuning](f.Host, 0, "tune", "tiles.yaml")
	b := f.signedIn(t, api.RoleRead)
	b.click("nav a", "Tuning")
	require.Regexp(t, fmt.Sprintf(`^#%d \w+ .*tiles \w{7} .*\d+ 1 of 1 `, tuning.ID), b.rows("Tunings")[0])
	b.do(chromedp.EmulateViewport(390, 700))
	require.Empty(t, b.cutTables())
	b.do(chromedp.EmulateViewport(1280, 900))
	b.pictureAs("tunings")
	b.click("a", fmt.Sprint("#", tuning.ID))
	b.picture()
	b.shows("Winner 2.00 ms", "TILE=4", "Speed-up 4.00×", "2 failed", "IDLE=<b> TILE=3")
	require.True(t, b.inked("series-0") && b.inked("series-1"))
	require.Regexp(t, `^TILE (9\d|100)\.\d% 1 25.0% 2 50.0% 3 failed 4 100.0%\s*\nIDLE \d\.\d% <b> 100.0% plain 100.0%`, strings.Join(b.rows("Parameters"), "\n"))
	require.NotRegexp(t, `undefined|NaN|null|Infinity`, b.text("main"))
}
