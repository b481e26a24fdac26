package client

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhatALogHasAdded(t *testing.T) {
	lines := func(from, to int) string {
		var text strings.Builder
		for i := from; i < to; i++ {
			fmt.Fprintln(&text, "line", i)
		}
		return text.String()
	}
	cut := func(end int) string {
		return lines(0, 2000) + fmt.Sprintf("[%d bytes left out]\n", end) + lines(end-2000, end)
	}
	require.Equal(t, "b\n", addedTo("a\n", "a\nb\n"))
	require.Empty(t, addedTo("a\nb\n", "a\n"), "a round's output was taken back")
	require.Equal(t, lines(3900, 4100), addedTo(lines(0, 3900), cut(4100)))
	require.Equal(t, lines(4100, 4200), addedTo(cut(4100), cut(4200)))
	require.Equal(t, "[9000 bytes left out]\n"+lines(7000, 9000), addedTo(cut(4200), cut(9000)))
}
