package ipu

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/native"
)

// fields are the members of a request. The runner reads only flat objects.
type fields map[string]any

// reply holds the members of every answer; runner/session.cpp says which command gives which.
type reply struct {
	Protocol int `json:"protocol"`
	failure
	Version     string      `json:"version"`
	PackageHash string      `json:"package_hash"`
	Tiles       int         `json:"tiles"`
	TileBytes   int         `json:"tile_bytes"`
	Cached      bool        `json:"cached"`
	ClockHz     float64     `json:"clock_hz"`
	Wall        job.Seconds `json:"wall_seconds"`
	Cycles      uint64      `json:"cycles"`
}

// child is a running C++ runner.
type child struct {
	sdk      sdk
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Scanner
	log      lastWords
	stopped  bool
	// users is set if the graph is a user's.
	users bool
}

func startChild(s sdk, runner string, exchange *os.File, g graph, profileDir string) (*child, error) {
	c := &child{sdk: s, cmd: s.command(context.Background(), runner), users: g.users}
	if g.program != nil {
		// Codelets are named by the user's own paths.
		c.cmd.Dir = g.program.Dir
	}
	if profileDir != "" {
		c.cmd.Env = append(c.cmd.Env, backend.PoplarReport(profileDir))
	}
	c.cmd.ExtraFiles = []*os.File{exchange}
	c.cmd.Stderr = io.MultiWriter(&c.log, os.Stderr)
	var err error
	if c.requests, err = c.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	replies, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.replies = bufio.NewScanner(replies)
	c.replies.Buffer(nil, protocol.MaxMessageBytes)
	if err := c.cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting the IPU runner: %w", err)
	}
	return c, nil
}

// call waits as long as the command takes: the job's time-outs end this process, and the child with it.
func (c *child) call(command string, arguments ...fields) (reply, error) {
	request := fields{"protocol": protocol.Version, "command": command}
	for _, more := range arguments {
		maps.Copy(request, more)
	}
	var r reply
	if err := json.NewEncoder(c.requests).Encode(request); err != nil || !c.replies.Scan() {
		return r, fmt.Errorf("no answer to %s: %w", command, cmp.Or(c.replies.Err(), c.stop(), err, io.ErrUnexpectedEOF))
	}
	if err := json.Unmarshal(c.replies.Bytes(), &r); err != nil || r.Protocol != protocol.Version {
		return r, fmt.Errorf("the IPU runner's answer to %s is not in protocol %d: %.200q", command, protocol.Version, c.replies.Bytes())
	}
	if r.Class != "" {
		// A reset needs the IPU released. How the child then exits adds nothing to the failure.
		_ = c.stop()
		switch {
		case r.Class == "unbuilt":
			// Poplar's compiler prints its errors, and may repeat them in the exception.
			return r, backend.Unbuilt("%s", native.FirstErrors(r.Message+"\n"+string(c.log), nil))
		case r.Class == "out-of-memory" && c.users:
			// The tensors fit, so the commit is to blame.
			return r, fmt.Errorf("does not fit in the IPU's memory: %s", r.Message)
		case r.Class == "unplaced" && c.users:
			// PopLibs' codelets fail to link or to be placed only for want of room, but a user's may be at fault.
			return r, fmt.Errorf("%s: %s", command, r.Message)
		}
		return r, r.outcome(c.sdk, command)
	}
	return r, nil
}

// detachTimeout is far more than releasing an IPU takes.
const detachTimeout = 30 * time.Second

// stop ends the child, and reports an exit that was not clean.
func (c *child) stop() error {
	if c.stopped {
		return nil
	}
	c.stopped = true
	_ = c.requests.Close()
	timer := time.AfterFunc(detachTimeout, func() { _ = c.cmd.Process.Kill() })
	defer timer.Stop()
	if err := c.cmd.Wait(); err != nil {
		return fmt.Errorf("the IPU runner ended with %w: %s", err, strings.TrimSpace(string(c.log)))
	}
	return nil
}

// lastWords keeps the end of what is written to it.
type lastWords []byte

func (w *lastWords) Write(p []byte) (int, error) {
	const kept = 1500
	*w = append(*w, p...)
	*w = (*w)[max(0, len(*w)-kept):]
	return len(p), nil
}
