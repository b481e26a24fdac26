package testenv

import (
	"slices"
	"strings"
)

// IsCIVariable reports whether an entry of an environment comes from a CI service.
func IsCIVariable(entry string) bool {
	prefixes := []string{"CI=", "CI_", "GITHUB_", "GH_", "RUNNER_", "ACTIONS_", "GITLAB_", "BUILDKITE"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
}
