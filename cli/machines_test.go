package cli

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
)

func TestParseEnd(t *testing.T) {
	now := time.Date(2030, 1, 31, 17, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"90m":                  "2030-01-31T17:30:00Z",
		"18:00":                "2030-01-31T17:00:00Z",
		"09:00":                "2030-02-01T08:00:00Z",
		"2030-02-03 12:00":     "2030-02-03T11:00:00Z",
		"2030-02-03T12:00:00Z": "2030-02-03T12:00:00Z",
	} {
		end, err := parseEnd(text, now)
		require.NoError(t, err)
		require.Equal(t, want, end.UTC().Format(time.RFC3339), text)
	}
	_, err := parseEnd("01/02/2030", now)
	require.ErrorContains(t, err, "--until must be")
}

// A machine that an earlier release knew only from imports has that release's protocol, and no worker to upgrade.
func TestARetiredMachineNeedsNoUpgrade(t *testing.T) {
	require.Contains(t, machineTable([]api.Machine{{State: api.Offline}}, false), "too old")
	require.NotContains(t, machineTable([]api.Machine{{State: api.Retired}}, false), "too old")
}
