// Package textfile turns the bytes of a user's file into text. A file is UTF-8, unless a byte-order mark says that it is
// UTF-16. No other encoding is guessed, since a wrong guess would silently change a name or a unit. The package also
// words the error that tells the user how to convert such a file.
package textfile

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader decodes file as its byte-order mark says, and drops the mark. Without one, the bytes pass unchanged.
func NewReader(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// Check returns an error for the first line that is not UTF-8 text. A NUL counts, as UTF-16 without a mark is full of them.
func Check(text string) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return NotUTF8(fmt.Sprint("line ", number))
		}
	}
	return nil
}

// NotUTF8 is the error for bytes that are not UTF-8 at a place, such as "line 3".
func NotUTF8(place string) error {
	return fmt.Errorf("%s: the text is not UTF-8; convert it, as with \"iconv -f WINDOWS-1252 -t UTF-8\", "+
		"or unpack it if it is an archive or a workbook", place)
}
