package placement

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/workflows"
)

func machine(name string, state api.MachineState) api.Machine {
	return api.Machine{ID: name, Name: name, State: state}
}

func TestPlace(t *testing.T) {
	now := time.Now()
	longAgo := now.Add(-24 * time.Hour)
	lane := func(state api.MachineState, since time.Time) Lane {
		m := machine("mac", state)
		m.StateSince = since
		return Lane{MachineID: "mac", Pool: []api.Machine{m}, Grace: 60, QueueTimeout: 3600, Now: now}
	}
	require.Equal(t, workflows.Placement{MachineID: "mac"}, Place(lane(api.Online, now), longAgo))
	require.Equal(t, workflows.Placement{MachineID: "mac", Obstacle: "mac is offline"}, Place(lane(api.Offline, now), longAgo))
	require.True(t, Place(lane(api.Offline, longAgo), longAgo).GiveUp)
	require.False(t, Place(lane(api.Offline, longAgo), now).GiveUp, "the orchestrator has only just started")
	require.True(t, Place(lane(api.Retired, now), now).GiveUp)

	lent := lane(api.Reserved, longAgo)
	require.False(t, Place(lent, longAgo).GiveUp)
	lent.WaitingSince = &longAgo
	require.Equal(t, workflows.Placement{MachineID: "mac", Obstacle: "the queue deadline of 1h0m0s passed: mac is reserved", GiveUp: true}, Place(lent, longAgo))

	pooled := lane(api.Online, now)
	pooled.Outranked = []string{"mac"}
	require.Equal(t, "mac has a more urgent run", Place(pooled, longAgo).Obstacle)
	busy := machine("busy", api.Online)
	busy.OpenRuns = 2
	pooled.Pool = append(pooled.Pool, busy, machine("idle", api.Online))
	require.Equal(t, workflows.Placement{MachineID: "idle"}, Place(pooled, longAgo))
}
