package github

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// actionsLogin is who a workflow's own token writes as.
const actionsLogin = "github-actions[bot]"

// Comment is the one comment that a job keeps on a pull request.
type Comment struct {
	PullRequest int
	// Name tells it from other jobs' comments.
	Name string
	// Order grows with each push.
	Order int64
	// Author is the token's login. It is needed only for a GitHub App of your own, whose token cannot ask.
	Author string
	Body   Text
}

type postedComment struct {
	ID   int64
	Body string
	User struct{ Login string }
}

// PutComment updates the comment of that name which the token's own account wrote, or else adds it.
func (c *Client) PutComment(ctx context.Context, comment Comment) error {
	mark := fmt.Sprintf("<!-- kernelfarm %.8x push ", sha256.Sum256([]byte(comment.Name)))
	firstLine := fmt.Sprintf("%s%d -->\n\n", mark, comment.Order)
	content := map[string]string{"body": firstLine + comment.Body(maxCommentBytes-len(firstLine))}
	return needs("pull-requests: write", c.retry(ctx, func() (err error) {
		if comment.Author == "" {
			if comment.Author, err = c.login(ctx); err != nil {
				return err
			}
		}
		own, err := c.findComment(ctx, comment, mark)
		if err != nil {
			return err
		}
		if own != nil {
			var order int64
			if _, err := fmt.Sscan(strings.TrimPrefix(own.Body, mark), &order); err == nil && order > comment.Order {
				return finalError{errors.New("it already reports on a later push, and is left as it is")}
			}
			_, err = c.call(ctx, http.MethodPatch, c.inRepository("/issues/comments/%d", own.ID), content, &postedComment{})
			// Somebody may have just deleted it.
			if !refusedWith(err, http.StatusNotFound) {
				return err
			}
		}
		var added postedComment
		_, err = c.call(ctx, http.MethodPost, c.inRepository("/issues/%d/comments", comment.PullRequest), content, &added)
		if err == nil && !strings.EqualFold(added.User.Login, comment.Author) {
			return finalError{fmt.Errorf("it was added, but will be updated in place only with --github-author '%s'", added.User.Login)}
		}
		return err
	}))
}

func (c *Client) login(ctx context.Context) (string, error) {
	var user struct{ Login string }
	_, err := c.call(ctx, http.MethodGet, c.api.String()+"/user", nil, &user)
	if err != nil && !refusedWith(err, http.StatusForbidden) && !refusedWith(err, http.StatusNotFound) {
		return "", err
	}
	// A workflow's token has no user, and is refused.
	return cmp.Or(user.Login, actionsLogin), nil
}

// findComment checks the author too, since anybody can copy the mark and the token can edit anybody's comment.
func (c *Client) findComment(ctx context.Context, wanted Comment, mark string) (_ *postedComment, err error) {
	for next := c.inRepository("/issues/%d/comments?per_page=%d", wanted.PullRequest, pageSize); next != ""; {
		var page []postedComment
		if next, err = c.call(ctx, http.MethodGet, next, nil, &page); err != nil {
			return nil, err
		}
		for _, posted := range page {
			if strings.HasPrefix(posted.Body, mark) && strings.EqualFold(posted.User.Login, wanted.Author) {
				return &posted, nil
			}
		}
	}
	return nil, nil
}
