package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/badinput"
)

func TestReplay(t *testing.T) {
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "space.csv")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	space := file("x,y,time_ms\n1,a,4\n1,b,\n2,a,1\n2,b,2\n")

	whole, err := (&tuneFlags{replay: space, budget: 9}).replayed()
	require.NoError(t, err)
	require.ElementsMatch(t, []int{0, 1, 2, 3}, whole.Tried)
	require.Equal(t, []int{2, 1}, []int{whole.Best.Row, whole.Failed})

	warm, err := (&tuneFlags{replay: space, budget: 1, priors: []string{file("y,x,time_ms\na,1,9\nb,2,3\na,2,\n")}}).replayed()
	require.NoError(t, err)
	require.Equal(t, "Tried 1 of 4 configurations, of which 0 failed.\nBest: row 3, at try 1: x=2 y=b\n"+
		"It takes 2 ms, which is 50.0% of the optimum's speed.\n", warm.String())

	for want, flags := range map[string]tuneFlags{
		"no such file":        {replay: space + ".gone"},
		"no configuration":    {replay: file("x,time_ms\n")},
		"same configuration":  {replay: file("x,time_ms\n1,2\n1,3\n")},
		"none of its columns": {replay: space, priors: []string{file("z,time_ms\n1,2\n")}},
	} {
		_, err := flags.replayed()
		require.ErrorContains(t, err, want)
		require.True(t, badinput.Is(err), want)
	}
}
