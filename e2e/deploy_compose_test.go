package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/worker/service"
)

type composeService struct {
	Image               string
	Build               struct{ Target string }
	Entrypoint, Command []string
	Environment         map[string]string
	Networks            map[string]any
	Restart             string
	StopGracePeriod     string                                `json:"stop_grace_period"`
	DependsOn           map[string]struct{ Condition string } `json:"depends_on"`
	Healthcheck         struct{ Test []string }
	Ports               []struct {
		HostIP string `json:"host_ip"`
		Target int
	}
	Volumes []composeVolume
}

type composeVolume struct {
	Type, Source, Target string
	ReadOnly             bool `json:"read_only"`
}

// composeSecrets are the variables of .env. The orchestrator's would break a URL or careless SQL.
var composeSecrets = []string{"POSTGRES_PASSWORD=secret-1", "KFARM_DB_PASSWORD=secret-2 '@/:%", "TEMPORAL_DB_PASSWORD=secret-3"}

func tryCompose(t *testing.T, variables ...string) (output []byte, complaint string) {
	if testing.Short() {
		t.Skip("builds compose-go")
	}
	// Reading the file tells go test that its result depends on it.
	repositoryFile(t, "docker-compose.yml")
	var stderr strings.Builder
	cmd := exec.Command("go", append([]string{"run", ".", filepath.Join(testenv.Root(t), "docker-compose.yml")}, variables...)...)
	cmd.Dir, cmd.Stderr = "composefile", &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, err.Error() + ": " + stderr.String()
	}
	return output, ""
}

func loadCompose(t *testing.T, variables ...string) map[string]composeService {
	output, complaint := tryCompose(t, slices.Concat(composeSecrets, variables)...)
	require.Empty(t, complaint)
	var project struct{ Services map[string]composeService }
	require.NoError(t, json.Unmarshal(output, &project))
	return project.Services
}

func repositoryFile(t *testing.T, name string) string {
	content, err := os.ReadFile(filepath.Join(testenv.Root(t), name))
	require.NoError(t, err)
	return string(content)
}

func TestComposeHasNoDefaultSecret(t *testing.T) {
	t.Parallel()
	for i, secret := range composeSecrets {
		name, _, _ := strings.Cut(secret, "=")
		others := slices.Delete(slices.Clone(composeSecrets), i, i+1)
		for _, variables := range [][]string{others, append(slices.Clone(others), name+"=")} {
			_, complaint := tryCompose(t, variables...)
			require.Contains(t, complaint, "required variable "+name)
		}
	}
	holders := map[string][]string{}
	for name, s := range loadCompose(t) {
		for key, value := range s.Environment {
			require.NotRegexp(t, `://[^/@]*:[^/@]*@`, value)
			if regexp.MustCompile(`PASSWORD|PWD|TOKEN|SECRET|KEY`).MatchString(key) {
				require.Regexp(t, `^secret-\d`, value, key)
				holders[name] = append(holders[name], value[:len("secret-1")])
			}
		}
		slices.Sort(holders[name])
	}
	require.Equal(t, map[string][]string{
		"postgres": {"secret-1", "secret-2", "secret-3"}, "orchestrator": {"secret-2"}, "temporal": {"secret-3"}, "temporal-schema": {"secret-3"},
	}, holders)
	require.Contains(t, repositoryFile(t, ".gitignore"), "/.env\n")
	require.Contains(t, repositoryFile(t, ".dockerignore"), "/.env\n")
}

func TestComposeIsPinnedCheckedAndClosed(t *testing.T) {
	t.Parallel()
	services := loadCompose(t, "KFARM_PUBLISH=0.0.0.0:7480")
	goMod, dockerfile := repositoryFile(t, "go.mod"), repositoryFile(t, "Dockerfile")
	const pinned = `^[a-z]+(/[a-z-]+)?:\d+\.\d+`
	open := map[string]int{}
	for name, s := range services {
		if s.Build.Target == "" {
			require.Regexp(t, pinned, s.Image)
		} else {
			require.Contains(t, dockerfile, " AS "+s.Build.Target+"\n")
		}
		if lasting := name != "enroll" && name != "temporal-schema"; lasting {
			require.NotEmpty(t, s.Healthcheck.Test, name)
			require.Equal(t, "unless-stopped", s.Restart, name)
		}
		for other, dependency := range s.DependsOn {
			want := map[bool]string{true: "service_completed_successfully", false: "service_healthy"}[services[other].Restart == ""]
			require.Equal(t, want, dependency.Condition, "%s on %s", name, other)
		}
		for _, port := range s.Ports {
			if port.HostIP != "127.0.0.1" {
				open[name] = port.Target
			}
		}
		for _, volume := range s.Volumes {
			if volume.Type == "bind" {
				require.True(t, volume.ReadOnly)
				require.NotEmpty(t, repositoryFile(t, volume.Source))
			}
		}
		for network := range s.Networks {
			_, shared := services["worker"].Networks[network]
			require.True(t, !shared || s.Build.Target != "", "the worker can reach %s", name)
		}
	}
	require.Equal(t, map[string]int{"orchestrator": 7480}, open)
	require.Equal(t, "127.0.0.1", loadCompose(t)["orchestrator"].Ports[0].HostIP, "plain HTTP is not published unasked")
	require.ElementsMatch(t, []string{"postgres", "temporal-schema", "temporal", "temporal-ui", "orchestrator", "enroll", "worker"}, slices.Collect(maps.Keys(services)))
	require.Contains(t, services["postgres"].Volumes, composeVolume{Type: "volume", Source: "postgres", Target: "/var/lib/postgresql/data"})
	require.Equal(t, []composeVolume{{Type: "volume", Source: "worker", Target: "/var/lib/kfarm"}}, services["worker"].Volumes)
	grace, err := time.ParseDuration(services["worker"].StopGracePeriod)
	require.NoError(t, err)
	require.Equal(t, service.StopTimeout, grace)

	temporalVersion := regexp.MustCompile(`go.temporal.io/server v(\S+)`).FindStringSubmatch(goMod)[1]
	require.Equal(t, "temporalio/server:"+temporalVersion, services["temporal"].Image)
	require.Equal(t, "temporalio/admin-tools:"+temporalVersion, services["temporal-schema"].Image)
	require.Contains(t, dockerfile, "FROM golang:"+regexp.MustCompile(`(?m)^go (\S+)`).FindStringSubmatch(goMod)[1]+"-")
	for _, from := range regexp.MustCompile(`(?m)^FROM (\S+)`).FindAllStringSubmatch(dockerfile, -1) {
		if !strings.Contains(dockerfile, " AS "+from[1]+"\n") {
			require.Regexp(t, pinned, from[1])
		}
	}
}
