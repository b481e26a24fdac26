package service_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/worker/service"
	"github.com/kernelfarm/kernelfarm/worker/service/servicetest"
)

type fixture struct {
	*service.Service
	machine *servicetest.Machine
	said    strings.Builder
}

func newFixture(t *testing.T, manager string, uid int) *fixture {
	if testing.Short() {
		t.Skip("starts services")
	}
	if uid == 0 {
		testenv.Tool(t, "systemd-sysusers")
	}
	f := &fixture{machine: servicetest.New(t, t.TempDir())}
	t.Setenv("PATH", f.machine.Path)
	var err error
	f.Service, err = service.New(manager, service.Account{UID: uid, Home: f.machine.Home, Root: f.machine.Root})
	require.NoError(t, err)
	f.Progress = func(format string, args ...any) { fmt.Fprintf(&f.said, format, args...) }
	return f
}

func script(t *testing.T, body string) string {
	path := filepath.Join(t.TempDir(), "program")
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o700))
	return path
}

// slowToStop stands for a worker with a job to finish.
func slowToStop(t *testing.T, version string) string {
	return script(t, `trap 'sleep 0.5; echo finished; exit' TERM; printf '%s\n' "`+version+` $* $CC"; while :; do sleep 0.1; done`)
}

func nothing() error { return nil }

func TestInstallUpgradeAndUninstall(t *testing.T) {
	const unit, label = "kfarm-worker.service", "io.github.kernelfarm.worker"
	for _, c := range []struct {
		manager, file string
		uid           int
		calls         []string
	}{
		{"systemd", "etc/systemd/system/" + unit, 0, []string{"systemctl daemon-reload", "systemctl enable --now " + unit}},
		{"systemd", "home/.config/systemd/user/" + unit, 1000, []string{
			"loginctl --no-ask-password enable-linger 1000", "systemctl --user daemon-reload", "systemctl --user enable --now " + unit,
		}},
		{"launchd", "Library/LaunchDaemons/" + label + ".plist", 0, []string{"launchctl enable system/" + label, "launchctl bootstrap system FILE"}},
		{"launchd", "home/Library/LaunchAgents/" + label + ".plist", 501, []string{"launchctl enable gui/501/" + label, "launchctl bootstrap gui/501 FILE"}},
	} {
		t.Run(fmt.Sprint(c.manager, c.uid), func(t *testing.T) {
			f, ctx := newFixture(t, c.manager, c.uid), t.Context()
			file := filepath.Join(f.machine.Root, c.file)
			require.ErrorIs(t, f.Upgrade(ctx, slowToStop(t, "v0")), service.ErrNotInstalled)

			require.NoError(t, f.Install(ctx, slowToStop(t, "v1"), service.Command{Args: []string{awkward}, Env: []string{"CC=%cc$"}}, nothing))
			require.Equal(t, strings.ReplaceAll(strings.Join(c.calls, "\n"), "FILE", file), strings.Join(f.machine.Calls(), "\n"))
			info, err := os.Stat(file)
			require.NoError(t, err)
			require.Equal(t, os.FileMode(0o644), info.Mode(), "launchd refuses a file that others can write to")
			status, err := f.Status(ctx)
			require.NoError(t, err)
			require.True(t, status.Installed && status.Running && status.PID > 1, status)

			require.NoError(t, f.Upgrade(ctx, slowToStop(t, "v2")))
			require.NoError(t, f.Uninstall(ctx))
			require.Equal(t, "v1 "+awkward+" %cc$\nfinished\nv2 "+awkward+" %cc$\nfinished\n", f.machine.Log())
			require.NoFileExists(t, file)
			require.NoDirExists(t, filepath.Dir(status.Program))
			require.ErrorIs(t, f.Uninstall(ctx), service.ErrNotInstalled)
		})
	}
}

