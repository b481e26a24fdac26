package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// GitHub's limits on sizes. A comment's is in characters, of which there are never more than bytes.
const (
	maxSummaryBytes   = 1 << 20
	maxCommentBytes   = 65536
	maxDescriptionLen = 140
	maxContextLen     = 255
	pageSize          = 100
)

const (
	maxTries = 4
	// longestWait is how long a finished job is held up by one rate limit.
	longestWait = 2 * time.Minute
)

// finalError is one that another try cannot mend.
type finalError struct{ error }

// noteLimit reports whether the headers say when to ask again.
func (c *Client) noteLimit(header http.Header) bool {
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 31); err == nil {
		c.notBefore = c.Now().Add(time.Duration(seconds) * time.Second)
		return true
	}
	reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	if err != nil || header.Get("X-Ratelimit-Remaining") != "0" {
		return false
	}
	// The extra second allows for a clock that is ahead of GitHub's.
	c.notBefore = time.Unix(reset+1, 0)
	return true
}

func (c *Client) awaitLimit(ctx context.Context) error {
	switch wait := c.notBefore.Sub(c.Now()); {
	case wait > longestWait:
		return finalError{fmt.Errorf("GitHub's rate limit lasts until %s, which is too long to wait", c.notBefore.UTC().Format("15:04:05 MST"))}
	case wait > 0:
		return c.Sleep(ctx, wait)
	default:
		return nil
	}
}

// retry repeats a whole action, so that one whose answer was lost can look again before it writes again.
func (c *Client) retry(ctx context.Context, action func() error) error {
	for try := 0; ; try++ {
		err := action()
		r, answered := errors.AsType[refusal](err)
		_, final := errors.AsType[finalError](err)
		if err == nil || ctx.Err() != nil || final || answered && !r.limited && r.status < http.StatusInternalServerError {
			return err
		}
		pause := time.Second << try
		if r.limited {
			// This is GitHub's advice for a limit whose end it does not tell.
			pause = time.Minute << try
		}
		if !c.notBefore.After(c.Now()) {
			c.notBefore = c.Now().Add(pause)
		}
		if try+1 == maxTries {
			return err
		}
	}
}
