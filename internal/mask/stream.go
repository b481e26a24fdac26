package mask

import "strings"

// Stream masks a text that comes in parts. Together, what it returns is what Text would hide of the whole.
type Stream struct {
	*Masker
	// Found reports whether anything has been hidden.
	Found bool
	held  string
}

// Next takes a part, and returns what can no longer turn out to be part of a secret. That is mostly all whole lines.
func (s *Stream) Next(part []byte) string {
	text := s.held + string(part)
	cut := max(0, len(text)-Margin)
	if lines := strings.LastIndexByte(text, '\n') + 1; lines > cut && !s.mayGoOn(text[:lines]) {
		cut = lines
	}
	stretches := s.find(text)
	for i, stretch := range stretches {
		if stretch[1] >= cut {
			stretches, cut = stretches[:i], min(cut, stretch[0])
			break
		}
	}
	return s.release(text, cut, stretches)
}

// Rest ends the text.
func (s *Stream) Rest() string { return s.release(s.held, len(s.held), s.find(s.held)) }

func (s *Stream) release(text string, cut int, stretches [][]int) string {
	s.held, s.Found = text[cut:], s.Found || len(stretches) > 0
	return hide(text[:cut], stretches)
}

// mayGoOn reports whether the end of some lines starts a piece of a value that has several.
func (m *Masker) mayGoOn(lines string) bool {
	end := foldCase(lines[max(0, len(lines)-Margin):])
	for start := range len(end) {
		if m.firstLines[end[start:]] {
			return true
		}
	}
	return false
}