func TestUpgradeMovesRootsServiceToAUserOfItsOwn(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can become another user")
	}
	for manager, user := range map[string]string{"systemd": "kfarm", "launchd": "_kfarm"} {
		f, ctx := newFixture(t, manager, 0), t.Context()
		data, home := filepath.Join(f.machine.Root, awkward), filepath.Join(f.machine.Root, "root")
		for name, content := range map[string]string{
			data + "/workers/a.json": "identity", data + "/admin.token": "token", home + "/.pyenv/bin/tool": "#!/bin/sh\necho tool",
		} {
			require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
			require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
		}
		require.NoError(t, errors.Join(os.Chmod(home+"/.pyenv/bin/tool", 0o755), os.Chmod(home, 0o700), os.Chmod(data, 0o700)))

		// Releases up to schema 11 wrote this, with root as the user.
		text, err := f.Render(service.Command{Args: []string{"--data-dir=" + data}, Env: []string{"PATH=" + home + "/.pyenv/bin:/usr/bin:/bin"}})
		require.NoError(t, err)
		text = regexp.MustCompile(`(?s)User=kfarm.*Delegate=yes`).ReplaceAllString(strings.Replace(text, ">_kfarm<", ">root<", 1), "User=root")
		require.NoError(t, errors.Join(os.MkdirAll(filepath.Dir(f.File()), 0o755), os.WriteFile(f.File(), []byte(text), 0o644)))

		require.NoError(t, f.Upgrade(ctx, script(t, `cd "${1#*=}"; test "$(id -u)" != 0 && cat workers/a.json && touch cache/new workers/new && tool
			cat admin.token 2>/dev/null || ls '`+home+`' 2>/dev/null || echo closed; exec sleep 600`)))
		require.Equal(t, "identitytool\nclosed\n", f.machine.Log())
		require.Contains(t, f.said.String(), "now runs as the user "+user)
		require.Contains(t, f.said.String(), "may now pass through "+home)
		moved, err := os.ReadFile(f.File())
		require.NoError(t, err)
		fresh, err := f.Render(service.Command{Args: []string{"--data-dir=" + data}, Env: []string{"PATH=" + home + "/.pyenv/bin:/usr/bin:/bin"}})
		require.NoError(t, err)
		require.Equal(t, fresh, string(moved))
	}
}

func TestAFailedInstallLeavesTheEarlierService(t *testing.T) {
	for _, manager := range []string{"systemd", "launchd"} {
		f, ctx, refusal := newFixture(t, manager, 0), t.Context(), errors.New("refused")
		refuse := func() error { return refusal }
		require.ErrorIs(t, f.Install(ctx, slowToStop(t, "v0"), service.Command{}, refuse), refusal)
		require.NoFileExists(t, f.File())
		require.Empty(t, f.machine.Calls())

		require.NoError(t, f.Install(ctx, slowToStop(t, "v1"), service.Command{Args: []string{"old"}}, nothing))
		require.ErrorIs(t, f.Install(ctx, slowToStop(t, "v2"), service.Command{Args: []string{"new"}}, refuse), refusal)
		status, err := f.Status(ctx)
		require.NoError(t, err)
		require.True(t, status.Running)
		require.NoError(t, f.Uninstall(ctx))
		require.NotContains(t, f.machine.Log(), "v2")
		require.NotContains(t, f.machine.Log(), "new")
	}
}

func TestAWorkerThatEndsAtOnceIsReported(t *testing.T) {
	for _, manager := range []string{"systemd", "launchd"} {
		f := newFixture(t, manager, 0)
		require.ErrorContains(t, f.Install(t.Context(), script(t, "exit 2"), service.Command{}, nothing), "its worker ended at once")
		status, err := f.Status(t.Context())
		require.NoError(t, err)
		require.Contains(t, status.String(), "not running: it ended with exit code 2")
		require.NoError(t, f.Install(t.Context(), slowToStop(t, "v1"), service.Command{}, nothing))
	}
}

func TestAManagerThatRefusesIsReportedBeforeEnrolling(t *testing.T) {
	for manager, verb := range map[string]string{"systemd": "show", "launchd": "print"} {
		f := newFixture(t, manager, 1000)
		f.machine.Refuse(verb)
		err := f.Install(t.Context(), script(t, ""), service.Command{}, func() error { return errors.New("enrolled") })
		require.ErrorContains(t, err, manager+" cannot be reached")
		require.ErrorContains(t, err, "Access denied")
	}
}

func TestAUserWhoMayNotLingerIsWarned(t *testing.T) {
	f := newFixture(t, "systemd", 1000)
	f.machine.Refuse("enable-linger")
	require.NoError(t, f.Install(t.Context(), slowToStop(t, "v1"), service.Command{}, nothing))
	require.Contains(t, f.said.String(), `until root runs "loginctl enable-linger 1000"`)
}
