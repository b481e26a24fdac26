package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// container runs a Compose service's commands as processes, with its addresses on loopback and its volumes in temporary directories.
type container struct {
	composeService
	host    *farmtest.Host
	rewrite *strings.Replacer
}

func newContainer(t *testing.T, s composeService, volumes string, addresses []string) *container {
	h := farmtest.NewHost(t)
	if s.Build.Target == "worker" {
		h.Program = farmtest.Program(t, "./cmd/kfarm", "slim")
	}
	require.NoError(t, os.Symlink(h.Program, filepath.Join(h.WorkDir, "kfarm")))
	h.Setenv("PATH", h.WorkDir+":"+os.Getenv("PATH"))
	h.Program = "env"
	pairs := slices.Clone(addresses)
	for _, volume := range s.Volumes {
		pairs = append(pairs, volume.Target, filepath.Join(volumes, volume.Source))
	}
	c := &container{s, h, strings.NewReplacer(pairs...)}
	require.True(t, strings.HasPrefix(c.rewrite.Replace(s.Environment["KFARM_DATA_DIR"]), volumes), "the data directory is a volume")
	for name, value := range s.Environment {
		h.Setenv(name, c.rewrite.Replace(value))
	}
	return c
}

func (c *container) exec(words ...string) *farmtest.Process {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = c.rewrite.Replace(word)
	}
	return c.host.Start(words...)
}

func (c *container) start() *farmtest.Process {
	entrypoint := c.Entrypoint
	if entrypoint == nil {
		entrypoint = []string{"kfarm"}
	}
	return c.exec(slices.Concat(entrypoint, c.Command)...)
}

func (c *container) healthy() bool { return c.exec(c.Healthcheck.Test[1:]...).Wait().Code == 0 }

// initialiseDatabases runs the script that Compose gives Postgres, as the image does.
func initialiseDatabases(t *testing.T, postgres composeService, superuser string) {
	h := farmtest.NewHost(t)
	h.Program = testenv.Tool(t, "psql")
	for name, value := range postgres.Environment {
		h.Setenv(name, value)
	}
	for _, volume := range postgres.Volumes {
		if filepath.Dir(volume.Target) == "/docker-entrypoint-initdb.d" {
			h.Must("--no-psqlrc", "--set", "ON_ERROR_STOP=1", "--file", h.WriteFile("init.sql", repositoryFile(t, volume.Source)), superuser)
		}
	}
}

func requireTheEmbeddedServersSettings(t *testing.T, temporal composeService, embedded map[string]any) {
	require.Len(t, temporal.Volumes, 1)
	require.Equal(t, temporal.Volumes[0].Target, temporal.Environment["DYNAMIC_CONFIG_FILE_PATH"])
	var file map[string][]struct{ Value any }
	require.NoError(t, yaml.Unmarshal([]byte(repositoryFile(t, temporal.Volumes[0].Source)), &file))
	require.Len(t, file, len(embedded))
	for key, values := range file {
		require.EqualValues(t, embedded[strings.ToLower(key)], values[0].Value, key)
	}
}

func TestComposeSettingsRunAFarm(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "curl")
	require.Contains(t, repositoryFile(t, "Dockerfile"), `ENTRYPOINT ["kfarm"]`)
	services, external := loadCompose(t), startExternalServices(t)
	requireTheEmbeddedServersSettings(t, services["temporal"], external.Settings)
	initialiseDatabases(t, services["postgres"], external.Superuser)

	database, err := url.Parse(external.Superuser)
	require.NoError(t, err)
	farm, volumes := farmtest.FreeAddress(t), t.TempDir()
	addresses := []string{
		"postgres:5432", database.Host, "temporal:7233", external.Temporal,
		"0.0.0.0:7480", farm, "127.0.0.1:7480", farm, "orchestrator:7480", farm,
	}
	orchestrator := newContainer(t, services["orchestrator"], volumes, addresses)
	enroll := newContainer(t, services["enroll"], volumes, addresses)
	worker := newContainer(t, services["worker"], volumes, addresses)
	// As "docker compose exec orchestrator kfarm".
	admin := *orchestrator.host
	admin.Program = filepath.Join(admin.WorkDir, "kfarm")

	require.False(t, orchestrator.healthy())
	require.False(t, worker.healthy())
	up := func() (serving, working *farmtest.Process) {
		serving = orchestrator.start()
		farmtest.Await(t, "a healthy orchestrator", func() bool {
			require.False(t, serving.Exited(), serving.Log())
			return orchestrator.healthy()
		})
		enroll.start().Wait().Expect(0, "compose-cpu is enrolled")
		working = worker.start()
		working.AwaitLog("worker online")
		require.True(t, worker.healthy())
		requireQuickRunPasses(t, &admin, "compose-cpu")
		return serving, working
	}
	serving, working := up()
	require.NotContains(t, serving.Log(), "until a superuser runs", "databases.sql lets it bound users' SQL")
	first := admin.Machine("compose-cpu")
	// "docker compose up" runs it again beside a worker that is still there.
	enroll.start().Wait().Expect(0)
	for _, p := range []*farmtest.Process{working, serving} {
		p.Signal(syscall.SIGTERM)
		p.Wait().Expect(0)
	}

	up()
	require.Equal(t, first.ID, admin.Machine("compose-cpu").ID)
	require.Len(t, farmtest.JSON[[]api.Token](&admin, 0, "token", "list"), 2, "the admin's and the machine's")

	// Temporal's login reaches its two databases and not the farm's; users' SQL reaches only the farm's.
	connect := func(login *url.Userinfo, name string) error {
		conn, err := pgx.Connect(t.Context(), (&url.URL{Scheme: "postgres", User: login, Host: database.Host, Path: name}).String())
		if err == nil {
			err = conn.Close(t.Context())
		}
		return err
	}
	temporal := url.UserPassword(services["temporal"].Environment["POSTGRES_USER"], services["temporal"].Environment["POSTGRES_PWD"])
	require.NoError(t, connect(temporal, "temporal"))
	require.NoError(t, connect(temporal, "temporal_visibility"))
	require.ErrorContains(t, connect(temporal, "farm"), "permission denied")
	reader, err := url.Parse(admin.Must("sql", "--url"))
	require.NoError(t, err)
	require.ErrorContains(t, connect(reader.User, "temporal"), "permission denied")
}
