package runner

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/version"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu"
)

// exchange serves one request with the input left open, as a worker leaves it.
func exchange(t *testing.T, request string, backends ...backend.Backend) (messages []protocol.Message, err error) {
	stillOpen, worker := io.Pipe()
	defer worker.Close()
	var out bytes.Buffer
	err = serve(io.MultiReader(strings.NewReader(strings.TrimSpace(request)+"\n"), stillOpen), &out, backends)
	for line := range bytes.Lines(out.Bytes()) {
		var m protocol.Message
		require.NoError(t, json.Unmarshal(line, &m))
		messages = append(messages, m)
	}
	return messages, err
}

// savedRequest is in protocol 1, which every later runner must still serve.
func savedRequest(t *testing.T) string {
	request, err := os.ReadFile("testdata/request-v1.json")
	require.NoError(t, err)
	return string(request)
}

func TestAJobReportsItsPhasesAndResult(t *testing.T) {
	messages, err := exchange(t, savedRequest(t), cpu.Backend)
	require.NoError(t, err)
	require.Len(t, messages, 3)
	require.Equal(t, []protocol.Phase{protocol.PhaseBuild, protocol.PhaseRun}, []protocol.Phase{messages[0].Phase, messages[1].Phase})
	require.Equal(t, job.OK, messages[2].Result.Status, messages[2].Result.Reason)
	require.Positive(t, *messages[2].Result.TFLOPs)
	require.Equal(t, version.String(), messages[2].Result.Conditions.Version)
}

func TestDiscoveryAndAbsentDevices(t *testing.T) {
	absent := backend.Backend{Name: backend.CPU, Open: func(protocol.Config) (backend.Device, error) { return nil, backend.NoDevice("unplugged") }}
	messages, err := exchange(t, `{"protocol":1}`, cpu.Backend, absent)
	require.NoError(t, err)
	require.NotEmpty(t, messages[0].Devices[0].Chip)
	require.Equal(t, "unplugged", messages[0].Devices[1].Absent)

	messages, err = exchange(t, savedRequest(t), absent)
	require.NoError(t, err)
	require.Equal(t, job.FaultNoDevice, messages[0].Result.Fault)
}

func TestAnotherProtocolIsRefused(t *testing.T) {
	messages, err := exchange(t, `{"protocol":2,"job":"a new shape"}`)
	require.Error(t, err)
	require.Equal(t, "the request is in protocol 2, and this runner speaks 1", messages[0].Refusal)
}

func TestAJobOfAnotherReleaseIsLost(t *testing.T) {
	for _, edit := range [][2]string{{`"params":{`, `"params":{"window":4,`}, {`"definition":"`, `"definition":"other`}} {
		messages, err := exchange(t, strings.Replace(savedRequest(t), edit[0], edit[1], 1), cpu.Backend)
		require.NoError(t, err)
		require.Equal(t, job.Lost, messages[0].Result.Status)
		require.Contains(t, messages[0].Result.Reason, "another release")
	}
}

func TestAStuckRunnerEndsByItself(t *testing.T) {
	stuck := backend.Backend{Name: backend.CPU, Open: func(protocol.Config) (backend.Device, error) {
		<-t.Context().Done()
		return nil, t.Context().Err()
	}}
	messages, err := exchange(t, strings.Replace(savedRequest(t), `"timeout":600`, `"timeout":0.01`, 1), stuck)
	require.NoError(t, err)
	require.Equal(t, job.Timeout, messages[0].Result.Status)

	require.ErrorIs(t, serve(strings.NewReader(savedRequest(t)), io.Discard, []backend.Backend{stuck}), errAbandoned)
}
