package cienv

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
)

// GitHub is the Provider of GitHub Actions.
const GitHub = "github"

type githubSide struct {
	Ref, SHA string
	Repo     struct {
		FullName string `json:"full_name"`
	}
}

// githubEvent is the part of the event's payload that the variables leave out.
type githubEvent struct {
	Before      string
	PullRequest struct {
		Number     int
		Head, Base githubSide
	} `json:"pull_request"`
	MergeGroup struct {
		BaseRef string `json:"base_ref"`
		BaseSHA string `json:"base_sha"`
	} `json:"merge_group"`
	Repository struct {
		DefaultBranch string `json:"default_branch"`
	}
}

func github(getenv func(string) string) Env {
	if getenv("GITHUB_ACTIONS") != "true" {
		return Env{}
	}
	var event githubEvent
	if payload, err := os.ReadFile(getenv("GITHUB_EVENT_PATH")); err == nil {
		_ = json.Unmarshal(payload, &event) // The variables alone still say most of it.
	}
	repository, runID, commit := getenv("GITHUB_REPOSITORY"), getenv("GITHUB_RUN_ID"), hash(getenv("GITHUB_SHA"))
	env := Env{
		Provider: GitHub, Repository: repository, Commit: commit, Head: commit,
		Target:        strings.TrimPrefix(event.MergeGroup.BaseRef, "refs/heads/"),
		QueueBase:     hash(event.MergeGroup.BaseSHA),
		DefaultBranch: event.Repository.DefaultBranch,
		Pushed:        getenv("GITHUB_EVENT_NAME") == "push",
		Workflow:      getenv("GITHUB_WORKFLOW"), Job: getenv("GITHUB_JOB"),
		Attempt: getenv("GITHUB_RUN_ATTEMPT"), Order: int64(number(getenv("GITHUB_RUN_NUMBER"))),
	}
	env.RepositoryURL = join(getenv("GITHUB_SERVER_URL"), repository)
	env.Counter, _, _ = strings.Cut(getenv("GITHUB_WORKFLOW_REF"), "@")
	if runID != "" {
		// No variable names the leg of a matrix. The runner's platform is the nearest thing.
		env.Step = join(runID, env.Job, getenv("GITHUB_ACTION"), getenv("RUNNER_OS"), getenv("RUNNER_ARCH"))
		if server := getenv("GITHUB_SERVER_URL"); server != "" {
			env.URL = join(server, repository, "actions/runs", runID)
		}
	}
	ref := getenv("GITHUB_REF")
	if branch, isBranch := strings.CutPrefix(ref, "refs/heads/"); isBranch {
		env.Branch = branch
	}
	mergeNumber := number(strings.TrimSuffix(strings.TrimPrefix(ref, "refs/pull/"), "/merge"))
	request := event.PullRequest
	if env.PullRequest = cmp.Or(request.Number, mergeNumber); env.PullRequest == 0 {
		env.Before = hash(event.Before)
		return env
	}
	env.Head, env.Target = hash(request.Head.SHA), cmp.Or(getenv("GITHUB_BASE_REF"), request.Base.Ref)
	env.Branch = cmp.Or(getenv("GITHUB_HEAD_REF"), request.Head.Ref)
	if source := request.Head.Repo.FullName; source != request.Base.Repo.FullName && source != repository {
		owner, _, _ := strings.Cut(source, "/")
		env.Branch = forkBranch(owner, env.Branch)
	}
	if mergeNumber == 0 {
		// For pull_request_target, GITHUB_SHA is one of our own commits and holds none of the pull request.
		env.Commit = ""
	}
	return env
}

// forkBranch has a colon, which git allows in no branch's name.
func forkBranch(owner, branch string) string { return cmp.Or(owner, "fork") + ":" + branch }
