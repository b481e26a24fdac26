// Package child runs a user's kernel in a process of its own, so that its code can reach neither the right answers
// nor the clock that its times are held against.
//
// The process reads commands from descriptor 3, one line of text each, and answers every one with a line of JSON (a
// Reply) on descriptor 4. All children know "push", "run N" and "pull", which are those of backend.Kernel, and "stir"; a
// language may add others. The tensors' files follow from descriptor 5 on. The process exits when the commands end.
package child

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// FirstTensorFD is the descriptor of the first tensor's file in the child.
const FirstTensorFD = 5

const (
	longestReply = 16 << 20
	// exitGrace is how long a child may take to exit, and lastOutput how long its own children may go on printing.
	exitGrace, lastOutput = 2 * time.Second, 100 * time.Millisecond
)

// Reply is what any answer may hold.
type Reply struct {
	Wall    job.Seconds `json:"wall"`
	Device  job.Seconds `json:"device"`
	Untimed job.Seconds `json:"untimed"`
	// Details has fields of backend.Details by their Go names, in any case. They replace those that are known so far.
	Details *backend.Details `json:"details"`
	Error   string           `json:"error"`
	// Kind is that of Error: "incorrect", "unbuilt", "no_tool", "unsupported", "transient", or else a crash.
	Kind string `json:"kind"`
}

var kinds = map[string]func(string, ...any) error{
	"incorrect": backend.Incorrect, "unbuilt": backend.Unbuilt, "no_tool": backend.NoTool,
	"unsupported": backend.Unsupported, "transient": backend.Transient,
}

// Process is a running child. It implements backend.Kernel.
type Process struct {
	// Known is what Details returns.
	Known backend.Details

	cmd               *exec.Cmd
	commands, replies *os.File
	lines             *bufio.Scanner
	printed           tail
	exited            chan struct{}
}

// Start runs cmd with the files of tensors, which are allocated as Shared. Any ExtraFiles of cmd come after those.
// What the child prints goes to the job's log.
func Start(cmd *exec.Cmd, tensors []*tensor.Tensor) (*Process, error) {
	theirCommands, commands, err := os.Pipe()
	if err != nil {
		return nil, backend.Transient("starting the kernel's process: %w", err)
	}
	defer theirCommands.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return nil, backend.Transient("starting the kernel's process: %w", errors.Join(err, commands.Close()))
	}
	defer theirReplies.Close()

	p := &Process{cmd: cmd, commands: commands, replies: replies, lines: bufio.NewScanner(replies), exited: make(chan struct{})}
	p.lines.Buffer(nil, longestReply)
	files := []*os.File{theirCommands, theirReplies}
	for _, t := range tensors {
		files = append(files, t.File())
	}
	cmd.ExtraFiles = append(files, cmd.ExtraFiles...)
	cmd.Stdout = io.MultiWriter(&p.printed, os.Stderr)
	cmd.Stderr, cmd.WaitDelay, cmd.SysProcAttr = cmd.Stdout, lastOutput, dieWithParent()
	started := make(chan error)
	go p.watch(started)
	if err := <-started; err != nil {
		return nil, backend.Transient("starting the kernel's process: %w", errors.Join(err, commands.Close(), replies.Close()))
	}
	return p, nil
}

func (p *Process) watch(started chan<- error) {
	// Linux ends the child with the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := p.cmd.Start()
	started <- err
	if err != nil {
		return
	}
	_ = p.cmd.Wait() // ProcessState says how it ended.
	// A process that the child forked may keep the pipe open.
	_ = p.replies.SetReadDeadline(time.Now().Add(lastOutput))
	close(p.exited)
}

// Call sends one line and waits as long as the answer takes: the job's time-outs end the runner, and the child with
// it. If more is not nil, the answer is decoded into that too.
func (p *Process) Call(command string, more any) (Reply, error) {
	// A child that has gone may have said why, so its answer is read even if this fails.
	_, _ = p.commands.WriteString(command + "\n")
	if !p.lines.Scan() {
		p.stop()
		return Reply{}, p.death()
	}
	r := Reply{Details: &p.Known}
	err := json.Unmarshal(p.lines.Bytes(), &r)
	if err == nil && r.Error == "" && more != nil {
		err = json.Unmarshal(p.lines.Bytes(), more)
	}
	switch {
	case err != nil:
		return r, fmt.Errorf("the kernel's process gave an answer that cannot be read: %.100q", p.lines.Bytes())
	case r.Error == "":
		return r, nil
	case kinds[r.Kind] != nil:
		return r, kinds[r.Kind]("%s", r.Error)
	default:
		// The child may be on its way out, and its last lines often say why.
		p.stop()
		return r, errors.New(r.Error + p.printed.quote())
	}
}

func (p *Process) death() error {
	how := fmt.Sprintf("exited with status %d before it had finished", p.cmd.ProcessState.ExitCode())
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		how = "was ended by " + DescribeSignal(status.Signal())
	}
	return errors.New("the kernel's process " + how + p.printed.quote())
}

// Push implements backend.Kernel.
func (p *Process) Push() error {
	_, err := p.Call("push", nil)
	return err
}

// Run implements backend.Kernel.
func (p *Process) Run(iterations int) (backend.Elapsed, error) {
	return p.timed("run " + strconv.Itoa(iterations))
}

func (p *Process) timed(command string) (backend.Elapsed, error) {
	start := time.Now()
	r, err := p.Call(command, nil)
	switch took := job.Seconds(time.Since(start).Seconds()); {
	case err != nil:
	case min(r.Wall, r.Device, r.Untimed) < 0:
		err = backend.Incorrect("its timer ran backwards")
	// Such a claim would make up for a timer that shows too little.
	case r.Untimed > 2*took:
		err = backend.Incorrect("it claims more time between calls than has passed: the timer was tampered with")
	}
	return backend.Elapsed{Wall: r.Wall, Device: r.Device, Untimed: r.Untimed}, err
}

// Pull implements backend.Kernel.
func (p *Process) Pull() error {
	_, err := p.Call("pull", nil)
	return err
}

// Details implements backend.Kernel.
func (p *Process) Details() backend.Details { return p.Known }

// Close ends the child. How it then exits says nothing about the answers that it gave.
func (p *Process) Close() error {
	p.stop()
	return p.replies.Close()
}

func (p *Process) stop() {
	_ = p.commands.Close()
	select {
	case <-p.exited:
	case <-time.After(exitGrace):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}
