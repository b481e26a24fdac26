package cienv_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestForge(t *testing.T) {
	repo := testenv.NewRepo(t, t.TempDir())
	t.Chdir(repo.Dir)
	require.Nil(t, cienv.Env{}.Forge(t.Context()), "there is no remote")

	const onGitHub = "https://github.com/acme/kernels/commit/"
	for remote, want := range map[string]string{
		"https://github.com/acme/kernels":                            onGitHub,
		"https://x-access-token:secret@GitHub.com/acme/kernels.git/": onGitHub,
		"https://secret@github.com/acme/kernels.git?token=secret#a":  onGitHub,
		"https://me:sec@ret@github.com/acme/kernels.git":             onGitHub,
		"git@github.com:acme/kernels.git":                            onGitHub,
		"ssh://git@ssh.github.com:443/acme/kernels.git":              onGitHub,
		"git@gitlab.example.com:acme/gpu/kernels.git":                "https://gitlab.example.com/acme/gpu/kernels/-/commit/",
		"git@bitbucket.org:acme/kernels.git":                         "https://bitbucket.org/acme/kernels/commits/",
		"http://me:secret@gitea:3000/acme/my kernels.git":            "http://gitea:3000/acme/my%20kernels/commit/",
		"https://me:12/secret@github.com/acme/kernels.git":           "",
		"https://sec#ret@github.com/acme/kernels.git":                "",
		"me:secret@github.com:acme/kernels.git":                      "",
		"git@work:acme/kernels.git":                                  "",
		"me@build.example.com:/srv/kernels.git":                      "",
		"/srv/kernels.git":                                           "",
		"file:///srv/kernels.git":                                    "",
		"javascript://example.com/%0Aalert(1)":                       "",
		"https:///acme/kernels":                                      "",
	} {
		repo.Git("config", "remote.origin.url", remote)
		forge := cienv.Env{}.Forge(t.Context())
		if want == "" {
			require.Nil(t, forge, remote)
		} else {
			require.Equal(t, &api.Forge{CommitURL: want}, forge, remote)
		}
	}

	repo.Git("config", "remote.origin.url", "https://mirror.example.com/kernels.git")
	for want, variables := range map[string]map[string]string{
		onGitHub: {"GITHUB_ACTIONS": "true", "GITHUB_SERVER_URL": "https://github.com", "GITHUB_REPOSITORY": "acme/kernels"},
		"https://code.example.com/acme/kernels/-/commit/": {"GITLAB_CI": "true", "CI_PROJECT_URL": "https://code.example.com/acme/kernels"},
		"https://codeberg.org/acme/kernels/commit/":       {"BUILDKITE": "true", "BUILDKITE_REPO": "git@codeberg.org:acme/kernels.git"},
	} {
		env := cienv.Read(func(name string) string { return variables[name] })
		require.Equal(t, &api.Forge{CommitURL: want, FromCI: true}, env.Forge(t.Context()))
	}
}
