package e2e

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/objects/objectstest"
)

const printsATime = `echo "BenchmarkA 1 100 ns/op"`

func digestOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func incompressible(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func bytesUnder(t *testing.T, dir string) (size int64) {
	require.NoError(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	}))
	return size
}

// workIn makes h's commands run in a new repository.
func workIn(t *testing.T, h *farmtest.Host) testenv.Repo {
	h.WorkDir = filepath.Join(h.WorkDir, "project")
	require.NoError(t, os.Mkdir(h.WorkDir, 0o755))
	return testenv.NewRepo(t, h.WorkDir)
}

func TestFilesAndAssets(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	machine, tools := f.NewMachine(), t.TempDir()
	installCompiler := func(version string) {
		require.NoError(t, os.WriteFile(filepath.Join(tools, "cc"), []byte("#!/bin/sh\necho cc "+version), 0o755))
	}
	installCompiler("1.0.0")
	machine.Setenv("PATH", tools+":"+os.Getenv("PATH"))
	machine.StartWorker("m")
	repo, store := workIn(t, f.Host), filepath.Join(f.Server.DataDir, "files")
	run := func(args ...string) (farmtest.Outcome, string) {
		output := f.Run(append([]string{"run", "kfarm.yaml", "--json"}, args...)...).Expect(0)
		return farmtest.Decode[farmtest.Outcome](output), output.Stderr
	}

	t.Run("six commits of 30 MB add 30 MB", func(t *testing.T) {
		files := map[string]string{"kfarm.yaml": "{suite: s, benchmarks: [{name: b, command: '" + printsATime + "'}]}"}
		for i := range 200 {
			files[fmt.Sprint("data/", i)] = incompressible(byte(i), 150_000)
		}
		repo.Commit(files)
		database := func() float64 { return f.SQL("select pg_database_size(current_database()) as n")[0]["n"].(float64) }
		before := database()
		for i := range 6 {
			repo.Commit(map[string]string{"kernel.c": fmt.Sprint(i)})
			if _, said := run(); i > 0 {
				require.Contains(t, said, "uploaded 1 KiB")
			}
		}
		t.Logf("the store has %d bytes, and the database has grown by %.0f", bytesUnder(t, store), database()-before)
		require.InEpsilon(t, 30e6, bytesUnder(t, store), 0.01)
		require.Less(t, database()-before, 3e6)
		repo.Git("rm", "-r", "data")
	})

	local, remote := incompressible(1, 3<<20), "from a URL"
	var downloads atomic.Int32
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		_, _ = fmt.Fprint(w, remote)
	}))
	defer web.Close()
	suite := func(remoteDigest string) map[string]string {
		return map[string]string{"kfarm.yaml": fmt.Sprintf(`
suite: assets
benchmarks:
  - name: b
    matrix: {n: [1, 2]}
    assets:
      MODEL: {path: models/model.gguf, sha256: %s}
      WORDS: {url: %s/words.txt, sha256: %s}
    check: |
      [ ! -e models ] && [ ! -e .env ] || exit 1
      [ "$(basename "$MODEL") $(($(wc -c <"$MODEL"))) $(cat "$WORDS")" = "model.gguf %d from a URL" ] || exit 1
      if (echo >>"$MODEL") 2>/dev/null; then exit 1; fi
    command: %s`, digestOf(local), web.URL, remoteDigest, len(local), printsATime)}
	}

	t.Run("assets travel once, and credentials not at all", func(t *testing.T) {
		repo.Commit(suite(digestOf(remote)))
		f.Run("run", "kfarm.yaml").Expect(2, "the farm does not have the asset MODEL")
		repo.Write(map[string]string{"models/model.gguf": local, ".env": "KEY=1"})
		outcome, said := run()
		require.Contains(t, said, "uploading the asset models/model.gguf (3 MiB)")
		require.Contains(t, said, "left out as possible credentials: .env;")
		require.False(t, outcome.Dirty)
		_, said = run()
		require.NotContains(t, said, "uploading")
		require.EqualValues(t, 1, downloads.Load())
		f.Run("bench", "kfarm.yaml").Expect(0)

		repo.Write(map[string]string{"models/model.gguf": "edited"})
		for _, command := range []string{"run", "bench"} {
			f.Run(command, "kfarm.yaml").Expect(2, "has the SHA-256 "+digestOf("edited"))
		}
		require.NoError(t, os.RemoveAll(filepath.Join(repo.Dir, "models")))
		repo.Write(suite(digestOf("other")))
		f.Run("run", "kfarm.yaml").Expect(4, "the asset WORDS", "has the SHA-256 "+digestOf(remote))
		repo.Write(suite(digestOf(remote)))

		worker := enrol(t, f, "stranger")
		status, _ := request(t, f, worker.Token, "GET", "/api/v1/worker/jobs/7/asset?digest="+digestOf(local), "")
		require.Equal(t, http.StatusNotFound, status)
		f.Must("machines", "retire", "stranger")
	})

	t.Run("a new compiler or --rebuild builds again", func(t *testing.T) {
		repo.Write(map[string]string{"built.yaml": "{suite: built, build: echo compiling, benchmarks: [{name: b, matrix: {n: [1, 2]}, command: '" + printsATime + "'}]}"})
		builds := func(toolchain string, args ...string) int {
			outcome := farmtest.JSON[farmtest.Outcome](f.Host, 0, append([]string{"run", "built.yaml"}, args...)...)
			require.Contains(t, outcome.Results[1].Conditions.Toolchain, toolchain)
			return strings.Count(f.Must("runs", "logs", fmt.Sprint(outcome.ID)), "compiling")
		}
		require.Equal(t, []int{1, 0, 1, 0}, []int{builds("cc 1.0.0"), builds("cc 1.0.0"), builds("cc 1.0.0", "--rebuild"), builds("cc 1.0.0")})
		installCompiler("2.0.0")
		require.Equal(t, 1, builds("cc 2.0.0"))
	})

	t.Run("a restored farm has the files", func(t *testing.T) {
		f.Must("schedule", "create", "nightly", "kfarm.yaml", "--every", "24h", "--paused")
		backup := filepath.Join(t.TempDir(), "farm.zip")
		f.Server.Must("backup", backup)

		restored := farmtest.NewHost(t)
		restoring := restored.Start("restore", backup)
		farmtest.Await(t, "the restore to start its database", func() bool {
			_, err := os.Stat(filepath.Join(restored.DataDir, "postgres"))
			return err == nil
		})
		restoring.Kill()
		restored.Run("serve", "--listen", farmtest.FreeAddress(t)).Expect(2, "a restore into", "has not finished")
		restored.Must("restore", backup)
		restored.Setenv("KFARM_NAME", "m")
		triggered := farmtest.JSON[farmtest.Outcome](restored, 0, "schedule", "trigger", "nightly")
		require.Equal(t, job.VerdictPass, farmtest.JSON[farmtest.Outcome](restored, 0, "runs", "watch", fmt.Sprint(triggered.ID)).Verdict)
	})
}

