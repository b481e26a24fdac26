package github_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/cli/github"
	"github.com/kernelfarm/kernelfarm/cli/github/githubtest"
)

func connect(t *testing.T, server *githubtest.Server, token string) *github.Client {
	c, err := github.New(server.URL, githubtest.Repository, token)
	require.NoError(t, err)
	c.Now, c.Sleep = server.Now, func(_ context.Context, duration time.Duration) error {
		server.Advance(duration)
		return nil
	}
	return c
}

func comment(name string, order int64, body string) github.Comment {
	return github.Comment{PullRequest: githubtest.PullRequest, Name: name, Order: order, Body: func(int) string { return body }}
}

// texts lists the comments as "AUTHOR LAST-LINE".
func texts(server *githubtest.Server) (list []string) {
	for _, c := range server.Comments() {
		list = append(list, c.User.Login+" "+c.Body[strings.LastIndex(c.Body, "\n")+1:])
	}
	return list
}

func fill(limit int) string { return strings.Repeat("x", max(limit, 10)) }

func TestOnlyOurOwnCommentIsUpdated(t *testing.T) {
	earlier := githubtest.Start(t)
	require.NoError(t, connect(t, earlier, githubtest.WorkflowToken).PutComment(t.Context(), comment("gate", 1, "copied")))
	marked := earlier.Comments()[0].Body

	for token, login := range map[string]string{githubtest.WorkflowToken: githubtest.WorkflowLogin, githubtest.PersonToken: githubtest.PersonLogin} {
		server := githubtest.Start(t)
		server.AddComment("eve", marked)
		server.AddComment("other[bot]", marked)
		server.AddComment(login, "> "+marked)
		for i := range 250 {
			server.AddComment("eve", fmt.Sprint(i))
		}
		before, c := texts(server), connect(t, server, token)
		require.NoError(t, c.PutComment(t.Context(), comment("gate", 1, "first")))
		require.NoError(t, c.PutComment(t.Context(), comment("other job", 1, "other")))
		require.NoError(t, c.PutComment(t.Context(), comment("gate", 10, "second")))
		require.NoError(t, c.PutComment(t.Context(), comment("gate", 10, "retried")))
		require.ErrorContains(t, c.PutComment(t.Context(), comment("gate", 9, "late")), "a later push")
		require.Equal(t, append(before, login+" retried", login+" other"), texts(server))
	}
}

func TestAnAppIsToldToNameItself(t *testing.T) {
	server := githubtest.Start(t)
	c, update := connect(t, server, githubtest.AppToken), comment("gate", 2, "second")
	require.ErrorContains(t, c.PutComment(t.Context(), comment("gate", 1, "first")), "--github-author 'bench[bot]'")
	update.Author = githubtest.AppLogin
	require.NoError(t, c.PutComment(t.Context(), update))
	require.Equal(t, []string{"bench[bot] second"}, texts(server))
}

func TestFaultsLeaveOneComment(t *testing.T) {
	for name, test := range map[string]struct {
		method string
		faults []githubtest.Fault
	}{
		"the allowance is spent":         {http.MethodGet, []githubtest.Fault{githubtest.PrimaryLimit(90 * time.Second)}},
		"the allowance ends on the way":  {http.MethodPost, []githubtest.Fault{githubtest.LastOfAllowance(90 * time.Second)}},
		"a limit says how long":          {http.MethodPost, []githubtest.Fault{githubtest.SecondaryLimit(403, 100), githubtest.SecondaryLimit(429, 5)}},
		"a limit does not say":           {http.MethodPatch, []githubtest.Fault{githubtest.SecondaryLimit(403, 0), githubtest.SecondaryLimit(429, 0)}},
		"the answer to a write is lost":  {http.MethodPost, []githubtest.Fault{githubtest.LostAnswer}},
		"it is deleted while we look on": {http.MethodPatch, []githubtest.Fault{githubtest.AllDeleted}},
	} {
		t.Run(name, func(t *testing.T) {
			server := githubtest.Start(t)
			server.Inject(test.method, test.faults...)
			c := connect(t, server, githubtest.PersonToken)
			require.NoError(t, c.PutComment(t.Context(), comment("gate", 1, "first")))
			require.NoError(t, c.PutComment(t.Context(), comment("gate", 2, "second")))
			require.Equal(t, []string{"ada second"}, texts(server))
		})
	}
}

