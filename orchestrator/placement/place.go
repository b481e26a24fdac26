// Package placement decides, job by job, which machine of a lane's pool takes the next one, and when a lane stops
// waiting for an absent machine. It only computes.
package placement

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/workflows"
)

// Place decides where a lane's next job runs. No machine counts as absent from
// before listeningSince, when this orchestrator could first have heard it.
func Place(lane Lane, listeningSince time.Time) workflows.Placement {
	var best *api.Machine
	var obstacles []string
	mayReturn := false
	for _, m := range lane.Pool {
		switch {
		case m.State == api.Online && slices.Contains(lane.Outranked, m.ID):
			obstacles, mayReturn = append(obstacles, m.Name+" has a more urgent run"), true
		case m.State == api.Online && m.ID == lane.MachineID:
			return workflows.Placement{MachineID: m.ID}
		case m.State == api.Online:
			if best == nil || m.OpenRuns < best.OpenRuns {
				best = &m
			}
		default:
			absence := min(lane.Now.Sub(m.StateSince), lane.Now.Sub(listeningSince))
			obstacles = append(obstacles, m.DescribeState())
			mayReturn = mayReturn || m.State == api.Drained || m.State == api.Reserved ||
				m.State != api.Retired && absence < lane.Grace.Duration()
		}
	}
	if best != nil {
		return workflows.Placement{MachineID: best.ID}
	}
	placement := workflows.Placement{MachineID: lane.MachineID, Obstacle: strings.Join(obstacles, "; "), GiveUp: !mayReturn}
	if limit := lane.QueueTimeout.Duration(); lane.WaitingSince != nil && lane.Now.Sub(*lane.WaitingSince) >= limit {
		placement.Obstacle = fmt.Sprintf("the queue deadline of %s passed: %s", limit, placement.Obstacle)
		placement.GiveUp = true
	}
	return placement
}
