package farmtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"
)

// Process is a command that a test started.
type Process struct {
	Host           *Host
	cmd            *exec.Cmd
	stdout, stderr string
	exited         chan struct{}
}

// Start starts a command in a process group of its own, as a shell does. It is stopped when the test ends.
func (h *Host) Start(args ...string) *Process {
	h.t.Helper()
	dir := h.t.TempDir()
	p := &Process{
		Host: h, cmd: exec.Command(h.Program, args...), exited: make(chan struct{}),
		stdout: filepath.Join(dir, "stdout"), stderr: filepath.Join(dir, "stderr"),
	}
	create := func(path string) *os.File {
		file, err := os.Create(path)
		require.NoError(h.t, err)
		return file
	}
	stdout, stderr := create(p.stdout), create(p.stderr)
	defer stdout.Close()
	defer stderr.Close()
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.Dir, p.cmd.Env = stdout, stderr, h.WorkDir, h.Env
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: h.User}
	require.NoError(h.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // Wait reads the exit code from the state.
		close(p.exited)
	}()
	h.t.Cleanup(p.stop)
	return p
}

func (p *Process) stop() {
	if p.Exited() {
		return
	}
	p.Signal(syscall.SIGCONT)
	p.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(20 * time.Second):
		p.Kill()
	}
	if p.Host.t.Failed() {
		p.Host.t.Logf("%v printed:\n%s", p.cmd.Args[1:], p.Log())
	}
}

// PID is the process's ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal to the process's group, as a terminal does.
func (p *Process) Signal(signal syscall.Signal) {
	if !p.Exited() {
		_ = syscall.Kill(-p.PID(), signal)
	}
}

// Kill is kill -9.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Log is the standard error so far.
func (p *Process) Log() string { return p.read(p.stderr) }

// Printed is its standard output so far.
func (p *Process) Printed() string { return p.read(p.stdout) }

func (p *Process) read(path string) string {
	content, err := os.ReadFile(path)
	require.NoError(p.Host.t, err)
	return string(content)
}

// AwaitLog waits until the standard error holds text.
func (p *Process) AwaitLog(text string) {
	p.Host.t.Helper()
	Await(p.Host.t, fmt.Sprintf("%v to print %q", p.cmd.Args[1:], text), func() bool { return p.Exited() || strings.Contains(p.Log(), text) })
	require.Contains(p.Host.t, p.Log(), text, "%v ended", p.cmd.Args[1:])
}

// Output is what a command left.
type Output struct {
	t              testing.TB
	Args           []string
	Code           int
	Stdout, Stderr string
}

// Wait waits for the process to end.
func (p *Process) Wait() Output {
	p.Host.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(MaxWait):
		p.Host.t.Fatalf("%v did not end", p.cmd.Args[1:])
	}
	return Output{p.Host.t, p.cmd.Args[1:], p.cmd.ProcessState.ExitCode(), p.read(p.stdout), p.Log()}
}

func (o Output) String() string {
	return fmt.Sprintf("kfarm %v exited with %d\n%s%s", o.Args, o.Code, o.Stdout, o.Stderr)
}

// Expect requires an exit code, and that each text appears in the output.
func (o Output) Expect(code int, texts ...string) Output {
	o.t.Helper()
	require.Equal(o.t, code, o.Code, o.String())
	for _, text := range texts {
		require.Contains(o.t, o.Stdout+o.Stderr, text, o.Args)
	}
	return o
}

// Leftovers lists the live processes that belong to this host: those whose
// directory is within its own, which Postgres's and every runner's is.
func (h *Host) Leftovers() []*process.Process {
	home, err := filepath.EvalSymlinks(filepath.Dir(h.DataDir))
	require.NoError(h.t, err)
	processes, err := process.Processes()
	require.NoError(h.t, err)
	return slices.DeleteFunc(processes, func(p *process.Process) bool {
		// An ended process has no directory.
		cwd, err := p.Cwd()
		return err != nil || !strings.HasPrefix(cwd+"/", home+"/")
	})
}

func (h *Host) requireNoProcessSoon() {
	Await(h.t, "the host's last process to end", func() bool { return len(h.Leftovers()) == 0 })
}
