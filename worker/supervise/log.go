package supervise

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/kernelfarm/kernelfarm/internal/mask"
	"github.com/kernelfarm/kernelfarm/job"
)

// MaxLogBytes is about how much of a job's output is kept: the start and the end.
const MaxLogBytes = 256 << 10

// cappedLog never overwrites a byte, so a copy of it stays as it was.
type cappedLog struct {
	head, tail []byte
	total      int
}

func (l *cappedLog) Write(p []byte) (int, error) {
	const half = MaxLogBytes / 2
	l.total += len(p)
	toHead := min(len(p), half-len(l.head))
	l.head = append(l.head, p[:toHead]...)
	l.tail = append(l.tail, p[toHead:]...)
	l.tail = l.tail[max(0, len(l.tail)-half):]
	return len(p), nil
}

// masked and maskedSoFar are the only ways to read the log. Masking what was kept, not the stream, costs a job no time while it runs.
func (l *cappedLog) masked(masker *mask.Masker) string { return l.text(masker, masker.Text) }

// maskedSoFar leaves out an end that may be the start of a secret, or of a character.
func (l *cappedLog) maskedSoFar(masker *mask.Masker) string {
	return l.text(masker, func(end string) string {
		stream := mask.Stream{Masker: masker}
		return strings.TrimRight(stream.Next([]byte(end)), string(utf8.RuneError))
	})
}

func (l *cappedLog) text(masker *mask.Masker, maskEnd func(string) string) string {
	var text string
	if dropped := l.total - len(l.head) - len(l.tail); dropped == 0 {
		text = maskEnd(string(l.head) + string(l.tail))
	} else {
		head, tail := masker.Text(string(l.head)), maskEnd(string(l.tail))
		head, tail = head[:max(0, len(head)-mask.Margin)], tail[min(len(tail), mask.Margin):]
		text = fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, dropped+2*mask.Margin, tail)
	}
	return job.CleanText(text, len(text))
}

// crashLine picks the line that best says why a process died: where Go's crash report starts, or else the last one.
func crashLine(log string) string {
	var last string
	for line := range strings.Lines(log) {
		line = strings.TrimSpace(line)
		for _, prefix := range []string{"panic:", "fatal error:", "unexpected fault address", "SIG"} {
			if strings.HasPrefix(line, prefix) {
				return line
			}
		}
		if line != "" {
			last = line
		}
	}
	return last
}
