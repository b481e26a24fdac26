package health

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestStanding(t *testing.T) {
	pace, both := PaceOf(10*time.Minute), []string{"slow", "wrong"}
	require.Equal(t, Standing{NextCanary: 10 * time.Minute}, Situation{OthersOnline: true}.Standing(pace))
	require.Equal(t, Standing{NextCanary: time.Minute}, Situation{Doubtful: true, OthersOnline: true}.Standing(pace))
	require.Equal(t, Standing{"slow; wrong", true, time.Minute}, Situation{Incidents: both, OthersOnline: true}.Standing(pace))
	require.Equal(t, Standing{"slow; wrong", false, time.Minute}, Situation{Incidents: both}.Standing(pace), "the last machine stays in service")
}
