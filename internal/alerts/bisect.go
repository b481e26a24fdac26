package alerts

import (
	"cmp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/kernelfarm/kernelfarm/internal/job"
	"github.com/kernelfarm/kernelfarm/internal/labels"
	"github.com/kernelfarm/kernelfarm/kernels/suites"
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
	suite := cmp.Or(b.SuiteFile, suites.DefaultFile)
	switch {
	case b.SuiteFile == "" && slices.Contains(suites.BuiltinNames(), b.Suite):
		suite = b.Suite
	case strings.HasPrefix(suite, "-"):
		suite = "./" + suite
	}
	return shellescape.QuoteCommand([]string{
		"kfarm", "bisect", suite, "--good", good, "--bad", bad, "--case", b.Name, "--variant", b.Variant, "--dtype", b.DType,
		"--backend", b.Backend, "--select", labels.Name + "=" + b.Machine, "--project", b.Project,
	})
}
