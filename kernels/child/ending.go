package child

import (
	"fmt"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// DescribeSignal names a signal as in "SIGSEGV (segmentation fault)".
func DescribeSignal(signal syscall.Signal) string {
	if signal == syscall.SIGKILL {
		return "SIGKILL, as when memory runs out"
	}
	return fmt.Sprintf("%s (%s)", unix.SignalName(signal), signal)
}

// tail keeps the end of what a child prints. It is read only once the child has exited.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keptBytes = 600
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-keptBytes):]
	return len(p), nil
}

// quote is the last lines, to follow a reason.
func (t *tail) quote() string {
	const keptLines = 3
	text := strings.TrimSpace(strings.ToValidUTF8(string(*t), ""))
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	return "; it last printed: " + strings.Join(lines[max(0, len(lines)-keptLines):], " | ")
}
