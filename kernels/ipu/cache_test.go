package ipu_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/ipu"
	"github.com/kernelfarm/kernelfarm/kernels/ipu/iputest"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
)

// freshCache is an empty cache with a compiler that only copies the built runner, and counts its calls.
type freshCache struct {
	t      *testing.T
	dir    string
	config protocol.Config
}

func newFreshCache(t *testing.T) freshCache {
	runner, err := ipu.RunnerOf(openDouble(t, nil))
	require.NoError(t, err)
	c := freshCache{t: t, dir: t.TempDir()}
	c.config = protocol.Config{CacheDir: filepath.Join(c.dir, `a "cache" <dir>, é`), Options: iputest.Options(t)}
	c.config.Options[ipu.OptionCompiler] = filepath.Join(c.dir, "c++")
	c.write("c++", fmt.Sprintf(`#!/bin/sh
here=$(dirname "$0")
[ "$1" = --version ] && exec cat "$here/version"
printf x >>"$here/calls"
echo half a runner >runner.out
. "$here/midway"
rm runner.out && cp %q runner.out
`, runner))
	c.write("version", "1")
	c.write("midway", "")
	c.write("calls", "")
	return c
}

func (c freshCache) write(name, content string) {
	require.NoError(c.t, os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o700))
}

func (c freshCache) compiles() int {
	calls, err := os.ReadFile(filepath.Join(c.dir, "calls"))
	require.NoError(c.t, err)
	return len(calls)
}

func (c freshCache) find(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(c.config.CacheDir, "ipu", pattern))
	require.NoError(c.t, err)
	return paths
}

// run reports which of the runner and the graph came from the cache.
func (c freshCache) run(spec job.Spec) (runner, graph bool) {
	notes := runOK(c.t, spec, open(c.t, c.config)).Conditions.Notes
	return notes["runner cached"] == "true", notes["graph cached"] == "true"
}

func (c freshCache) requireCached(spec job.Spec, wantRunner, wantGraph bool, after string) {
	c.t.Helper()
	runner, graph := c.run(spec)
	require.Equal(c.t, []bool{wantRunner, wantGraph}, []bool{runner, graph}, "runner and graph cached, after %s", after)
}

func TestEachCacheMissesOnlyWhenWhatItDependsOnChanges(t *testing.T) {
	c, spec, scenario := newFreshCache(t), tinyJob(t), iputest.NewScenario(t)
	c.requireCached(spec, false, false, "nothing")

	scenario.Fail("compile", "abort")
	spec.Seed++
	c.requireCached(spec, true, true, "a new seed")
	scenario.Fail("", "")

	c.requireCached(withParams(t, spec, map[string]any{"scale": 0.5}), true, false, "a new scale")
	scenario.Package("-next")
	c.requireCached(spec, true, false, "a new package hash")
	t.Setenv("POPLAR_TARGET_OPTIONS", "{}")
	c.requireCached(spec, true, false, "new target options")
	scenario.Inventory(`{"devices": [{"id": "0", "board type": "C600"}]}`)
	c.requireCached(spec, true, false, "a new board")
	c.write("version", "2")
	c.requireCached(spec, false, false, "a new compiler")

	sdk := filepath.Join(c.dir, "sdk")
	require.NoError(t, os.CopyFS(sdk, os.DirFS(c.config.Options[ipu.OptionSDK])))
	c.config.Options[ipu.OptionSDK] = sdk
	c.requireCached(spec, false, false, "another SDK")
	require.NoError(t, os.Chtimes(filepath.Join(sdk, "lib", "libpopops.a"), time.Time{}, time.Now().Add(time.Hour)))
	c.requireCached(spec, false, false, "an SDK replaced in place")
	assert.Equal(t, 4, c.compiles())
}

