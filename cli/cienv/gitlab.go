package cienv

import (
	"cmp"
	"path"
)

func gitlab(getenv func(string) string) Env {
	if getenv("GITLAB_CI") != "true" {
		return Env{}
	}
	commit := hash(getenv("CI_COMMIT_SHA"))
	env := Env{
		Provider: "gitlab", Repository: getenv("CI_PROJECT_PATH"), Commit: commit,
		// A merge request's pipeline can run in the fork.
		RepositoryURL: cmp.Or(getenv("CI_MERGE_REQUEST_PROJECT_URL"), getenv("CI_PROJECT_URL")),
		// Only a merged-results pipeline sets the source's commit, and there CI_COMMIT_SHA is the merge.
		Head:          cmp.Or(hash(getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")), commit),
		Before:        hash(getenv("CI_COMMIT_BEFORE_SHA")),
		Branch:        cmp.Or(getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"), getenv("CI_COMMIT_BRANCH")),
		PullRequest:   number(getenv("CI_MERGE_REQUEST_IID")),
		Target:        getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
		DefaultBranch: getenv("CI_DEFAULT_BRANCH"),
		Pushed:        getenv("CI_PIPELINE_SOURCE") == "push",
		// The name includes the leg of a matrix. A retry is a new job in the same pipeline.
		Job: getenv("CI_JOB_NAME"), Attempt: getenv("CI_JOB_ID"),
		Order: int64(number(getenv("CI_PIPELINE_IID"))), URL: getenv("CI_PIPELINE_URL"),
	}
	if pipeline := getenv("CI_PIPELINE_ID"); pipeline != "" {
		env.Step = join(pipeline, env.Job)
	}
	if source := getenv("CI_MERGE_REQUEST_SOURCE_PROJECT_PATH"); source != "" && source != cmp.Or(getenv("CI_MERGE_REQUEST_PROJECT_PATH"), env.Repository) {
		env.Branch = forkBranch(path.Dir(source), env.Branch)
	}
	return env
}
