package job

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/host"
)

func TestMemoryPressureAtEitherEndMarksTheResult(t *testing.T) {
	calm, pressed := host.State{}, host.State{MemoryPressure: "warning"}
	for states, want := range map[[2]host.State]string{{calm, calm}: "", {pressed, calm}: "warning", {calm, pressed}: "warning"} {
		var c Conditions
		c.DescribeHost(states[0], states[1])
		require.Equal(t, want, c.Notes[NoteMemoryPressure])
	}
}
