package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// machine is a worker's view of one host, all within a test's own folder.
type machine struct {
	t       testing.TB
	top     string
	options Options
	// landlock, if set, stands for an older kernel.
	landlock int
	sandbox  *Sandbox
}

func newMachine(t testing.TB, without ...Layer) *machine {
	top := resolve(t.TempDir(), nil)
	t.Cleanup(func() { require.NoError(t, RemoveTree(top)) })
	m := &machine{t: t, top: top}
	m.write("home/.profile", "", 0o644)
	require.NoError(t, os.Chmod(m.path("home"), 0o700))
	t.Setenv("HOME", m.path("home"))
	m.options = Options{
		Dir: m.path("data/cache"), Private: []string{m.path("data")}, Without: without,
		Env: []string{"PATH=/usr/bin:/bin", "HOME=" + m.path("home")},
	}
	return m
}

// setUps are the ways in which hosts differ, by the layers that they lack.
func setUps() map[string][]Layer {
	if runtime.GOOS == "darwin" {
		return map[string][]Layer{"seatbelt": nil}
	}
	return map[string][]Layer{
		"all":           nil,
		"no overlay":    {Overlay, Landlock},
		"no namespaces": {Namespaces, Cgroup},
	}
}

func onEachSetUp(t *testing.T, test func(t *testing.T, m *machine)) {
	for name, without := range setUps() {
		t.Run(name, func(t *testing.T) {
			if len(without) > 0 {
				testenv.Slow(t)
			}
			test(t, newMachine(t, without...))
		})
	}
}

func (m *machine) path(name string) string { return filepath.Join(m.top, name) }

