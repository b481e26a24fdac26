// Package ipu is the back end for Graphcore IPUs. Poplar has only a C++
// interface, so the graphs are built and run by a child process, whose source
// is in runner/ and is compiled against the SDK on the machine.
package ipu

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// Backend finds the Poplar SDK and the healthy IPUs. It attaches to none until a kernel is built.
var Backend = backend.Backend{Name: backend.IPU, Open: open}

type device struct {
	settings settings
	sdk      sdk
	cache    cache
	// usable are alike and healthy. IPUModel has one that stands for itself.
	usable    []card
	unhealthy int
}

// modelCard is what IPUModel imitates.
var modelCard = card{board: "IPUModel", architecture: "ipu2", emulated: true}

func open(config protocol.Config) (backend.Device, error) {
	settings, err := parseSettings(config.Options)
	if err != nil {
		return nil, backend.NoDevice("%w", err)
	}
	// Compilers and the runner work in the folder of a kernel's source.
	root, err := filepath.Abs(filepath.Join(config.CacheDir, "ipu"))
	if err != nil {
		return nil, cacheFailure(err)
	}
	d := &device{settings: settings, cache: cache{root}}
	if d.sdk, err = findSDK(settings); err != nil {
		if runtime.GOOS != "linux" {
			return nil, backend.NoDevice("the Poplar SDK needs Linux")
		}
		return nil, backend.NoDevice("%w", err)
	}
	if config.CacheDir == "" {
		return nil, backend.NoDevice("the IPU back end needs a cache directory for its runner")
	}
	if settings.model {
		d.usable = []card{modelCard}
		return d, nil
	}
	cards, err := d.sdk.inventory()
	if err != nil {
		return nil, backend.NoDevice("%w", err)
	}
	if d.usable, d.unhealthy, err = chooseCards(cards, settings.deviceID); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *device) Info() protocol.Info {
	first := d.usable[0]
	info := protocol.Info{
		Chip: first.chip(), Driver: filepath.Base(d.sdk.dir),
		Emulated: first.emulated, Untimed: d.settings.model,
		Labels: map[string]string{"ipu-architecture": first.architecture},
	}
	if first.driver != "" {
		info.Driver = fmt.Sprintf("%s, driver %s", info.Driver, first.driver)
	}
	if !d.settings.model {
		info.Labels["ipus"] = strconv.Itoa(len(d.usable))
		info.Labels["ipus-unhealthy"] = strconv.Itoa(d.unhealthy)
	}
	return info
}

func (d *device) Plan(task backend.Task) (backend.Plan, error) {
	g, err := d.describeGraph(task)
	return d.plan(task, g), err
}

func (d *device) plan(task backend.Task, g graph) backend.Plan {
	return backend.Plan{
		// One copy of the tensors is in the exchange file, and one in Poplar's transfer buffers.
		HostScratch: 2 * task.Tensors.Size(),
		Build:       func() (backend.Kernel, error) { return d.build(task, g) },
	}
}

func (d *device) Close() error { return nil }