func TestJobsThatStartTogetherCompileOnce(t *testing.T) {
	c, spec := newFreshCache(t), tinyJob(t)
	c.write("midway", "sleep 0.3")
	results := make([]job.Result, 3)
	var jobs sync.WaitGroup
	for i := range results {
		device := open(t, c.config)
		jobs.Go(func() { results[i] = measure.Run(spec, device, measure.Options{}) })
	}
	jobs.Wait()
	graphsCompiled := 0
	for _, result := range results {
		require.Equal(t, job.OK, result.Status, result.Reason)
		if result.Conditions.Notes["graph cached"] == "false" {
			graphsCompiled++
		}
	}
	assert.Equal(t, 1, c.compiles())
	assert.Equal(t, 1, graphsCompiled)
}

func TestAFailedOrKilledCompileLeavesNothingInTheWay(t *testing.T) {
	c, spec := newFreshCache(t), tinyJob(t)
	for midway, reason := range map[string]string{
		"kill -9 $$": "signal: killed",
		"echo 'x.cpp: warning: old'; echo 'x.cpp: error: no such call'; exit 1": "exit status 1: x.cpp: error: no such call",
	} {
		c.write("midway", midway)
		result := measure.Run(spec, open(t, c.config), measure.Options{})
		assert.Equal(t, job.Crashed, result.Status)
		assert.Contains(t, result.Reason, reason)
	}
	c.write("midway", "")
	c.requireCached(spec, false, false, "failed compiles")
	assert.Empty(t, c.find("runners/*/attempts"))
	assert.Empty(t, c.find("tensors-*"))
}

func TestADamagedGraphIsCompiledAgain(t *testing.T) {
	c, spec := newFreshCache(t), tinyJob(t)
	c.run(spec)
	executables := c.find("graphs/*/executable")
	require.Len(t, executables, 1)
	require.NoError(t, os.Truncate(executables[0], 500))
	c.requireCached(spec, true, false, "damage")
	c.requireCached(spec, true, true, "the repair")
}

func TestOnlyLongUnusedGraphsAreRemoved(t *testing.T) {
	c, spec := newFreshCache(t), tinyJob(t)
	other := withParams(t, spec, map[string]any{"scale": 0.5})
	c.run(spec)
	c.run(other)
	for _, entry := range c.find("graphs/*") {
		require.NoError(t, os.Chtimes(entry, time.Time{}, time.Now().AddDate(0, 0, -31)))
	}
	c.requireCached(spec, true, true, "a month")
	assert.Len(t, c.find("graphs/*"), 1)
}

func TestAnUnwritableCacheIsTheMachinesFault(t *testing.T) {
	c := newFreshCache(t)
	c.config.CacheDir = filepath.Join(c.dir, "version")
	result := measure.Run(tinyJob(t), open(t, c.config), measure.Options{})
	assert.Equal(t, job.FaultTransient, result.Fault)
	assert.Contains(t, result.Reason, "not a directory")
}

func TestAllCompilingIsInsideTheBuildPhase(t *testing.T) {
	c := newFreshCache(t)
	var compilesAtEachChange []int
	result := measure.Run(tinyJob(t), open(t, c.config), measure.Options{Building: func(bool) {
		compilesAtEachChange = append(compilesAtEachChange, c.compiles()+len(c.find("graphs/*/executable")))
	}})
	require.Equal(t, job.OK, result.Status, result.Reason)
	assert.Equal(t, []int{0, 2}, compilesAtEachChange)
	assert.Positive(t, result.Metrics["runner_compile_seconds"])
	assert.Positive(t, result.Metrics["graph_compile_seconds"])
	assert.Greater(t, result.BuildSeconds, result.Metrics["runner_compile_seconds"]+result.Metrics["graph_compile_seconds"])
}

func TestTheGraphDoesNotGrowWithTheChunks(t *testing.T) {
	c := newFreshCache(t)
	for _, chunks := range []int{2, 24} {
		c.run(withParams(t, tinyJob(t), map[string]any{"seq": 24, "q_chunks": chunks, "kv_chunks": chunks}))
	}
	var sizes []int64
	for _, path := range c.find("graphs/*/executable") {
		info, err := os.Stat(path)
		require.NoError(t, err)
		sizes = append(sizes, info.Size())
	}
	require.Len(t, sizes, 2)
	assert.Equal(t, sizes[0], sizes[1])
}
