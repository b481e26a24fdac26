package native

import (
	"errors"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

var (
	errorLine = regexp.MustCompile(`(?i)\berror: |undefined reference|multiple definition|cannot find|, referenced from|duplicate symbol|^ld: |recompile with|file format not`)
	// summary is what a driver adds to the linker's own words.
	summary = regexp.MustCompile(`ld returned \d+ exit status|linker command failed`)
	// sourceExcerpt is how a compiler quotes a line, which may hold any word.
	sourceExcerpt = regexp.MustCompile(`^\s*\d* \| `)
	linkerName    = regexp.MustCompile(`^\S*/ld(\.\w+)?: `)
	// instantiation is where a template was used, which GCC names before the error and clang after it.
	instantiation = regexp.MustCompile(`(?m)^(?:\./)?([^/\s][^:\n]*:\d+):\d+: .*(required from here|requested here)`)
)

func errorLines(printed string) (lines []string) {
	for line := range strings.Lines(printed) {
		if errorLine.MatchString(line) && !summary.MatchString(line) && !sourceExcerpt.MatchString(line) {
			lines = append(lines, strings.TrimPrefix(linkerName.ReplaceAllString(strings.TrimSpace(line), ""), "./"))
		}
	}
	return slices.Compact(lines)
}

// FirstErrors shortens what a compiler printed, before it ended with err, to fit a result's reason.
func FirstErrors(printed string, err error) string {
	const mostLines, longestLine = 3, 300
	lines := errorLines(printed)
	if len(lines) == 0 {
		first, _, _ := strings.Cut(strings.TrimSpace(printed), "\n")
		if lines = []string{first}; first == "" {
			return err.Error()
		}
	}
	lines = lines[:min(mostLines, len(lines))]
	for i, line := range lines {
		lines[i] = strings.ToValidUTF8(line[:min(longestLine, len(line))], "")
	}
	// An error in a system header is the fault of the user's line that led there.
	if use := instantiation.FindStringSubmatch(printed); use != nil && strings.HasPrefix(lines[0], "/") && !strings.HasPrefix(use[1], "kfarm_") {
		lines[0] = use[1] + ": " + lines[0]
	}
	return strings.Join(lines, "; ")
}

// machineTrouble is what a compiler says when the source is not to blame.
var machineTrouble = regexp.MustCompile(`No space left on device|Killed signal terminated program|unable to execute command: Killed|Cannot allocate memory`)

// Failure is the error of a compiler that was given a user's source.
func Failure(printed string, err error) error {
	exit, ran := errors.AsType[*exec.ExitError](err)
	if !ran || !exit.Exited() || machineTrouble.MatchString(printed) {
		return backend.Transient("the compiler could not finish: %s", FirstErrors(printed, err))
	}
	return backend.Unbuilt("%s", FirstErrors(printed, err))
}
