package ipu_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/kernels/ipu"
	"github.com/kernelfarm/kernelfarm/kernels/ipu/iputest"
)

// bareRunner is the C++ runner without the Go back end before it.
type bareRunner struct {
	*exec.Cmd
	requests     io.WriteCloser
	replies, log *bufio.Reader
}

func startBareRunner(t *testing.T) bareRunner {
	path, err := ipu.RunnerOf(openDouble(t, nil))
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	r := bareRunner{Cmd: exec.CommandContext(ctx, path)}
	r.requests, err = r.StdinPipe()
	require.NoError(t, err)
	replies, err := r.StdoutPipe()
	require.NoError(t, err)
	log, err := r.StderrPipe()
	require.NoError(t, err)
	r.replies, r.log = bufio.NewReader(replies), bufio.NewReader(log)
	require.NoError(t, r.Start())
	return r
}

// refusalOf returns the error in the answer to line, if any.
func (r bareRunner) refusalOf(t *testing.T, line string) string {
	_, err := fmt.Fprintln(r.requests, line)
	require.NoError(t, err)
	answer, err := r.replies.ReadBytes('\n')
	require.NoError(t, err)
	var reply struct{ Error string }
	require.NoError(t, json.Unmarshal(answer, &reply))
	return reply.Error
}

const selectModel = `{"protocol": 1, "command": "select", "model": true, "from a later release": 1.5}`

func TestRunnerRefusesBadRequestsAndCarriesOn(t *testing.T) {
	r := startBareRunner(t)
	const notFlat = "the request is not a flat JSON object"
	for line, want := range map[string]string{
		``:                                    notFlat,
		`{"protocol": 1`:                      notFlat,
		`{"protocol": 1} x`:                   notFlat,
		`{"protocol": 1, "x": {"y": 1}}`:      notFlat,
		`{"protocol": 1, "command": "\u12`:    notFlat,
		`{"protocol": 2, "command": "run"}`:   "the request is in protocol 2, and this runner speaks 1",
		`{"protocol": -1}`:                    "the request's protocol is not a count",
		`{"protocol": 1}`:                     "the request has no command",
		`{"protocol": 1, "command": "load"}`:  "select must come first",
		`{"protocol": 1, "command": "write"}`: "load must come first",
		`{"protocol": 1, "command": "a\"\n\u003c\u00e9\u2028"}`: "unknown command a\"\n<é\u2028",
	} {
		assert.Equal(t, want, r.refusalOf(t, line), line)
	}
	assert.Empty(t, r.refusalOf(t, selectModel))
	require.NoError(t, r.requests.Close())
	assert.NoError(t, r.Wait())
}

func TestAHungRunnerExitsWhenItsInputCloses(t *testing.T) {
	iputest.NewScenario(t).Fail("attach", "hang")
	r := startBareRunner(t)
	require.Empty(t, r.refusalOf(t, selectModel))
	_, err := fmt.Fprintln(r.requests, `{"protocol": 1, "command": "attach", "wait_seconds": 0}`)
	require.NoError(t, err)
	hanging, err := r.log.ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, hanging, "hang")

	require.NoError(t, r.requests.Close())
	assert.EqualError(t, r.Wait(), "exit status 1")
}
