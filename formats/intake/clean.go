// Package intake finds the data in text as people really save it. Clean removes what terminals, editors and CI services
// add. The rest finds the JSON documents and the tables (delimited, Markdown or aligned) among titles and log lines.
// What the data means is left to package formats.
package intake

import (
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// invisible replaces the no-break spaces of text copied from a web page, the marks of files that were joined, and DOS's end of file.
var invisible = strings.NewReplacer("\u00A0", " ", "\uFEFF", "", "\x1a", "")

// Clean returns text whose lines end in \n, without terminal escapes, trailing spaces, padding of NULs or a CI log's time stamps.
func Clean(text string) string {
	var clean strings.Builder
	clean.Grow(len(text))
	for line := range strings.Lines(invisible.Replace(text)) {
		line, ended := strings.CutSuffix(line, "\n")
		if ended {
			line = strings.TrimRight(line, "\r")
		}
		// A lone CR ends a progress line, or any line on an old Mac.
		for more := true; more; {
			var part string
			part, line, more = strings.Cut(line, "\r")
			clean.WriteString(cleanLine(part))
			if more || ended {
				clean.WriteByte('\n')
			}
		}
	}
	return withoutStamps(clean.String())
}

// cleanLine strips escapes a line at a time, so that one which never ends cannot swallow the results below it.
func cleanLine(line string) string {
	if strings.Contains(line, "\x1b") {
		// Strip would drop bytes that are not UTF-8, which the caller must still see.
		line = ansi.Strip(strings.ToValidUTF8(line, "\uFFFD"))
	}
	return strings.TrimRight(strings.Trim(line, "\x00"), " ")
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
