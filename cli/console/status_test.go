package console

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestATerminalShowsTheStatusInPlaceBelowOtherLines(t *testing.T) {
	var s status
	var out strings.Builder
	s.set(&out, 80, 4, time.Time{}, []string{"a", "b", "beyond half the height"})
	s.printAbove(&out, "stays\n")
	s.set(&out, 80, 4, time.Time{}, []string{"c"})
	s.set(&out, 80, 4, time.Time{}, nil)
	named := strings.NewReplacer("\x1b[?7l", "", "\x1b[?7h", "", "\r\x1b[", "<up ", "A\x1b[J", ">")
	require.Equal(t, "a\nb\n<up 2>stays\na\nb\n<up 2>c\n<up 1>", named.Replace(out.String()))
}

func TestALogGetsTheStatusSparingly(t *testing.T) {
	var s status
	var out strings.Builder
	for second := range int64(400) {
		s.set(&out, 0, 0, time.Unix(second, 0), []string{fmt.Sprint(second)})
	}
	s.set(&out, 0, 0, time.Unix(400, 0), nil)
	require.Equal(t, "10\n30\n70\n150\n270\n390\n", out.String())
}
