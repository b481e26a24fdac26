package runs

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/kernelfarm/kernelfarm/api"
)

// checkGate refuses a comparison that is asked for wrongly. Placement checks it against the suite.
func checkGate(r api.RunRequest) error {
	for _, rule := range r.MinEffects {
		if err := rule.Check(); err != nil {
			return err
		}
	}
	isBad := func(name string) bool { return len(name) > 255 || strings.ContainsFunc(name, unicode.IsControl) }
	switch {
	case r.Compare != nil && r.Compare.OneCommit() && r.Baseline != nil:
		return errors.New("a comparison within one commit has no baseline")
	case r.Compare != nil && (isBad(r.Compare.BaseCommit) || isBad(r.Compare.InsteadOf)),
		r.Baseline != nil && (isBad(r.Baseline.Branch) || slices.ContainsFunc(r.Baseline.Commits, isBad)):
		return errors.New("the names of the base's commits and branch must have at most 255 bytes and no control characters")
	default:
		return nil
	}
}
