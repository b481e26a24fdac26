package console

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

// A log gets the status after firstLogged, and then at pauses that double up to longestSilence.
const firstLogged, longestSilence = 10 * time.Second, 2 * time.Minute

// status is the lines that say how things stand. A terminal shows them below all other output.
type status struct {
	mutex sync.Mutex
	// lines are those that were last written, and drawn counts the ones on the terminal.
	lines []string
	drawn int
	// since is when a log last got them, or else when they began.
	since time.Time
	pause time.Duration
}

var current status

// Status replaces the status. Without lines it ends.
func Status(lines ...string) {
	// A size that is not known is 0, as for a log.
	width, height, _ := term.GetSize(int(os.Stderr.Fd()))
	if os.Getenv("TERM") == "dumb" || onGitHub() {
		width = 0
	}
	current.set(os.Stderr, width, height, time.Now(), lines)
}

func (s *status) set(out io.Writer, width, height int, now time.Time, lines []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case len(lines) == 0:
		s.erase(out)
		s.lines, s.since = nil, time.Time{}
	case width > 0:
		s.erase(out)
		s.lines = lines[:min(len(lines), max(1, height/2))]
		s.draw(out)
	case s.since.IsZero():
		s.since, s.pause = now, firstLogged
	case now.Sub(s.since) >= s.pause && !slices.Equal(lines, s.lines):
		s.lines, s.since, s.pause = lines, now, min(2*s.pause, longestSilence)
		_, _ = io.WriteString(out, disarmed(strings.Join(lines, "\n")+"\n"))
	}
}

// draw turns wrapping off meanwhile, so that each line takes one row and erase can count them.
func (s *status) draw(out io.Writer) {
	_, _ = fmt.Fprintf(out, "\x1b[?7l%s\n\x1b[?7h", strings.Join(s.lines, "\n"))
	s.drawn = len(s.lines)
}

func (s *status) erase(out io.Writer) {
	if s.drawn > 0 {
		_, _ = fmt.Fprintf(out, "\r\x1b[%dA\x1b[J", s.drawn)
	}
	s.drawn = 0
}

// printAbove writes text that stays.
func (s *status) printAbove(out io.Writer, text string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	shown := s.drawn > 0
	s.erase(out)
	_, _ = io.WriteString(out, text)
	if shown && strings.HasSuffix(text, "\n") {
		s.draw(out)
	}
}
