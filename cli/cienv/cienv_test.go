package cienv_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

type variables map[string]string

func (v variables) with(more variables) variables {
	all := maps.Clone(v)
	maps.Copy(all, more)
	return all
}

func (v variables) read() cienv.Env { return cienv.Read(func(name string) string { return v[name] }) }

var (
	github = variables{
		"GITHUB_ACTIONS": "true", "GITHUB_REPOSITORY": "acme/kernels", "GITHUB_SHA": "aa", "GITHUB_REF": "refs/heads/fix/it", "GITHUB_EVENT_NAME": "push",
		"GITHUB_RUN_ID": "900", "GITHUB_RUN_NUMBER": "9", "GITHUB_RUN_ATTEMPT": "1", "GITHUB_JOB": "gate",
	}
	gitlab = variables{
		"GITLAB_CI": "true", "CI_PROJECT_PATH": "acme/kernels", "CI_COMMIT_SHA": "aa", "CI_COMMIT_BEFORE_SHA": "0000", "CI_DEFAULT_BRANCH": "trunk",
		"CI_PIPELINE_ID": "900", "CI_PIPELINE_IID": "9", "CI_JOB_ID": "1", "CI_JOB_NAME": "gate: [m1]",
	}
	buildkite = variables{
		"BUILDKITE": "true", "BUILDKITE_COMMIT": "aa", "BUILDKITE_BRANCH": "main", "BUILDKITE_PULL_REQUEST": "false", "BUILDKITE_SOURCE": "webhook",
		"BUILDKITE_REPO": "git@example.invalid:acme/kernels.git", "BUILDKITE_BUILD_ID": "b", "BUILDKITE_BUILD_NUMBER": "9", "BUILDKITE_STEP_ID": "s", "BUILDKITE_JOB_ID": "1",
	}
)