func TestOrchestratorsShareAStore(t *testing.T) {
	bucket := objectstest.StartS3(t)()
	services := farmtest.NewHost(t).StartServices()
	shared := []string{"--database-url", services.Superuser, "--temporal-address", services.Temporal}
	first, second := farmtest.Serve(t, shared...), farmtest.Serve(t, shared...)
	second.AddWorker("m")
	repo := workIn(t, first.Host)
	suite := "{suite: s, benchmarks: [{name: b, assets: {A: {path: a, sha256: %s}}, check: 'grep %s $A', command: '" + printsATime + "'}]}"
	passes := func(asset string) {
		repo.Commit(map[string]string{"a": asset, "kfarm.yaml": fmt.Sprintf(suite, digestOf(asset), asset)})
		first.Run("run", "kfarm.yaml").Expect(0)
	}
	passes("postgres")

	first.Process.Kill()
	second.Process.Kill()
	first.Server.Setenv("KFARM_STORE", bucket)
	first.Restart()
	second.Server.Run(append([]string{"serve", "--listen", farmtest.FreeAddress(t)}, shared...)...).Expect(2, "the farm keeps its files in "+bucket)
	second.Server.Setenv("KFARM_STORE", bucket)
	second.Restart()
	first.Run("run", "kfarm.yaml", "--rebuild").Expect(0)
	passes("bucket")
}