func (m *machine) write(name, content string, mode os.FileMode) string {
	require.NoError(m.t, os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
	require.NoError(m.t, os.WriteFile(m.path(name), []byte(content), mode))
	require.NoError(m.t, os.Chmod(m.path(name), mode))
	return m.path(name)
}

// open makes the sandbox, once the options are complete. A set-up that this host cannot have is skipped.
func (m *machine) open() *Sandbox {
	if m.sandbox == nil {
		var err error
		m.sandbox, err = New(m.options)
		require.NoError(m.t, err)
		if m.landlock > 0 {
			m.sandbox.landlock = min(m.landlock, m.sandbox.landlock)
		}
		if refusal := m.status().Refusal; refusal != "" && len(m.options.Without) > 0 {
			m.t.Skip(refusal)
		}
	}
	return m.sandbox
}

func (m *machine) status() Status {
	status, err := m.open().Status()
	require.NoError(m.t, err)
	return status
}

func (m *machine) need(layers ...Layer) {
	for _, layer := range layers {
		if status := m.status(); !status.has(layer) {
			m.t.Skipf("needs the layer %s: %s", layer, status.Missing[layer])
		}
	}
}

// job is a script for one of a project's builds, named PROJECT/BUILD.
func (m *machine) job(workspace, script string) Job {
	project, _, _ := strings.Cut(workspace, "/")
	dir := m.path("data/cache/workspaces/" + workspace + "/files")
	require.NoError(m.t, os.MkdirAll(dir, 0o700))
	return Job{Dir: dir, Cache: m.path("data/cache/projects/" + project), Path: "/bin/sh", Args: []string{"sh", "-ec", "exec >&2\n" + script}}
}

type outcome struct {
	Ending
	output string
	exit   error
}

func (m *machine) execute(job Job) outcome {
	m.t.Helper()
	var output strings.Builder
	job.Stderr = &output
	p, err := m.open().Start(job)
	require.NoError(m.t, err)
	exit := p.Wait()
	ending := p.Close()
	require.NoError(m.t, ending.Err)
	return outcome{ending, strings.TrimSpace(output.String()), exit}
}

func (m *machine) must(job Job) string {
	m.t.Helper()
	o := m.execute(job)
	require.NoError(m.t, o.exit, o.output)
	require.Zero(m.t, o.Ending)
	return o.output
}

func (m *machine) run(script string, args ...any) string {
	m.t.Helper()
	return m.must(m.job("a/head", fmt.Sprintf(script, args...)))
}

func (m *machine) build(workspace, script string) string {
	m.t.Helper()
	job := m.job(workspace, script)
	job.Build = true
	return m.must(job)
}

// refused requires that each command fails by itself, in a job that otherwise works.
func (m *machine) refused(commands ...string) {
	m.t.Helper()
	for _, command := range commands {
		require.Equal(m.t, "refused", m.run("if (%s) >/dev/null 2>&1; then echo allowed; else echo refused; fi", command), command)
	}
}

func TestAJobReachesNothingOfTheWorkers(t *testing.T) {
	onEachSetUp(t, func(t *testing.T, m *machine) {
		// The modes are open, so that it is the sandbox that refuses.
		token, key := m.write("data/admin.token", "token", 0o666), m.write("home/.ssh/id_ed25519", "key", 0o666)
		outside := m.write("outside/file", "as it was", 0o666)
		require.NoError(t, os.Chmod(m.path("outside"), 0o777))
		m.build("b/head", `echo theirs | tee theirs "$HOME/theirs" >"$XDG_CACHE_HOME/theirs"`)
		t.Log(m.status(), m.status().Missing)

		m.refused(
			"cat "+token, "cat "+key, "cat "+outside, "ls "+m.path("home/.ssh"),
			"cat "+m.path("data/cache/workspaces/b/head/files/theirs"), "cat "+m.path("data/cache/workspaces/b/head/sandbox/home/theirs"),
			"cat "+m.path("data/cache/projects/b/theirs"), fmt.Sprintf("cat /proc/%d/environ", os.Getpid()),
			"echo >>"+outside, "touch "+m.path("outside/new"), "rm "+outside, "ln "+token+" mine", "ln -s "+token+" mine; cat mine",
			fmt.Sprint("kill -0 ", os.Getpid()), `test "$(id -u)" = 0`,
		)
		if runtime.GOOS == "linux" {
			require.Regexp(t, `^CapPrm:\s0+\nCapEff:\s0+\nNoNewPrivs:\s1$`, m.run("grep -E '^(CapPrm|CapEff|NoNewPrivs)' /proc/self/status"))
		}
		require.Equal(t, "works", m.run(`echo works >a; mkdir d; mv a d; cp d/a "$HOME"; mv "$HOME/a" "$TMPDIR"; cat "$TMPDIR/a" >/dev/stderr`))
	})
}

func TestWhatIsPrivateStaysSoWithinWhatTheOwnerAllows(t *testing.T) {
	onEachSetUp(t, func(t *testing.T, m *machine) {
		token, key := m.write("data/admin.token", "token", 0o644), m.write("home/.ssh/id_ed25519", "key", 0o644)
		model, settings := m.write("models/weights", "weights", 0o666), m.write("home/.config/pip/pip.conf", "mirror", 0o644)
		asset, shared := m.write("data/cache/assets/one/file", "asset", 0o666), filepath.Dir(m.write("shared/old", "", 0o644))
		require.NoError(t, os.Chmod(shared, 0o777))
		m.options.Read, m.options.Write = []string{m.top, filepath.Dir(settings)}, []string{shared}
		m.options.OwnerEnv = []string{"GOCACHE=" + shared}

		require.Equal(t, "weightsmirror", m.run(`cat %s "$HOME/.config/pip/pip.conf"; echo new >"$GOCACHE/new"`, model))
		require.FileExists(t, filepath.Join(shared, "new"))
		m.refused("cat "+token, "cat "+key, "echo >>"+model, "cat "+asset)
		job := m.job("a/head", fmt.Sprintf("cat %[1]s; ! (echo >>%[1]s) 2>/dev/null", asset))
		job.Read = []string{filepath.Dir(asset)}
		require.Equal(t, "asset", m.must(job))
	})
}

func TestBadSettingsAreNamed(t *testing.T) {
	m := newMachine(t)
	for complaint, change := range map[string]func(*Options){
		"which holds " + m.path("data"): func(o *Options) { o.Write = []string{m.top} },
		"no such file":                  func(o *Options) { o.Read = []string{m.path("typo")} },
		`no layer "landlok"`:            func(o *Options) { o.Without = []Layer{"landlok"} },
	} {
		options := m.options
		change(&options)
		_, err := New(options)
		require.ErrorContains(t, err, complaint)
	}
}

func TestAHostThatOffersNothingRefusesUntilItsOwnerOptsOut(t *testing.T) {
	m := newMachine(t, Namespaces, Landlock, Seatbelt)
	s, err := New(m.options)
	require.NoError(t, err)
	_, err = s.Start(m.job("a/head", "true"))
	require.ErrorContains(t, err, "--no-sandbox")
	status, err := s.Status()
	require.NoError(t, err)
	require.Contains(t, status.String(), "refuses")

	m.options.Off = true
	require.Equal(t, "open", m.run("cat %s; touch stale", m.write("outside", "open", 0o600)))
	require.Equal(t, "off", m.status().String())
	m.refused("test -e stale")
}
