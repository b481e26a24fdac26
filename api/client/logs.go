package client

import (
	"context"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/pause"
)

// FollowLogs reports what each of a run's jobs has added to its log, until the run ends.
func (c *Client) FollowLogs(ctx context.Context, runID int64, policy RetryPolicy, added func(api.JobLog) error) error {
	versions, shown := map[int64]string{}, map[int64]string{}
	var open bool
	var addErr error
	catchUp := func() error {
		ctx, cancel := context.WithTimeout(ctx, tryLimit)
		defer cancel()
		// The run comes first: once it has ended, all that is read after it is complete.
		run, err := c.Run(ctx, runID)
		if err != nil {
			return err
		}
		open = run.State.Open()
		latest, err := get[[]api.LogVersion](ctx, c, "/runs/%d/log-versions", runID)
		for _, v := range latest {
			if known, found := versions[v.JobID]; found && known == v.Version {
				continue
			}
			log, err := get[api.JobLog](ctx, c, "/runs/%d/logs/%d", runID, v.JobID)
			if err != nil {
				return err
			}
			before := shown[v.JobID]
			versions[v.JobID], shown[v.JobID] = v.Version, log.Log
			if log.Log = addedTo(before, log.Log); log.Log != "" {
				if addErr = added(log); addErr != nil {
					return nil //nolint:nilerr // It is not to be tried again.
				}
			}
		}
		return err
	}
	for {
		if err := c.Retry(ctx, policy, catchUp); err != nil {
			return err
		}
		if !open || addErr != nil {
			return addErr
		}
		if err := pause.For(ctx, time.Second/2); err != nil {
			return err
		}
	}
}

// addedTo is what is new in a log. A long one has lost its middle since, and is then matched by how it ended before.
func addedTo(before, now string) string {
	if added, grown := strings.CutPrefix(now, before); grown {
		return added
	}
	same := 0
	for same < min(len(before), len(now)) && before[same] == now[same] {
		same++
	}
	const anchorBytes = 4 << 10
	anchor := before[max(0, len(before)-anchorBytes):]
	from := max(0, same-len(anchor))
	if _, added, found := strings.Cut(now[from:], anchor); found {
		return added
	}
	return now[strings.LastIndexByte(now[:same], '\n')+1:]
}
