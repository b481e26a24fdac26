package planner

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/suite"
)

func machine(name string, state api.MachineState, backends ...string) api.Machine {
	var devices []protocol.Device
	for _, backend := range backends {
		devices = append(devices, protocol.Device{Backend: backend})
	}
	return api.Machine{Devices: devices, ID: name, Name: name, State: state, Backends: backends, Labels: map[string]string{"name": name, "kind": name[:3]}}
}

func TestMake(t *testing.T) {
	parsed, err := suite.Builtin("smoke")
	require.NoError(t, err)
	fleet := []api.Machine{
		machine("box", api.Online, "cpu"),
		machine("mac-dead", api.Offline, "cpu", "metal"),
		machine("mac-fine", api.Online, "cpu", "metal"),
		machine("mac-headless", api.Online, "cpu"),
		machine("mac-lent", api.Reserved, "cpu", "metal"),
	}
	metal := suite.Filter{Backends: []string{"metal"}}
	for name, c := range map[string]struct {
		request api.RunRequest
		lanes   []string
	}{
		"an offline machine is still expected": {api.RunRequest{Per: "machine"}, []string{"box 4 [box]", "mac-dead 8 [mac-dead]", "mac-fine 8 [mac-fine]", "mac-headless 4 [mac-headless]"}},
		"a sibling needs the same back ends":   {api.RunRequest{Per: "kind"}, []string{"box 4 [box]", "mac-fine 8 [mac-dead mac-fine]"}},
		"a back end picks its machines":        {api.RunRequest{Per: "machine", Filter: metal, SkipUnavailable: true}, []string{"mac-fine 4 [mac-fine]"}},
		"selected machines must have it":       {api.RunRequest{Per: "machine", Filter: metal, Select: "kind=mac", SkipUnavailable: true}, []string{"mac-fine 4 [mac-fine]", "mac-headless 4 [mac-headless]"}},
		"nobody has it, so one says why":       {api.RunRequest{Per: "any", Filter: suite.Filter{Backends: []string{"ipu"}}, Select: "kind=box"}, []string{"box 4 [box]"}},
		"no machine has the label":             {api.RunRequest{Per: "rack"}, nil},
	} {
		plan, err := Make(c.request, parsed, fleet)
		require.NoError(t, err, name)
		var lanes []string
		for _, lane := range plan.Lanes {
			lanes = append(lanes, fmt.Sprint(lane.MachineID, " ", len(lane.Jobs), " ", lane.Pool))
		}
		require.Equal(t, c.lanes, lanes, name)
	}

	for i := range MaxLanes {
		fleet = append(fleet, machine(fmt.Sprint("box", i), api.Online, "cpu"))
	}
	_, err = Make(api.RunRequest{Per: "machine"}, parsed, fleet)
	require.ErrorContains(t, err, "past the limit")
}

func TestAKernelWithoutADeviceIsLeftOut(t *testing.T) {
	parsed, err := suite.Parse("s", `suite: s
benchmarks:
  - name: gemm
    op: matmul
    params: {m: 8, n: 8, k: 8}
    kernels:
      plain: {source: k.c, entry: gemm, args: [a, b, c]}
      tiled: {source: k.cu, entry: gemm, args: [a, b, c], grid: [1], block: [1]}
`)
	require.NoError(t, err)
	box, gpu, deadGPU := machine("box", api.Online, "cpu"), machine("gpu", api.Online, "cpu", "cuda"), machine("gpu", api.Offline, "cpu", "cuda")
	leftOut := []string{"left out: the kernel tiled (gemm) needs cuda, which no selected machine has"}
	for name, c := range map[string]struct {
		request     api.RunRequest
		fleet       []api.Machine
		jobs, notes []string
	}{
		"no machine has it":       {api.RunRequest{Per: "machine"}, []api.Machine{box}, []string{"box plain"}, leftOut},
		"no selected one has it":  {api.RunRequest{Per: "machine", Select: "name=box"}, []api.Machine{box, gpu}, []string{"box plain"}, leftOut},
		"one has it":              {api.RunRequest{Per: "machine"}, []api.Machine{box, gpu}, []string{"box plain", "gpu plain", "gpu tiled"}, nil},
		"--backend names it":      {api.RunRequest{Per: "machine", Filter: suite.Filter{Backends: []string{"cuda"}}}, []api.Machine{box}, []string{"box tiled"}, nil},
		"its machine has no lane": {api.RunRequest{Per: "any"}, []api.Machine{box, deadGPU}, []string{"box plain", "box tiled missing"}, nil},
	} {
		plan, err := Make(c.request, parsed, c.fleet)
		require.NoError(t, err, name)
		var jobs []string
		for _, lane := range plan.Lanes {
			for _, spec := range lane.Jobs {
				jobs = append(jobs, lane.MachineID+" "+spec.Variant+map[bool]string{true: " missing"}[spec.Unplaceable != ""])
			}
		}
		require.Equal(t, c.jobs, jobs, name)
		require.Equal(t, c.notes, plan.Notes, name)
	}
}

func TestAnOversizedComparisonIsNotPairedInFull(t *testing.T) {
	testenv.Slow(t)
	const jobs = 2_000
	suiteOf := func(jobs int) string {
		var text strings.Builder
		text.WriteString("suite: s\nrunner: r\nbenchmarks:\n- op: matmul\n  params: {m: 8, n: 8, k: 8}\n  cases:\n")
		for i := range jobs {
			fmt.Fprintf(&text, "   c%d: {}\n", i)
		}
		return text.String()
	}
	var fleet []api.Machine
	for i := range MaxLanes {
		fleet = append(fleet, machine(fmt.Sprint("box", i), api.Online, "cpu"))
	}
	request := api.RunRequest{Per: "machine", Compare: &api.Compare{BaseSuiteYAML: suiteOf(jobs)}}
	// With one job at the head, the size is all in those that have vanished.
	for _, headJobs := range []int{jobs, 1} {
		head, err := suite.Parse("head", suiteOf(headJobs))
		require.NoError(t, err)
		refusal := func(machines int) (allocations float64) {
			return testing.AllocsPerRun(1, func() {
				_, err := Make(request, head, fleet[:machines])
				require.ErrorContains(t, err, "past the limit")
			})
		}
		require.Less(t, refusal(MaxLanes), 2*refusal(MaxJobs/jobs+1))
	}
}
