// Package mask hides secrets and the farm's tokens in what leaves a job.
//
// It looks for every piece of a value of a certain length, not for the whole, so it also finds a value that
// was cut short, wrapped or indented. It guards against accidents: code that holds a secret can always disguise it.
package mask

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// Mark stands for what was hidden.
	Mark = "***"
	// MinLength is the shortest text that is hidden. Shorter ones occur by chance.
	MinLength = 6
	// pieceLength is how much of a longer value is enough to be hidden.
	pieceLength = 12
	// Margin is the most of a value that can go unnoticed at either end of a text. Whoever cuts a text drops that much more after masking.
	Margin = 32
)

// tokenShape matches a token of any farm, plain or at each of base64's three alignments.
var tokenShape = regexp.MustCompile(`kfarm_[A-Z2-7]{12,}|(?:a2Zhcm1f|tmYXJtX|rZmFybV)[A-Za-z0-9+/_-]{16,36}`)

var tokenStarts = []string{"kfarm_", "a2Zhcm1f", "tmYXJtX", "rZmFybV"}

// Masker hides a set of values, and anything that looks like a token.
type Masker struct {
	pieces map[string]bool
	// lengths are those of the pieces, by their first byte.
	lengths [256][]int
	// starts has their first two bytes.
	starts [1 << 16]bool
	// firstLines has the start of each piece up to each of its line breaks.
	firstLines map[string]bool
}

// New returns a Masker for values.
func New(values ...string) *Masker {
	m := &Masker{pieces: map[string]bool{}, firstLines: map[string]bool{}}
	for _, value := range values {
		if len(value) < MinLength {
			continue
		}
		for _, form := range forms(value) {
			for start := range max(1, len(form)-pieceLength+1) {
				m.add(form[start:min(len(form), start+pieceLength)])
			}
		}
		// A reason that was shortened, or that quotes the start of a line, can end in less than a piece.
		for end := MinLength / 2; end < min(len(value), pieceLength); end++ {
			m.add(value[:end] + "…")
			m.add(value[:end] + `"`)
		}
	}
	return m
}

func (m *Masker) add(piece string) {
	// The indentation of a file is no secret, and is everywhere.
	if len(strings.TrimSpace(piece)) < MinLength {
		return
	}
	piece = foldCase(piece)
	m.pieces[piece], m.starts[uint16(piece[0])<<8|uint16(piece[1])] = true, true
	for i := range len(piece) {
		if piece[i] == '\n' {
			m.firstLines[piece[:i+1]] = true
		}
	}
	if lengths := &m.lengths[piece[0]]; !slices.Contains(*lengths, len(piece)) {
		*lengths = append(*lengths, len(piece))
	}
}

// foldCase keeps every byte in its place, which strings.ToLower does not. Parsers and encoders differ in their use of capitals.
func foldCase(text string) string {
	folded := []byte(text)
	for i, b := range folded {
		if 'A' <= b && b <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}

// forms lists the ways in which programs commonly print value.
func forms(value string) []string {
	asJSON, _ := json.Marshal(value) // A string always encodes.
	quoted, query := strconv.Quote(value), url.QueryEscape(value)
	all := []string{
		value, string(asJSON[1 : len(asJSON)-1]), quoted[1 : len(quoted)-1], strings.ReplaceAll(value, "'", `'\''`),
		query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value), hex.EncodeToString([]byte(value)),
		// Python leaves slashes as they are.
		strings.NewReplacer("+", "%20", "%2F", "/").Replace(query),
	}
	for line := range strings.Lines(value) {
		all = append(all, strings.TrimSpace(line))
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		// Within a longer text, such as USER:PASSWORD, the characters at both ends depend on the neighbours too.
		for before := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, before), value...))
			all = append(all, encoded[(before*8+5)/6:(before+len(value))*8/6])
		}
		whole := encoding.EncodeToString([]byte(value))
		all = append(all, whole, wrap(whole, 64), wrap(whole, 76))
	}
	return all
}

// wrap breaks text into lines, as base64 and openssl do. The last line can be shorter than a piece.
func wrap(text string, width int) string {
	var lines []string
	for line := range slices.Chunk([]byte(text), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, "\n")
}

// Text returns text with one Mark for each stretch that is hidden.
func (m *Masker) Text(text string) string {
	stretches := m.find(text)
	if len(stretches) == 0 {
		return text
	}
	return strings.ToValidUTF8(hide(text, stretches), "\uFFFD")
}

// find lists the stretches to hide, in order. No two touch.
func (m *Masker) find(text string) (stretches [][]int) {
	var found [][]int
	// The expression is a hundred times slower than this.
	if slices.ContainsFunc(tokenStarts, func(start string) bool { return strings.Contains(text, start) }) {
		found = tokenShape.FindAllStringIndex(text, -1)
	}
	folded := foldCase(text)
	for start := range len(text) - MinLength + 1 {
		if !m.starts[uint16(folded[start])<<8|uint16(folded[start+1])] {
			continue
		}
		for _, length := range m.lengths[folded[start]] {
			if end := start + length; end <= len(text) && m.pieces[folded[start:end]] {
				found = append(found, []int{start, end})
			}
		}
	}
	slices.SortFunc(found, slices.Compare)
	for _, stretch := range found {
		if n := len(stretches); n > 0 && stretch[0] <= stretches[n-1][1] {
			stretches[n-1][1] = max(stretches[n-1][1], stretch[1])
		} else {
			stretches = append(stretches, stretch)
		}
	}
	return stretches
}

func hide(text string, stretches [][]int) string {
	var masked strings.Builder
	done := 0
	for _, stretch := range stretches {
		masked.WriteString(text[done:stretch[0]] + Mark)
		done = stretch[1]
	}
	return masked.String() + text[done:]
}
