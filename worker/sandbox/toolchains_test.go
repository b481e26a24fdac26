package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestToolchainsUnderAClosedHomeWorkWithoutTheCredentialsBesideThem(t *testing.T) {
	onEachSetUp(t, func(t *testing.T, m *machine) {
		for name, script := range map[string]string{
			"bin/own":                                 "echo own",
			".cargo/bin/rustup":                       `cat "$RUSTUP_HOME/toolchains/stable/name"`,
			".pyenv/shims/snake":                      `exec "$PYENV_ROOT/versions/3/bin/snake"`,
			".pyenv/versions/3/bin/snake":             "echo pyenv",
			"conda/bin/conda":                         `cat "$(dirname "$0")/../x86_64-conda/sysroot"`,
			"sdk/go/bin/gopher":                       `cat "$(dirname "$0")/../src/name"`,
			"project/.venv/bin/venv":                  "cat " + m.path("home/python/lib/name"),
			"python/bin/snake3":                       "",
			".local/share/pipx/venvs/lint/bin/linter": "cat " + m.path("home/.local/share/pipx/venvs/lint/lib/name"),
			"project/script":                          "echo linked",
		} {
			m.write("home/"+name, "#!/bin/sh\n"+script, 0o755)
		}
		for name, content := range map[string]string{
			".rustup/toolchains/stable/name": "rust\n", "conda/conda-meta/history": "", "conda/x86_64-conda/sysroot": "conda\n",
			"sdk/go/pkg/tool/compile": "", "sdk/go/src/name": "go\n", "python/lib/name": "venv\n", ".local/bin/other": "",
			"project/.venv/pyvenv.cfg": "home = " + m.path("home/python/bin"), ".local/share/pipx/venvs/lint/lib/name": "pipx\n",
		} {
			m.write("home/"+name, content, 0o644)
		}
		require.NoError(t, os.Symlink("../share/pipx/venvs/lint/bin/linter", m.path("home/.local/bin/linter")))
		require.NoError(t, os.Symlink("../project/script", m.path("home/bin/linked")))
		path := "PATH=" + m.path("home")
		for _, dir := range []string{"bin", ".cargo/bin", ".pyenv/shims", "conda/bin", "sdk/go/bin", "project/.venv/bin", ".local/bin"} {
			path += ":" + m.path("home/"+dir)
		}
		m.options.Env[0] = path + ":/usr/bin:/bin"
		var forbidden []string
		for _, name := range []string{".netrc", ".cargo/credentials.toml", "conda/.condarc", "project/.env", "project/.venv/pip.conf", ".local/share/keyrings/login", "lib/own"} {
			forbidden = append(forbidden, "cat "+m.write("home/"+name, "secret", 0o644))
		}

		require.Equal(t, "own\nrust\npyenv\nconda\ngo\nvenv\npipx\nlinked", m.run("own; rustup; snake; conda; gopher; venv; linter; linked"))
		m.refused(append(forbidden, "touch "+m.path("home/conda/bin/new"), "echo >>"+m.path("home/python/lib/name"))...)
	})
}

func TestEachBuildInstallsItsOwnPythonPackagesBeforeTheWorkers(t *testing.T) {
	python := testenv.Tool(t, "/usr/bin/python3")
	onEachSetUp(t, func(t *testing.T, m *machine) {
		site, err := exec.Command(python, "-c", "import site; print(end=site.getusersitepackages())").Output()
		require.NoError(t, err)
		name, err := filepath.Rel(m.top, string(site))
		require.NoError(t, err)
		m.write(name+"/kernel.py", "print('worker')", 0o644)
		m.write(name+"/library.py", "print('library')", 0o644)
		for _, side := range []string{"base", "head"} {
			m.build("a/"+side, `echo "print('`+side+`')" >"$(`+python+` -m site --user-site)/kernel.py"`)
		}
		for _, side := range []string{"base", "head"} {
			require.Equal(t, side+"\nlibrary", m.must(m.job("a/"+side, python+" -c 'import kernel, library'")))
		}
	})
}

func TestABuildsPythonPackagesComeBeforeTheWorkersPythonPath(t *testing.T) {
	python := testenv.Tool(t, "/usr/bin/python3")
	m := newMachine(t)
	m.write("checkout/library.py", "print('library')", 0o644)
	m.options.Env = append(m.options.Env, "PYTHONPATH="+filepath.Dir(m.write("checkout/kernel.py", "print('worker')", 0o644)))
	m.build("a/head", `site=$(`+python+` -m site --user-site); mkdir -p "$site"; echo "print('head')" >"$site/kernel.py"`)
	require.Equal(t, "head\nlibrary", m.must(m.job("a/head", python+" -c 'import kernel, library'")))
}

func TestEachBuildRunsTheProgramsThatItInstalledBeforeTheWorkers(t *testing.T) {
	for _, folder := range []string{".local/bin", ".cargo/bin", "go/bin", "Library/Python/3.9/bin"} {
		m := newMachine(t)
		m.options.Env[0] = "PATH=" + filepath.Dir(m.write("home/"+folder+"/bench", "#!/bin/sh\necho worker", 0o755)) + ":/usr/bin:/bin"
		for _, side := range []string{"base", "head"} {
			m.build("a/"+side, `mkdir -p ~/`+folder+`; cd ~/`+folder+`; printf '#!/bin/sh\necho `+side+`' >bench; chmod +x bench`)
		}
		for _, side := range []string{"base", "head"} {
			require.Equal(t, side, m.must(m.job("a/"+side, "bench")), folder)
		}
		require.Equal(t, "worker", m.must(m.job("a/neither", "bench")), folder)
	}
}

func TestPipSucceedsThoughPyenvsShimsAreReadOnly(t *testing.T) {
	onEachSetUp(t, func(t *testing.T, m *machine) {
		// As pyenv does, this sources the hooks for "exec", runs pip, and then rehashes by a program on the PATH.
		m.write("home/.pyenv/libexec/pyenv-rehash", "#!/bin/sh\ntouch \"$PYENV_ROOT/shims/new\"", 0o755)
		pip := m.write("home/.pyenv/shims/pip", `#!/bin/bash -e
PATH=$PYENV_ROOT/libexec:$PATH
for hook in "$PYENV_HOOK_PATH"/exec/*.bash; do source "$hook"; done
echo installed
pyenv-rehash`, 0o755)
		m.options.Env[0] = "PATH=" + filepath.Dir(pip) + ":/usr/bin:/bin"
		require.Equal(t, "installed", m.build("a/head", "pip install ."))
	})
}
