package formats

import (
	"regexp"
	"slices"
	"strings"
)

// stream is the standard output or error of a program, or a file, as the patterns see it.
type stream struct {
	// title starts the place of a line in a message.
	title   string
	text    string
	lines   int
	matches []lineMatch
	// failed are the lines that say that something failed, and that no pattern matches.
	failed []lineMatch
}

// lineMatch is one pattern's match on one line.
type lineMatch struct {
	pattern int
	number  int
	line    string
	// spans are as regexp.FindStringSubmatchIndex gives them.
	spans []int
	// heading has the groups of the section's heading, or is nil before the first.
	heading []string
}

func (m lineMatch) cells() []string {
	cells := make([]string, len(m.spans)/2)
	for i := range cells {
		if m.spans[2*i] >= 0 {
			cells[i] = strings.TrimSpace(m.line[m.spans[2*i]:m.spans[2*i+1]])
		}
	}
	return cells
}

// scan tries every pattern on every line. It keeps the matches to be read later, since any of them may show which decimal
// mark the others use.
func (s *stream) scan(patterns []*pattern, headings section) error {
	var heading []string
	for line := range strings.Lines(s.text) {
		s.lines++
		line = strings.TrimRight(line, " \t\n")
		if headings.expression != nil {
			if groups := headings.expression.FindStringSubmatch(line); groups != nil {
				heading = groups
			}
		}
		before := len(s.matches)
		for i, p := range patterns {
			if spans := p.expression.FindStringSubmatchIndex(line); spans != nil {
				s.matches = append(s.matches, lineMatch{i, s.lines, line, spans, heading})
			}
		}
		if len(s.matches) > MaxMeasurements {
			return errTooMany
		}
		if len(s.matches) == before && len(s.failed) < maxNotes && failureMark(line, true) != "" {
			s.failed = append(s.failed, lineMatch{number: s.lines, line: line})
		}
	}
	return nil
}

// unmatched is the text with the matched lines emptied, so that the others keep their numbers.
func (s *stream) unmatched() string {
	if len(s.matches) == 0 {
		return s.text
	}
	var rest strings.Builder
	number, matches := 0, s.matches
	for line := range strings.Lines(s.text) {
		number++
		for len(matches) > 0 && matches[0].number == number {
			line, matches = "\n", matches[1:]
		}
		rest.WriteString(line)
	}
	return rest.String()
}

var (
	failureWords = []string{"FAIL", "MISMATCH", "INCORRECT", "WRONG", "failed", "Failed", "incorrect", "Incorrect"}
	// The first and last groups catch a count of zero, as in "0 failed" and "FAILED: 0".
	failurePattern = regexp.MustCompile(`((?:^|[^\w.])0 +(?:\w+ )?)?\b(FAIL(?:ED|URE)?|MISMATCH|INCORRECT|WRONG|[Ff]ailed|[Ii]ncorrect)\b( *[:=] *(?:0(?:[^\w.]|$)|(?i:false|no)\b))?`)
)

// failureMark finds a word that marks a failure. In a line that is no result, where prose is likely, it must be in capitals.
func failureMark(text string, capitalsOnly bool) string {
	// Far quicker than the expression, on the many lines that have none.
	if !slices.ContainsFunc(failureWords, func(word string) bool { return strings.Contains(text, word) }) {
		return ""
	}
	for _, groups := range failurePattern.FindAllStringSubmatch(text, -1) {
		if word := groups[2]; groups[1]+groups[3] == "" && (!capitalsOnly || word == strings.ToUpper(word)) {
			return word
		}
	}
	return ""
}

// markedFailed reports whether a matched line says, outside its pattern's groups and own words, that it failed.
func (p *pattern) markedFailed(m lineMatch) bool {
	if failureMark(m.line, false) == "" {
		return false
	}
	outside := []byte(m.line)
	for i, group := range p.expression.SubexpNames() {
		for j := m.spans[2*i]; group != "" && j < m.spans[2*i+1]; j++ {
			outside[j] = ' '
		}
	}
	word := failureMark(string(outside), false)
	return word != "" && !strings.Contains(p.Match, word)
}
