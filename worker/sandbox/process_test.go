package sandbox

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// startDaemons starts a job that leaves processes in every way, and waits until they run. They all hold the returned pipe.
func startDaemons(t *testing.T, m *machine, then string) (*Process, *os.File) {
	python := testenv.Tool(t, "/usr/bin/python3")
	held, holder, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _ = held.Close() })
	job := m.job("a/head", "")
	job.Stdout = holder
	job.Args[2] = `mkfifo up; (trap '' TERM HUP; sleep 300 &) &
		` + python + ` -c 'import os, time; os.fork() and os._exit(0); os.setsid(); os.fork() and os._exit(0); open("up", "w").close(); time.sleep(300)'
		if command -v timeout >/dev/null; then timeout 300 env -i sleep 300 & fi
		cat up; echo running; ` + then
	p, err := m.open().Start(job)
	require.NoError(t, err)
	require.NoError(t, holder.Close())
	line, err := bufio.NewReader(held).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "running\n", line)
	return p, held
}

func requireNoHolder(t *testing.T, held *os.File) {
	require.NoError(t, held.SetReadDeadline(time.Now().Add(30*time.Second)))
	_, err := held.Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF)
}

func TestNoProcessOutlivesItsJob(t *testing.T) {
	onEachSetUp(t, func(t *testing.T, m *machine) {
		for exit, end := range map[string]func(*Process){
			"exit status 3":      nil,
			"signal: terminated": (*Process).Terminate,
			// This is all that a keeper sees of a worker that is killed.
			"signal: killed": func(p *Process) { require.NoError(t, p.control.Close()) },
		} {
			then := "sleep 300"
			if end == nil {
				then, end = "exit 3", func(*Process) {}
			}
			p, held := startDaemons(t, m, then)
			end(p)
			require.EqualError(t, p.Wait(), exit)
			require.Zero(t, p.Close())
			requireNoHolder(t, held)
			require.NoDirExists(t, p.temp)
		}
	})
}

func TestNoProcessOutlivesItsKeeper(t *testing.T) {
	for layer, without := range map[Layer]Layer{Namespaces: Cgroup, Cgroup: Namespaces} {
		t.Run(string(layer), func(t *testing.T) {
			m := newMachine(t, without)
			m.need(layer)
			p, held := startDaemons(t, m, "sleep 300")
			require.NoError(t, p.keeper.Process.Kill())
			require.ErrorContains(t, p.Wait(), "keeper ended")
			requireNoHolder(t, held)
			require.Zero(t, p.Close())
		})
	}
}

func TestAJobThatTakesTooMuchMemoryIsToldSo(t *testing.T) {
	python := testenv.Tool(t, "/usr/bin/python3")
	onEachSetUp(t, func(t *testing.T, m *machine) {
		m.options.MemoryBytes = 128 << 20
		m.run(`%s -c 'kept = b"x" * (16 << 20)'`, python)
		o := m.execute(m.job("a/head", python+` -c 'import time; kept = b"x" * (400 << 20); time.sleep(60)'`))
		require.Error(t, o.exit)
		require.Equal(t, "it ran out of memory: a job may have 128 MiB on this machine", o.Excess)
	})
}

func TestAJobCannotHaveAllOfTheProcesses(t *testing.T) {
	testenv.Slow(t)
	python := testenv.Tool(t, "/usr/bin/python3")
	onEachSetUp(t, func(t *testing.T, m *machine) {
		most := m.open().limits().processes
		require.Less(t, most, mostProcesses())
		// The limit is set as the job starts.
		require.Equal(t, fmt.Sprint(most), m.run(`sleep 1; %s -c 'import resource as r; print(r.getrlimit(r.RLIMIT_NPROC)[1])'`, python))
	})
}

func TestAJobHasTheNetworkAndItsOwnSocketsButNotTheUsers(t *testing.T) {
	python := testenv.Tool(t, "/usr/bin/python3")
	onEachSetUp(t, func(t *testing.T, m *machine) {
		// A socket's path must be short.
		dir, err := os.MkdirTemp("/tmp", "agent")
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
		listen := func(network, address string) string {
			listener, err := net.Listen(network, address)
			require.NoError(t, err)
			t.Cleanup(func() { _ = listener.Close() })
			return listener.Addr().String()
		}
		agent, allowed := listen("unix", dir+"/agent"), listen("unix", dir+"/allowed")
		require.NoError(t, os.Chmod(agent, 0o600))
		require.NoError(t, os.Chmod(allowed, 0o666))
		m.options.Write = []string{allowed}
		if status := m.status(); status.has(Seccomp) && !status.has(Sockets) {
			t.Skip(status.Missing[Sockets])
		}
		connect := func(address string) string {
			return fmt.Sprintf(`%s -c 'import socket; socket.socket(socket.AF_UNIX).connect("%s".replace("@", "\0"))'`, python, address)
		}
		_, port, _ := net.SplitHostPort(listen("tcp", "127.0.0.1:0"))
		m.run(`%s; %s -c 'import socket; socket.create_connection(("127.0.0.1", %s), timeout=30)'`, connect(allowed), python, port)
		m.run(`%s -c 'import multiprocessing as m; assert m.Manager().list([1])[0] == 1; m.Lock()'`, python)
		m.refused(connect(agent), "ln -s "+agent+" link; "+connect("link"))
		if runtime.GOOS == "linux" {
			m.run(`%s -c 'import os, socket; s, name = socket.socket(socket.AF_UNIX), "\0" + os.getcwd()[-80:] + "%d"
s.bind(name); s.listen(); [socket.socket(socket.AF_UNIX).connect(name) for _ in range(2)]'`, python, os.Getpid())
			if status := m.status(); status.has(Sockets) || status.has(Landlock) && m.open().landlock >= 6 {
				m.refused(connect(listen("unix", "@"+agent)))
			}
		}
	})
}

func TestOlderKernelsConfineToo(t *testing.T) {
	python := testenv.Tool(t, "/usr/bin/python3")
	for _, version := range []int{1, 2, 4} {
		t.Run(fmt.Sprint("Landlock ", version), func(t *testing.T) {
			m := newMachine(t, Namespaces)
			m.landlock = version
			m.need(Landlock)
			file := m.write("data/admin.token", "token", 0o644)
			m.refused("cat "+file, fmt.Sprint("kill -0 ", os.Getpid()), "kill -0 $PPID",
				fmt.Sprintf(`%s -c 'import os; os.truncate("%s", 0)'`, python, file))
			library := m.write("home/bin/library", "library", 0o644)
			m.sandbox, m.options.Read = nil, []string{library}
			m.refused(fmt.Sprintf(`%s -c 'import os; os.open("%s", os.O_RDONLY | os.O_TRUNC)'`, python, library))
			require.Equal(t, "library", m.run("sleep 300 & kill $!; cat %s >copy; cat copy", library))
		})
	}
}

// Root and other users have different layers.
func TestEverythingAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 || runtime.GOOS != "linux" || testing.Short() {
		t.Skip("only root can become another user")
	}
	const user = 60701
	dir := t.TempDir()
	self, err := os.Executable()
	require.NoError(t, err)
	require.NoError(t, exec.Command("cp", self, dir+"/tests").Run())
	require.NoError(t, os.Chmod(filepath.Dir(dir), 0o755))
	cmd := exec.Command(dir+"/tests", "-test.v")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, string(output))
	for line := range strings.Lines(string(output)) {
		if strings.Contains(line, "SKIP") || strings.Contains(line, "map[") {
			t.Log(strings.TrimSpace(line))
		}
	}
}
