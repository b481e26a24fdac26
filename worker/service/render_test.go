package service_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/worker/service"
)

// awkward would mean something to a shell, a unit or XML.
const awkward = `a b ; %h %% $HOME ${PATH} "q" 'r' \n \ <&> ]]> é`

func render(t *testing.T, manager string, account service.Account) string {
	s, err := service.New(manager, account)
	require.NoError(t, err)
	text, err := s.Render(service.Command{Args: []string{"worker", ";", awkward}, Env: []string{"POPLAR_X=" + awkward}})
	require.NoError(t, err)
	return text
}

func TestSystemdReadsTheUnitAsMeant(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("systemd is Linux's")
	}
	analyze := testenv.Tool(t, "systemd-analyze")
	for uid, libexec := range map[int]string{0: "usr/local/libexec", 1000: ".local/libexec"} {
		dir := filepath.Join(t.TempDir(), "a 100% $place")
		program, unit := filepath.Join(dir, libexec, "kfarm/kfarm"), filepath.Join(t.TempDir(), "kfarm-worker.service")
		require.NoError(t, os.MkdirAll(filepath.Dir(program), 0o755))
		require.NoError(t, os.WriteFile(program, nil, 0o755))
		require.NoError(t, os.WriteFile(unit, []byte(render(t, "systemd", service.Account{UID: uid, Home: dir, Root: dir})), 0o644))
		verify := func(level string) string {
			cmd := exec.Command(analyze, "verify", "--man=no", unit)
			cmd.Env = append(os.Environ(), "SYSTEMD_LOG_LEVEL="+level)
			// In one stream, a message could fall within a line of the dump.
			var messages strings.Builder
			cmd.Stderr = &messages
			dump, err := cmd.Output()
			require.NoError(t, err, messages.String())
			return string(dump) + messages.String()
		}
		require.NotContains(t, verify("info"), "kfarm", "an unknown key or escape is only a warning")

		understood := verify("debug")
		// The dump is quoted for a shell, and comes before "$$" turns into "$".
		dumped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$\$`).Replace(awkward)
		for _, setting := range []string{
			`worker ";" "` + dumped + `"`, "Environment: POPLAR_X=" + awkward,
			"KillMode: mixed", "TimeoutStopSec: 30min", "Restart: on-failure", "RestartSec: 1min", "OOMPolicy: continue", "PrivateTmp: no", "Delegate: yes",
		} {
			require.Contains(t, understood, setting+"\n")
		}
	}
}

func TestAPlistParserReadsThePlistAsMeant(t *testing.T) {
	python := testenv.Tool(t, "python3")
	for uid, libexec := range map[int]string{0: "/usr/local/libexec", 501: "/.local/libexec"} {
		dir := "/" + awkward
		cmd := exec.Command(python, "-c", "import json, plistlib, sys; json.dump(plistlib.loads(sys.stdin.buffer.read()), sys.stdout)")
		cmd.Stdin, cmd.Stderr = strings.NewReader(render(t, "launchd", service.Account{UID: uid, Home: dir, Root: dir})), os.Stderr
		output, err := cmd.Output()
		require.NoError(t, err)
		var plist map[string]any
		require.NoError(t, json.Unmarshal(output, &plist))
		want := map[string]any{
			"Label":                "io.github.kernelfarm.worker",
			"ProgramArguments":     []any{dir + libexec + "/kfarm/kfarm", "worker", ";", awkward},
			"EnvironmentVariables": map[string]any{"POPLAR_X": awkward},
			"ProcessType":          "Interactive",
			"RunAtLoad":            true,
			"KeepAlive":            map[string]any{"SuccessfulExit": false},
			"ThrottleInterval":     60.0,
			"ExitTimeOut":          1800.0,
			"StandardOutPath":      dir + "/Library/Logs/kfarm-worker.log",
			"StandardErrorPath":    dir + "/Library/Logs/kfarm-worker.log",
		}
		if uid == 0 {
			want["UserName"] = "_kfarm"
		}
		require.Equal(t, want, plist)
	}
}

func TestWhatCannotBeWrittenIsRefused(t *testing.T) {
	for _, manager := range []string{"systemd", "launchd"} {
		s, err := service.New(manager, service.Account{})
		require.NoError(t, err)
		for _, text := range []string{"a\nExecStartPre=/bin/false", "a\x00", "\xff", "\uffff"} {
			for _, command := range []service.Command{{Args: []string{text}}, {Env: []string{"CC=" + text}}} {
				_, err := s.Render(command)
				require.ErrorContains(t, err, "without control characters")
			}
		}
	}
	s, err := service.New("systemd", service.Account{UID: 1000, Home: "/home/o'brien"})
	require.NoError(t, err)
	_, err = s.Render(service.Command{})
	require.ErrorContains(t, err, "path has a quote")

	_, err = service.New("upstart", service.Account{})
	require.ErrorContains(t, err, `not "upstart"`)
	_, err = service.New("systemd", service.Account{UID: 1000})
	require.ErrorContains(t, err, "HOME")
}

func TestEnvironmentKeepsSDKsAndNoSecret(t *testing.T) {
	kept, withheld := service.Environment([]string{
		"PATH=/opt/poplar/bin:/bin", "POPLAR_SDK_ENABLED=/opt/poplar", "LD_LIBRARY_PATH=/opt/cuda/lib", "no_proxy=farm", "http_proxy=http://proxy:3128",
		"KFARM_TOKEN=kfarm_x", "AWS_SECRET_ACCESS_KEY=x", "SSH_AUTH_SOCK=/tmp/agent", "TMPDIR=/tmp/session", "HOME=/home/ada",
		"NVIDIA_API_KEY=x", "HTTPS_PROXY=http://ada:password@proxy:3128",
	}, "GOPROXY=https://mirror", "PIP_INDEX_URL=https://ada:password@mirror")
	require.Equal(t, []string{
		"GOPROXY=https://mirror", "LD_LIBRARY_PATH=/opt/cuda/lib", "PATH=/opt/poplar/bin:/bin", "POPLAR_SDK_ENABLED=/opt/poplar", "http_proxy=http://proxy:3128", "no_proxy=farm",
	}, kept)
	require.Equal(t, []string{"HTTPS_PROXY", "NVIDIA_API_KEY", "PIP_INDEX_URL"}, withheld)
}

func TestADefaultJobFitsInTheStopTimeout(t *testing.T) {
	budget := job.DefaultBudget()
	require.Greater(t, service.StopTimeout.Seconds(), float64(budget.BuildTimeout+budget.Timeout))
}
