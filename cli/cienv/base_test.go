package cienv_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// upstream is a repository whose feature branch left main further back than a first fetch reaches.
type upstream struct {
	testenv.Repo
	root, forkPoint, feature, mainBefore, main, merge string
}

func newUpstream(t *testing.T) upstream {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_SYSTEM", os.DevNull)
	u := upstream{Repo: testenv.NewRepo(t, t.TempDir())}
	// The services allow this, and so does version 2 of the protocol.
	u.Git("config", "uploadpack.allowAnySHA1InWant", "true")
	u.root = u.Commit(nil)
	u.forkPoint = u.grow(u.root, "shared", 2)
	u.feature = u.grow(u.forkPoint, "feature", 40)
	u.mainBefore = u.grow(u.forkPoint, "main", 38)
	u.main = u.grow(u.mainBefore, "push", 2)
	u.merge = u.commitOn("merge", u.mainBefore, u.feature)
	for ref, commit := range map[string]string{"heads/main": u.main, "heads/feature": u.feature, "pull/7/merge": u.merge} {
		u.Git("update-ref", "refs/"+ref, commit)
	}
	u.Git("symbolic-ref", "HEAD", "refs/heads/main")
	return u
}

func (u upstream) commitOn(message string, parents ...string) string {
	args := []string{"commit-tree", "-m", message, u.root + "^{tree}"}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return u.Git(args...)
}

func (u upstream) grow(commit, message string, n int) string {
	for range n {
		commit = u.commitOn(message, commit)
	}
	return commit
}

// checkOut does as CI does: one commit, with no branch, in the current directory.
func (u upstream) checkOut(t *testing.T, ref string) testenv.Repo {
	clone := testenv.NewRepo(t, t.TempDir())
	clone.Git("remote", "add", "origin", "file://"+u.Dir)
	clone.Git("fetch", "--depth", "1", "origin", ref)
	clone.Git("checkout", "--detach", "FETCH_HEAD")
	t.Chdir(clone.Dir)
	return clone
}