func TestWhatAJobIsAbout(t *testing.T) {
	event := func(payload string) variables {
		path := filepath.Join(t.TempDir(), "event.json")
		require.NoError(t, os.WriteFile(path, []byte(payload), 0o644))
		return github.with(variables{"GITHUB_EVENT_PATH": path})
	}
	pullRequest := func(headRepo string) variables {
		return event(`{"before": "cc", "pull_request": {"number": 7, "head": {"ref": "main", "sha": "bb", "repo": ` + headRepo + `},
			"base": {"ref": "release", "repo": {"full_name": "acme/kernels"}}}}`).with(variables{"GITHUB_REF": "refs/pull/7/merge", "GITHUB_EVENT_NAME": "pull_request"})
	}
	ours := pullRequest(`{"full_name": "acme/kernels"}`)
	queued := event(`{"merge_group": {"base_ref": "refs/heads/release/1", "base_sha": "cc"}}`).
		with(variables{"GITHUB_EVENT_NAME": "merge_group", "GITHUB_REF": "refs/heads/gh-readonly-queue/release/1/pr-7-cc"})
	require.Equal(t, "cc", queued.read().QueueBase)
	mergeRequest := gitlab.with(variables{
		"CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "main", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "release",
		"CI_MERGE_REQUEST_SOURCE_PROJECT_PATH": "acme/kernels", "CI_MERGE_REQUEST_PROJECT_PATH": "acme/kernels",
	})
	buildkiteRequest := buildkite.with(variables{
		"BUILDKITE_PULL_REQUEST": "7", "BUILDKITE_PULL_REQUEST_BASE_BRANCH": "release", "BUILDKITE_PULL_REQUEST_REPO": "https://example.invalid/acme/kernels.git",
	})
	type about struct{ commit, head, before, branch, target, line string }
	for name, test := range map[string]struct {
		variables variables
		want      about
	}{
		"no service":                 {variables{"CI": "true", "GITHUB_SHA": "aa"}, about{}},
		"GitHub push":                {event(`{"before": "cc"}`), about{"aa", "aa", "cc", "fix/it", "", "fix/it"}},
		"GitHub default branch":      {event(`{"repository": {"default_branch": "fix/it"}}`), about{"aa", "aa", "", "fix/it", "", ""}},
		"GitHub schedule":            {github.with(variables{"GITHUB_EVENT_NAME": "schedule"}), about{"aa", "aa", "", "fix/it", "", ""}},
		"GitHub tag":                 {github.with(variables{"GITHUB_REF": "refs/tags/v1"}), about{"aa", "aa", "", "", "", ""}},
		"GitHub merge queue":         {queued, about{"aa", "aa", "", "queue:release/1", "release/1", ""}},
		"Buildkite in a merge queue": {buildkite.with(variables{"BUILDKITE_BRANCH": "gh-readonly-queue/main/pr-7-cc"}), about{"aa", "aa", "", "queue:main", "main", ""}},
		"GitHub pull request":        {ours, about{"aa", "bb", "", "main", "release", "#7"}},
		"GitHub fork":                {pullRequest(`{"full_name": "eve/kernels"}`), about{"aa", "bb", "", "eve:main", "release", "#7"}},
		"GitHub deleted fork":        {pullRequest(`null`), about{"aa", "bb", "", "fork:main", "release", "#7"}},
		"GitHub pull_request_target": {ours.with(variables{"GITHUB_REF": "refs/heads/release"}), about{"", "bb", "", "main", "release", "#7"}},
		"GitHub damaged payload":     {event(`{"pull`).with(variables{"GITHUB_REF": "refs/pull/7/merge", "GITHUB_HEAD_REF": "fix", "GITHUB_BASE_REF": "main"}), about{"aa", "", "", "fix", "main", "#7"}},
		"GitLab push":                {gitlab.with(variables{"CI_COMMIT_BRANCH": "fix", "CI_PIPELINE_SOURCE": "push"}), about{"aa", "aa", "", "fix", "", "fix"}},
		"GitLab merge request":       {mergeRequest, about{"aa", "aa", "", "main", "release", "#7"}},
		"GitLab merged results":      {mergeRequest.with(variables{"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "bb"}), about{"aa", "bb", "", "main", "release", "#7"}},
		"GitLab fork":                {mergeRequest.with(variables{"CI_MERGE_REQUEST_SOURCE_PROJECT_PATH": "eve/kernels"}), about{"aa", "aa", "", "eve:main", "release", "#7"}},
		"Buildkite push":             {buildkite, about{"aa", "aa", "", "main", "", ""}},
		"Buildkite unresolved HEAD":  {buildkite.with(variables{"BUILDKITE_COMMIT": "HEAD"}), about{"", "", "", "main", "", ""}},
		"Buildkite tag":              {buildkite.with(variables{"BUILDKITE_BRANCH": "v1", "BUILDKITE_TAG": "v1"}), about{"aa", "aa", "", "", "", ""}},
		"Buildkite pull request":     {buildkiteRequest, about{"aa", "aa", "", "main", "release", "#7"}},
		"Buildkite fork":             {buildkiteRequest.with(variables{"BUILDKITE_PULL_REQUEST_REPO": "https://example.invalid/eve/kernels.git"}), about{"aa", "aa", "", "eve:main", "release", "#7"}},
	} {
		env := test.variables.read()
		require.Equal(t, test.want, about{env.Commit, env.Head, env.Before, env.Branch, env.Target, env.Line()}, name)
		for variable := range test.variables {
			require.True(t, testenv.IsCIVariable(variable+"=x"), variable)
		}
	}
	require.Equal(t, "merge:main", ours.read().BranchOf("aa"))
	require.Equal(t, "main", ours.read().BranchOf("bb"))
	require.False(t, testenv.IsCIVariable("CIPHER=x"))
}

func TestARetryIsTheSameStepAndAnotherLegIsNot(t *testing.T) {
	for _, test := range []struct{ first, retry, otherLeg, nextPush variables }{
		{github, variables{"GITHUB_RUN_ATTEMPT": "2"}, variables{"RUNNER_OS": "macOS"}, variables{"GITHUB_RUN_ID": "950", "GITHUB_RUN_NUMBER": "10"}},
		{gitlab, variables{"CI_JOB_ID": "2"}, variables{"CI_JOB_NAME": "gate: [m2]"}, variables{"CI_PIPELINE_ID": "950", "CI_PIPELINE_IID": "10"}},
		{buildkite, variables{"BUILDKITE_JOB_ID": "2"}, variables{"BUILDKITE_PARALLEL_JOB": "1"}, variables{"BUILDKITE_BUILD_ID": "c", "BUILDKITE_BUILD_NUMBER": "10"}},
	} {
		first, retry, next := test.first.read(), test.first.with(test.retry).read(), test.first.with(test.nextPush).read()
		require.Equal(t, first.Step, retry.Step)
		require.Equal(t, first.Order, retry.Order)
		require.NotEqual(t, first.Attempt, retry.Attempt)
		require.NotEqual(t, first.Step, test.first.with(test.otherLeg).read().Step)
		require.NotEqual(t, first.Step, next.Step)
		require.Greater(t, next.Order, first.Order)
	}
	require.Zero(t, buildkite.with(variables{"BUILDKITE_REBUILT_FROM_BUILD_NUMBER": "3"}).read().Order)
}
