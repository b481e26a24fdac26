package ipu

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// build compiles before it attaches, so that an IPU is held only while it is in use.
func (d *device) build(task backend.Task, g graph) (backend.Kernel, error) {
	k := &kernel{
		device: d, graph: g, tensors: task.Tensors.All(), synchronous: task.Timer == job.TimerWall,
		profileDir: task.Pass.Dir, notes: map[string]string{}, metrics: map[string]float64{},
	}
	if g.blocks != "" {
		k.notes["blocks"] = g.blocks
	}
	if options := os.Getenv(engineOptionsVariable); options != "" {
		k.notes["ignored "+engineOptionsVariable] = options
	}
	for _, step := range []struct {
		metric string
		run    func() error
	}{
		{"runner_compile_seconds", k.startRunner},
		{"graph_compile_seconds", k.compileGraph},
		{"attach_seconds", k.attach},
		{"load_seconds", k.load},
	} {
		start := time.Now()
		if err := step.run(); err != nil {
			_ = k.Close()
			return nil, err
		}
		k.metrics[step.metric] = time.Since(start).Seconds()
	}
	return k, nil
}

func (k *kernel) startRunner() error {
	runner, cached, err := k.device.compiledRunner()
	if err != nil {
		return err
	}
	k.runner, k.notes["runner cached"] = runner, strconv.FormatBool(cached)
	if k.exchange, err = newExchange(k.device.cache.root, k.tensors); err != nil {
		return cacheFailure(err)
	}
	k.child, err = startChild(k.device.sdk, runner, k.exchange.file, k.graph, k.profileDir)
	return err
}

func (k *kernel) compileGraph() error {
	if err := k.compileProgram(); err != nil {
		return err
	}
	d := k.device
	var ids []string
	for _, c := range d.usable {
		ids = append(ids, c.id)
	}
	target, err := k.child.call("select", fields{"model": d.settings.model, "devices": strings.Join(ids, ",")})
	if err != nil {
		return err
	}
	k.tiles, k.notes["poplar"] = target.Tiles, target.Version

	k.graph.description["stream_elements"] = streamElements
	if k.profileDir != "" {
		// A graph with instruments must never reach the cache, and one from there has none.
		return k.compileInto(k.profileDir)
	}
	description, err := json.Marshal(k.graph.description)
	if err != nil {
		return err
	}
	// The runner's path stands for its source, and so for the engine's options.
	key := []string{
		k.runner, target.PackageHash, string(description),
		d.usable[0].chip(), fmt.Sprint(target.Tiles, target.TileBytes), os.Getenv(targetOptionsVariable),
	}
	return d.cache.with("graphs", key, k.compileInto)
}

func (k *kernel) compileInto(dir string) error {
	executable := filepath.Join(dir, "executable")
	compiled, err := k.child.call("compile", k.graph.description, fields{"cache_file": executable})
	k.notes["graph cached"] = strconv.FormatBool(compiled.Cached)
	k.readFacts(executable)
	return err
}

func (k *kernel) attach() error {
	attached, err := k.child.call("attach", fields{"wait_seconds": k.device.settings.wait.Seconds()})
	k.ipu = sensors{sdk: k.device.sdk, id: attached.Device, nominalMHz: attached.ClockHz / 1e6}
	return err
}

func (k *kernel) load() error {
	if _, err := k.child.call("load"); err != nil {
		return err
	}
	if err := k.transfer("write", inputs); err != nil {
		return err
	}
	if _, err := k.child.call("prepare"); err != nil {
		return err
	}
	if !k.device.settings.model {
		// An idle IPU may be clocked down, so the clock is read once it has run.
		k.notes["ipu"] = k.ipu.id
		k.clockMHz, k.notes["clock from"] = k.ipu.clock(k.ipu.read())
	}
	return nil
}
