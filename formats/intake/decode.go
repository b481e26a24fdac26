// Package intake turns a file as people save it into clean text, and finds the JSON or the table in it.
package intake

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var binaryFiles = []struct{ magic, advice string }{
	{"\x1f\x8b", "compressed with gzip; decompress it first"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd; decompress it first"},
	{"\xfd7zXZ\x00", "compressed with xz; decompress it first"},
	{"PK\x03\x04", "a zip archive or a workbook; unpack it, or save the sheet as CSV"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"},
	{"\x7fELF", "a program; give its output"},
	{"\xcf\xfa\xed\xfe", "a program; give its output"},
}

// Decode returns input as UTF-8 whose lines end in \n, without byte-order marks,
// NULs, trailing spaces, terminal escapes or a CI log's time stamps.
func Decode(input []byte) (string, error) {
	for _, kind := range binaryFiles {
		if bytes.HasPrefix(input, []byte(kind.magic)) {
			return "", fmt.Errorf("the input is %s", kind.advice)
		}
	}
	if wide := wideEncoding(input); wide != nil {
		var err error
		if input, err = wide.NewDecoder().Bytes(input); err != nil {
			return "", fmt.Errorf("the input is not valid %v: %w", wide, err)
		}
	}
	return withoutStamps(clean(input)), nil
}

// wideEncoding knows UTF-16 by its mark, or by the zero halves of its first characters.
func wideEncoding(input []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(input, []byte(mark)) }
	zeroHalves := func(half int) bool {
		return len(input) >= 4 && input[half] == 0 && input[half+2] == 0 && input[1-half] != 0 && input[3-half] != 0
	}
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\xff\xfe"), zeroHalves(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case starts("\xfe\xff"), zeroHalves(0):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	default:
		return nil
	}
}

const (
	escape       = 0x1b
	dosEndOfFile = 0x1a
)

func clean(input []byte) string {
	text := make([]byte, 0, len(input))
	onlyCR := !bytes.Contains(input, []byte("\n"))
	for len(input) > 0 {
		plain := 0
		for plain < len(input) && input[plain] >= ' ' && input[plain] < utf8.RuneSelf {
			plain++
		}
		if text, input = append(text, input[:plain]...), input[plain:]; len(input) == 0 {
			break
		}
		r, size := utf8.DecodeRune(input)
		switch {
		case r == escape:
			size = escapeLength(input)
		case r == '\r' && !onlyCR && len(input) > 1 && (input[1] == '\n' || input[1] == '\r'):
		case r == '\n', r == '\r':
			// A lone CR ends a progress line, or any line on an old Mac.
			text = append(bytes.TrimRight(text, " "), '\n')
		case r == 0, r == '\uFEFF', r == dosEndOfFile:
		case r == '\u00A0':
			// Text copied from a web page has no-break spaces.
			text = append(text, ' ')
		case r == utf8.RuneError && size == 1:
			text = utf8.AppendRune(text, charmap.Windows1252.DecodeByte(input[0]))
		default:
			text = append(text, input[:size]...)
		}
		input = input[size:]
	}
	return string(bytes.TrimRight(text, " "))
}

// escapeLength measures the ECMA-48 sequence that input starts with. None reaches past its line.
func escapeLength(input []byte) int {
	end := 1
	skip := func(low, high byte, most int) {
		for ; most > 0 && end < len(input) && input[end] >= low && input[end] <= high; most-- {
			end++
		}
	}
	switch {
	case bytes.HasPrefix(input[1:], []byte("[")):
		end++
		skip(' ', '?', len(input))
		skip('@', '~', 1)
	case bytes.HasPrefix(input[1:], []byte("]")):
		skip(' ', 0xff, len(input))
		skip('\a', '\a', 1)
	default:
		skip(' ', '/', len(input))
		skip('0', '~', 1)
	}
	return end
}

// ciStamp starts every line of a log downloaded from GitHub Actions or Azure Pipelines.
var ciStamp = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z( |\n)`)

func withoutStamps(text string) string {
	if !ciStamp.MatchString(text) {
		return text
	}
	var bare strings.Builder
	for line := range strings.Lines(text) {
		bare.WriteString(line[len(strings.TrimSuffix(ciStamp.FindString(line), "\n")):])
	}
	return bare.String()
}