func TestBases(t *testing.T) {
	testenv.Slow(t)
	u := newUpstream(t)
	pullRequest := cienv.Env{Provider: "github", Commit: u.merge, Head: u.feature, Branch: "feature", PullRequest: 7, Target: "main"}
	push := cienv.Env{Provider: "github", Commit: u.main, Head: u.main, Before: u.mainBefore, Branch: "main", DefaultBranch: "main"}
	forcePush := push
	forcePush.Before = "1234567890123456789012345678901234567890"
	requireBase := func(t *testing.T, env cienv.Env, target, want string) {
		t.Helper()
		base, err := env.MergeBase(t.Context(), "HEAD", target)
		require.NoError(t, err)
		require.Equal(t, cienv.Base{Commit: want, Branch: "main"}, base)
	}

	for name, test := range map[string]struct {
		env               cienv.Env
		ref, target, want string
	}{
		"a merge commit, although main has moved on": {pullRequest, "refs/pull/7/merge", "", u.mainBefore},
		"an entry behind others in a merge queue":    {cienv.Env{Provider: "github", Commit: u.feature, Head: u.feature, Target: "main", QueueBase: u.Git("rev-parse", "feature~3")}, "feature", "", u.Git("rev-parse", "feature~3")},
		"a pull request's own head":                  {pullRequest, "feature", "", u.forkPoint},
		"a shallow clone outside CI":                 {cienv.Env{}, "feature", "", u.forkPoint},
		"a target with its remote":                   {cienv.Env{}, "feature", "origin/main", u.forkPoint},
		"a push to the target":                       {push, "main", "", u.mainBefore},
		"a force-push to the target":                 {forcePush, "main", "", u.Git("rev-parse", "main~")},
		"the target itself outside CI":               {cienv.Env{}, "main", "", u.main},
	} {
		t.Run(name, func(t *testing.T) {
			clone := u.checkOut(t, test.ref)
			requireBase(t, test.env, test.target, test.want)
			clone.Git("cat-file", "-e", test.want+"^{tree}")
		})
	}

	t.Run("a runner's old idea of the target is renewed", func(t *testing.T) {
		u.checkOut(t, "feature").Git("fetch", "--depth", "1", "origin", u.root+":refs/remotes/origin/main")
		requireBase(t, pullRequest, "", u.forkPoint)
	})

	t.Run("a short cut to an older ancestor is not believed", func(t *testing.T) {
		// Both sides reach the root in one step, and the true fork point only in forty.
		u.Git("update-ref", "refs/heads/left", u.commitOn("left", u.feature, u.root))
		u.Git("update-ref", "refs/heads/right", u.commitOn("right", u.main, u.root))
		clone := u.checkOut(t, "left")
		clone.Git("fetch", "--depth", "2", "origin", "left", "right")
		require.Equal(t, u.root, clone.Git("merge-base", "HEAD", "origin/right"))
		base, err := cienv.Env{}.MergeBase(t.Context(), "HEAD", "right")
		require.NoError(t, err)
		require.Equal(t, u.forkPoint, base.Commit)
	})

	t.Run("a full clone needs no remote, and stays full", func(t *testing.T) {
		clone := testenv.NewRepo(t, t.TempDir())
		clone.Git("remote", "add", "upstream", "file://"+u.Dir)
		clone.Git("fetch", "upstream", "feature")
		clone.Git("checkout", "FETCH_HEAD")
		t.Chdir(clone.Dir)
		requireBase(t, cienv.Env{}, "", u.forkPoint)
		require.Equal(t, "false", clone.Git("rev-parse", "--is-shallow-repository"))
		clone.Git("remote", "set-url", "upstream", t.TempDir())
		requireBase(t, pullRequest, "", u.forkPoint)
	})

	t.Run("what cannot be found is explained", func(t *testing.T) {
		u.Git("update-ref", "refs/heads/unrelated", u.commitOn("unrelated"))
		u.checkOut(t, "feature")
		requireError := func(env cienv.Env, head, target, text string) {
			t.Helper()
			_, err := env.MergeBase(t.Context(), head, target)
			require.ErrorContains(t, err, text)
		}
		requireError(cienv.Env{}, "nothing", "", `"nothing" is no commit`)
		requireError(cienv.Env{}, "HEAD", "mian", "no branch mian")
		requireError(cienv.Env{}, "HEAD", "main:refs/heads/x", "cannot be the name of a branch")
		requireError(cienv.Env{}, "HEAD", "unrelated", "no commit in common")

		clone := u.checkOut(t, "refs/pull/7/merge")
		clone.Git("fetch", "--depth", "1", "origin", "main")
		clone.Git("remote", "set-url", "origin", t.TempDir())
		requireError(pullRequest, "HEAD", "", "fetch-depth: 0")
		requireError(cienv.Env{}, "HEAD", "", "git fetch --unshallow")
	})

	t.Run("refs that a shallow clone lacks are fetched", func(t *testing.T) {
		for _, ref := range []string{"main", "origin/main", "HEAD~3", "main^", u.forkPoint} {
			u.checkOut(t, "feature")
			commit, err := cienv.Resolve(t.Context(), ref)
			require.NoError(t, err)
			want := map[string]string{"origin/main": "main", "HEAD~3": "feature~3"}[ref]
			if want == "" {
				want = ref
			}
			require.Equal(t, u.Git("rev-parse", want), commit, ref)
		}
		_, err := cienv.Resolve(t.Context(), "--all")
		require.ErrorContains(t, err, `"--all" is no commit`)
	})

	t.Run("history is deepened to its limit or its start", func(t *testing.T) {
		u.checkOut(t, "feature")
		for _, test := range [][2]int{{5, 5}, {100, 43}} {
			commits, err := cienv.History(t.Context(), u.feature, test[0])
			require.NoError(t, err)
			require.Len(t, commits, test[1])
			require.Equal(t, u.feature, commits[0])
		}
	})

	t.Run("a job covers its push and the merge of it, and nothing else", func(t *testing.T) {
		u.checkOut(t, "refs/pull/7/merge")
		target := pullRequest
		target.Commit = ""
		for commit, want := range map[string]bool{u.merge: true, u.feature: true, u.main: false, "": false} {
			require.Equal(t, want, target.Covers(t.Context(), commit), commit)
		}
	})
}
