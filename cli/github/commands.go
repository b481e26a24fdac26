package github

import "regexp"

// A runner obeys "::name::" at the start of a line, whatever is invisible before it, and "##[name]" anywhere.
var (
	command    = regexp.MustCompile(`(?m)(^|\r)([\s\pZ\pC]*)::`)
	oldCommand = regexp.MustCompile(`##\[`)
)

// DisarmText puts a backslash into whatever a runner would take for a workflow command in a job's output.
func DisarmText(text string) string {
	return oldCommand.ReplaceAllLiteralString(command.ReplaceAllString(text, `$1$2\::`), `##\[`)
}

// DisarmJSON is DisarmText for a document whose values must stay as they are. No line of one starts with a colon.
func DisarmJSON(document string) string {
	return oldCommand.ReplaceAllLiteralString(document, `##\u005b`)
}
