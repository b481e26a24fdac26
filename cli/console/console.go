// Package console is a command's standard output and error. A command prints one document, as text or JSON, and
// any number of progress lines. Under GitHub Actions, text that the runner would obey as a command is defused.
package console

import (
	"fmt"
	"os"
	"sync"

	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/cli/github"
	"github.com/kernelfarm/kernelfarm/job"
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

// Output holds the flags that shape a command's answer.
type Output struct {
	JSON bool
	// Strict makes an inconclusive comparison fail.
	Strict bool
}

// Print writes the command's one document: value as JSON under --json, else text.
func (o Output) Print(value any, text string) error {
	if o.JSON {
		return PrintJSON(value)
	}
	return PrintText(text)
}

// PrintText writes to standard output.
func PrintText(text string) error {
	_, err := os.Stdout.WriteString(disarmed(text))
	return err
}

// PrintJSON writes value to standard output.
func PrintJSON(value any) error {
	document, err := report.JSON(value)
	if err != nil {
		return err
	}
	if onGitHub() {
		document = github.DisarmJSON(document)
	}
	_, err = os.Stdout.WriteString(document)
	return err
}

// Progressf writes a line to standard error.
func Progressf(format string, args ...any) { PrintStderr(fmt.Sprintf(format+"\n", args...)) }

// PrintStderr writes text that has its own line ends.
func PrintStderr(text string) { current.printAbove(os.Stderr, disarmed(text)) }

// Warnf tells of a failure that leaves the exit code as it is.
func Warnf(format string, args ...any) {
	Progressf("warning: %s", report.Printable(fmt.Sprintf(format, args...)))
}

// Verdict is the error that sets the exit code after a report has been printed.
type Verdict job.Verdict

func (v Verdict) Error() string { return string(v) }

// Exit is what a command returns for a verdict.
func (o Output) Exit(verdict job.Verdict) error {
	if verdict == job.VerdictInconclusive && !o.Strict {
		return nil
	}
	return Verdict(verdict)
}

// Conclude prints a command's document and makes its verdict the exit code.
func (o Output) Conclude(value any, text string, verdict job.Verdict) error {
	if err := o.Print(value, text); err != nil {
		return err
	}
	return o.Exit(verdict)
}
