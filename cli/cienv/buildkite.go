package cienv

import (
	"cmp"
	"path"
	"strings"
)

func buildkite(getenv func(string) string) Env {
	if getenv("BUILDKITE") != "true" {
		return Env{}
	}
	commit := hash(getenv("BUILDKITE_COMMIT"))
	env := Env{
		Provider: "buildkite", Repository: join(getenv("BUILDKITE_ORGANIZATION_SLUG"), getenv("BUILDKITE_PIPELINE_SLUG")),
		Commit: commit, Head: cmp.Or(hash(getenv("BUILDKITE_PULL_REQUEST_HEAD_COMMIT")), commit),
		RepositoryURL: getenv("BUILDKITE_REPO"),
		PullRequest:   number(getenv("BUILDKITE_PULL_REQUEST")),
		Target:        cmp.Or(getenv("BUILDKITE_PULL_REQUEST_BASE_BRANCH"), getenv("BUILDKITE_MERGE_QUEUE_BASE_BRANCH")),
		DefaultBranch: getenv("BUILDKITE_PIPELINE_DEFAULT_BRANCH"),
		Pushed:        getenv("BUILDKITE_SOURCE") == "webhook",
		Job:           cmp.Or(getenv("BUILDKITE_STEP_KEY"), getenv("BUILDKITE_LABEL")),
		Attempt:       getenv("BUILDKITE_JOB_ID"), URL: getenv("BUILDKITE_BUILD_URL"),
	}
	if build := getenv("BUILDKITE_BUILD_ID"); build != "" {
		env.Step = join(build, getenv("BUILDKITE_STEP_ID"), getenv("BUILDKITE_LABEL"), getenv("BUILDKITE_PARALLEL_JOB"))
	}
	// Rebuilding an old push gives it a new number, which must not make it the newest push.
	if getenv("BUILDKITE_REBUILT_FROM_BUILD_NUMBER") == "" {
		env.Order = int64(number(getenv("BUILDKITE_BUILD_NUMBER")))
	}
	// For a tag, the branch's variable holds the tag.
	if getenv("BUILDKITE_TAG") == "" {
		env.Branch = getenv("BUILDKITE_BRANCH")
	}
	source := getenv("BUILDKITE_PULL_REQUEST_REPO")
	if source != "" && ownerOf(source) != ownerOf(getenv("BUILDKITE_REPO")) && !strings.Contains(env.Branch, ":") {
		env.Branch = forkBranch(ownerOf(source), env.Branch)
	}
	return env
}

// ownerOf reads both https://host/owner/name.git and git@host:owner/name.git.
func ownerOf(cloneURL string) string {
	return strings.ToLower(path.Base(path.Dir(strings.ReplaceAll(cloneURL, ":", "/"))))
}
