package api

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// UnknownSuiteFile stands in a command for a suite file whose path the farm was not told.
const UnknownSuiteFile = "SUITE_FILE"

// Reproduction is what a run's commands to reproduce a failure share.
type Reproduction struct {
	// Suite is the suite's name, and SuiteFile its path if that is known.
	Suite, SuiteFile string
	Thorough         bool
}

// Command repeats the job that gave a wrong result, on the machine where it is typed. For any other result it is empty.
func (r Reproduction) Command(spec job.Spec, result *job.Result) string {
	var tally job.Tally
	if tally.Count(result.Status, result.Fault); tally.Wrong == 0 {
		return ""
	}
	words := []string{"kfarm", "bench", asArgument(cmp.Or(r.SuiteFile, UnknownSuiteFile)), "--case", spec.Name}
	if r.SuiteFile == "" && slices.Contains(suite.BuiltinNames(), r.Suite) {
		words[2] = r.Suite
		if spec.Workspace != nil {
			// The kernels were those of a checkout of kernelfarm, not the installed ones.
			words = append([]string{"go", "run", "./cmd/kfarm"}, words[1:]...)
		}
	}
	// For a command these would also leave out rows that have their own.
	if spec.Command == nil || spec.Command.MatrixVariant {
		words = append(words, "--variant", asListItem(spec.Variant))
	}
	if spec.Command == nil || spec.Command.MatrixDType {
		words = append(words, "--dtype", asListItem(spec.DType))
	}
	seed, _ := strconv.ParseInt(result.Conditions.Notes[job.NoteWrongSeed], 10, 64)
	words = append(words, "--backend", spec.Backend, "--seed", fmt.Sprint(cmp.Or(seed, spec.Seed)))
	if r.Thorough {
		words = append(words, "--thorough")
	}
	return quoteCommand(words...)
}

// Localize adds to such a command what only the client that started the run knows: the suite's path, and the files that it was told to send.
func Localize(command, suiteFile string, files []string) string {
	if command == "" {
		return ""
	}
	if rest, found := strings.CutPrefix(command, "kfarm bench "+UnknownSuiteFile+" "); found && suiteFile != "" {
		command = quoteCommand("kfarm", "bench", asArgument(suiteFile)) + " " + rest
	}
	for _, file := range files {
		command += " " + quoteCommand("--files", file)
	}
	return command
}

// quoteCommand also splits what a CI service would take for an instruction in its log, and what a report would therefore alter.
func quoteCommand(words ...string) string {
	return strings.ReplaceAll(shellescape.QuoteCommand(words), "##[", "##''[")
}

func asArgument(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

// asListItem is for a flag that reads its value as CSV.
func asListItem(value string) string {
	if strings.ContainsAny(value, `,"`) {
		return `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	}
	return value
}
