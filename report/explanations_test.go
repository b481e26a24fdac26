package report

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

func TestSymbolsStayText(t *testing.T) {
	const symbol = "operator|<b>@all\x1b[2J"
	comparisons := []api.Comparison{{Change: api.Slower, Explanation: &api.Explanation{Lines: []string{symbol, symbol}}}}
	profiled := []job.Result{{Profile: &job.Profile{Problem: symbol, Functions: []job.Function{{Name: symbol}}, Counters: []job.Counter{{Name: symbol}}}}}
	for _, text := range []string{Comparisons(comparisons), Outcome{Results: profiled}.String()} {
		require.Contains(t, text, `operator|<b>@all\x1b[2J`)
		require.NotContains(t, text, "\x1b")
	}
	require.Contains(t, Markdown(Document{Comparisons: comparisons}), "</code><br><code>operator&#124;&#60;b&#62;&#64;all")
}
