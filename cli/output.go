package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/cli/github"
	"github.com/kernelfarm/kernelfarm/report"
)

// onGitHub reports whether a runner is reading the output for commands, which users' text must not be able to give.
var onGitHub = sync.OnceValue(func() bool { return cienv.Detect().Provider == cienv.GitHub })

func disarmed(text string) string {
	if onGitHub() {
		return github.DisarmText(text)
	}
	return text
}

// print writes the command's one document: value as JSON under --json, else text.
func (g *globals) print(value any, text string) error {
	if g.json {
		return printJSON(value)
	}
	return printText(text)
}

func printText(text string) error {
	_, err := os.Stdout.WriteString(disarmed(text))
	return err
}

func printJSON(value any) error {
	document, err := encodeJSON(value)
	if err != nil {
		return err
	}
	if onGitHub() {
		document = github.DisarmJSON(document)
	}
	_, err = os.Stdout.WriteString(document)
	return err
}

func encodeJSON(value any) (string, error) {
	var document strings.Builder
	encoder := json.NewEncoder(&document)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return document.String(), err
}

// progressf writes a line to standard error.
func progressf(format string, args ...any) { printStderr(fmt.Sprintf(format+"\n", args...)) }

func printStderr(text string) { _, _ = os.Stderr.WriteString(disarmed(text)) }

// warnf tells of a failure that leaves the exit code as it is.
func warnf(format string, args ...any) {
	progressf("warning: %s", report.Printable(fmt.Sprintf(format, args...)))
}