func TestWhatCannotWorkIsGivenUp(t *testing.T) {
	server, status := githubtest.Start(t), github.Status{Context: "gate", State: github.Success}
	start := server.Now()
	require.ErrorContains(t, connect(t, server, githubtest.ReadToken).SetStatus(t.Context(), "abc", status), `"statuses: write"`)
	require.ErrorContains(t, connect(t, server, githubtest.ReadToken).PutComment(t.Context(), comment("gate", 1, "x")), `"pull-requests: write"`)
	require.ErrorContains(t, connect(t, server, "expired").PutComment(t.Context(), comment("gate", 1, "x")), "401: Bad credentials")

	elsewhere := githubtest.Start(t)
	server.Inject(http.MethodGet, func(_ *githubtest.Server, header http.Header, _ func() (int, any)) (int, any) {
		header.Set("Link", "<"+elsewhere.URL+`/user>; rel="next"`)
		return http.StatusOK, []any{}
	})
	c, own := connect(t, server, githubtest.WorkflowToken), comment("gate", 1, "x")
	own.Author = githubtest.WorkflowLogin
	require.ErrorContains(t, c.PutComment(t.Context(), own), "another host")

	server.Inject(http.MethodPost, githubtest.PrimaryLimit(time.Hour))
	require.ErrorContains(t, c.SetStatus(t.Context(), "abc", status), "too long to wait")
	require.ErrorContains(t, c.PutComment(t.Context(), own), "too long to wait")
	require.Equal(t, start, server.Now(), "nothing was worth waiting for")

	server.Advance(2 * time.Hour)
	server.Inject(http.MethodPost, githubtest.LostAnswer, githubtest.LostAnswer, githubtest.LostAnswer, githubtest.LostAnswer)
	require.ErrorContains(t, c.SetStatus(t.Context(), "abc", status), "502")

	_, err := github.New("http://github.invalid", githubtest.Repository, "token")
	require.ErrorContains(t, err, "https")
}

func TestSizesStayWithinTheLimits(t *testing.T) {
	server, long := githubtest.Start(t), strings.Repeat("é🚀", 200)
	c := connect(t, server, githubtest.WorkflowToken)
	require.NoError(t, c.PutComment(t.Context(), github.Comment{PullRequest: githubtest.PullRequest, Body: fill}))
	require.Len(t, server.Comments()[0].Body, 65536)
	for _, leg := range []string{"a", "b"} {
		require.NoError(t, c.SetStatus(t.Context(), "abc", github.Status{Context: long + leg, State: github.Pending, Description: long}))
	}
	require.NotEqual(t, server.Statuses()[0].Context, server.Statuses()[1].Context)

	path := filepath.Join(t.TempDir(), "summary")
	require.NoError(t, os.WriteFile(path, []byte("earlier"), 0o644))
	require.NoError(t, github.AddSummary(path, fill))
	require.ErrorContains(t, github.AddSummary(path, fill), "1 MiB")
	summary, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, 1<<20, len(summary))
	require.True(t, strings.HasPrefix(string(summary), "earlier\n\nx"))
}

func TestTextGivesNoCommands(t *testing.T) {
	for text, want := range map[string]string{
		"::error::a\n \t::warning::b":  `\::error::a` + "\n \t" + `\::warning::b`,
		"a\r::error::b":                "a\r" + `\::error::b`,
		"\u00a0\u200b::add-mask::pass": "\u00a0\u200b" + `\::add-mask::pass`,
		"std::sort ###[error]a":        `std::sort ###\[error]a`,
	} {
		require.Equal(t, want, github.DisarmText(text))
	}
	const document = `{"name": "\\##[error]a"}`
	require.NotContains(t, github.DisarmJSON(document), "##[")
	require.JSONEq(t, document, github.DisarmJSON(document))
}
