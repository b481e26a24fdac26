package alerts

import (
	"cmp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/labels"
	"github.com/kernelfarm/kernelfarm/suite"
)

// Benchmark is what a series measures, and where.
type Benchmark struct {
	job.ID
	Project, Suite, Machine string
	// SuiteFile is the suite's path in its repository, if that is known.
	SuiteFile string
}

// BisectCommand is the shell command that finds the commit behind a step, or "" if the step has no range of commits.
func BisectCommand(b Benchmark, step Step) string {
	good, bad := step.Good.Commit, step.Bad.Commit
	if good == "" || bad == "" || good == bad {
		return ""
	}
	parsed := cmp.Or(b.SuiteFile, suite.DefaultFile)
	switch {
	case b.SuiteFile == "" && slices.Contains(suite.BuiltinNames(), b.Suite):
		parsed = b.Suite
	case strings.HasPrefix(parsed, "-"):
		parsed = "./" + parsed
	}
	return shellescape.QuoteCommand([]string{
		"kfarm", "bisect", parsed, "--good", good, "--bad", bad, "--case", b.Name, "--variant", b.Variant, "--dtype", b.DType,
		"--backend", b.Backend, "--select", labels.Name + "=" + b.Machine, "--project", b.Project,
	})
}
