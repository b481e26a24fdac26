package command

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestACommandThatPrintsMuchNoLongerWaitsForEachWrite(t *testing.T) {
	var kept bytes.Buffer
	taps, err := newTaps(io.Discard, &kept, io.Discard)
	require.NoError(t, err)
	const lines = 40 * orderedWrites
	for range lines {
		_, err := taps[0].WriteString("line\n")
		require.NoError(t, err)
	}
	flags, err := unix.FcntlInt(taps[0].Fd(), unix.F_GETFL, 0)
	require.NoError(t, err)
	require.Zero(t, flags&unix.O_DIRECT)
	for _, tap := range taps {
		require.False(t, tap.detach())
	}
	require.Equal(t, strings.Repeat("line\n", lines), kept.String())
}
