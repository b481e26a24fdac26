package planner

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/suite"
)

func TestAChipThatNoTunedEntryMatchesIsNamed(t *testing.T) {
	parsed, err := suite.Parse("f", `{suite: s, benchmarks: [{name: b, op: matmul, cases: {tuned: {m: 8, n: 8, k: 8}, plain: {m: 9, n: 8, k: 8}},
		kernels: {own: {source: k.c, entry: k, defines: {A: 1}, tune: {A: [1, 2]}}}}]}`)
	require.NoError(t, err)
	parsed, err = parsed.WithTuned("g", strings.NewReader(`tuned:
  - {name: tuned/b, variant: own, dtype: f32, backend: cpu, chip: AMD EPIC, defines: {A: 2}}
  - {name: tuned/b, variant: own, dtype: f32, backend: cpu, chip: Apple M3, defines: {A: 2}}`))
	require.NoError(t, err)
	var fleet []api.Machine
	for name, chip := range map[string]string{"a": "AMD EPYC", "b": "AMD EPYC", "c": "Apple M3"} {
		fleet = append(fleet, api.Machine{ID: name, Name: name, State: api.Online, Backends: []string{"cpu"}, Devices: []protocol.Device{{Backend: "cpu", Info: protocol.Info{Chip: chip}}}})
	}
	plan, err := Make(api.RunRequest{Per: api.PerMachine}, parsed, fleet)
	require.NoError(t, err)
	require.Equal(t, []string{`the chip "AMD EPYC" takes the defaults for tuned/b, whose tuned entries are only for "AMD EPIC", "Apple M3"`}, plan.Notes)
}
