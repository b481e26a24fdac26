package intake

import (
	"fmt"
	"strings"

	"github.com/kernelfarm/kernelfarm/job/notation"
)

// jsonScanner copies one value at a time and mends what harnesses and editors write that is not JSON:
// NaN and infinities, trailing commas, comments, and a program's own output between the items of an array.
// It drops spaces but keeps line ends, so that the decoder's errors can name a line.
type jsonScanner struct {
	rest string
	line int
	out  []byte
	open []byte
	// comma is where in out the last token is, if that is a comma; else 0.
	comma int
}

func (s *jsonScanner) value() JSON {
	first := s.line
	s.out, s.open, s.comma = s.out[len(s.out):], s.open[:0], 0
	done := func(err error) JSON { return JSON{Line: first, Err: err, data: s.out} }
	for s.rest != "" {
		switch c := s.rest[0]; c {
		case ' ', '\t':
			s.rest = s.rest[1:]
		case '\n':
			s.out, s.rest = append(s.out, c), s.rest[1:]
			s.line++
		case '{', '[':
			s.open = append(s.open, c)
			s.copy(1)
		case '}', ']':
			if s.comma > 0 {
				s.out[s.comma] = ' '
			}
			s.copy(1)
			s.open = s.open[:len(s.open)-1]
			if len(s.open) == 0 {
				return done(nil)
			}
		case ',':
			s.copy(1)
			s.comma = len(s.out) - 1
		case ':':
			s.copy(1)
		case '"':
			length, closed := stringLength(s.rest)
			s.copy(length)
			if !closed {
				return done(fmt.Errorf("line %d: the JSON is cut short in the middle of a string", s.line))
			}
		default:
			s.word()
		}
	}
	return done(fmt.Errorf("the JSON that starts on line %d is cut short; did the program that wrote it finish?", first))
}

func (s *jsonScanner) copy(length int) {
	s.out, s.rest, s.comma = append(s.out, s.rest[:length]...), s.rest[length:], 0
}

func (s *jsonScanner) word() {
	if length := commentLength(s.rest); length > 0 {
		s.rest = s.rest[length:]
		return
	}
	length := strings.IndexAny(s.rest, " \t\n,:\"{}[]")
	if length < 0 {
		length = len(s.rest)
	}
	word := s.rest[:length]
	if value, ok := notation.NonFinite(word); ok {
		s.out, s.rest, s.comma = fmt.Appendf(s.out, `"%g"`, value), s.rest[length:], 0
		return
	}
	literal := isDigit(word[0]) || word[0] == '-' || word == "true" || word == "false" || word == "null"
	if !literal && s.open[len(s.open)-1] == '[' && s.betweenObjects() {
		s.rest = s.rest[lineLength(s.rest):]
		return
	}
	if last := s.out[len(s.out)-1]; !strings.ContainsRune("[,:\n", rune(last)) {
		// Without their space, "1 234" would become one number.
		s.out = append(s.out, ' ')
	}
	s.copy(length)
}

// betweenObjects is false in an array of numbers, where skipping a word would lose a sample.
func (s *jsonScanner) betweenObjects() bool {
	const lookBack = 4096
	for i := len(s.out) - 1; i >= max(0, len(s.out)-lookBack); i-- {
		if c := s.out[i]; c != '\n' && c != ',' {
			return c == '}' || c == '[' && i < len(s.out)-1
		}
	}
	return true
}

func stringLength(text string) (length int, closed bool) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '"':
			return i + 1, true
		case '\n':
			return i, false
		case '\\':
			if !strings.HasPrefix(text[i+1:], "\n") {
				i++
			}
		}
	}
	return len(text), false
}

// commentLength measures a comment of one line at the start of text, or is 0.
func commentLength(text string) int {
	if strings.HasPrefix(text, "//") {
		return lineLength(text)
	}
	if !strings.HasPrefix(text, "/*") {
		return 0
	}
	for i := 2; i < len(text) && text[i] != '\n'; i++ {
		if strings.HasPrefix(text[i:], "*/") {
			return i + 2
		}
	}
	return lineLength(text)
}

func lineLength(text string) int {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return end
	}
	return len(text)
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
