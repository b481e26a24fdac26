// Package cpu is the back end that every machine has.
package cpu

import (
	"cmp"
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/linear"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/pool"
)

// Backend opens the host's CPU.
var Backend = backend.Backend{Name: backend.CPU, Open: open}

// maxThreads is far above any core count; it stops a slip of the keyboard from exhausting memory.
const maxThreads = 4096

type device struct {
	config protocol.Config
	path   isa.Path
	pool   *pool.Pool
	// multiplier serves Multiply, from its first call.
	multiplier *linear.Multiplier
}

func open(config protocol.Config) (backend.Device, error) {
	if config.Threads < 0 || config.Threads > maxThreads {
		return nil, fmt.Errorf("threads must be from 1 to %d, or 0 for all cores, not %d", maxThreads, config.Threads)
	}
	for key := range config.Options {
		if strings.HasPrefix(key, backend.CPU+".") && key != isa.Option {
			return nil, fmt.Errorf("unknown option %q (known: %s)", key, isa.Option)
		}
	}
	path, err := isa.Choose(config.Options[isa.Option])
	if err != nil {
		return nil, err
	}
	return &device{config: config, path: path, pool: pool.New(cmp.Or(config.Threads, runtime.GOMAXPROCS(0)))}, nil
}

func (d *device) Info() protocol.Info {
	return protocol.Info{
		Chip:   host.Chip(),
		Labels: map[string]string{"cpu-path": string(d.path), "cpu-threads": strconv.Itoa(d.pool.Threads())},
	}
}

func (d *device) Close() error {
	d.pool.Close()
	return nil
}

// details describes code on the given path that uses all of the device's threads.
func (d *device) details(path isa.Path) backend.Details {
	threads := d.pool.Threads()
	return backend.Details{
		Path:              string(path),
		Threads:           threads,
		MaxFLOPS:          float64(threads) * path.MaxFLOPS(),
		MaxBytesPerSecond: float64(threads) * isa.MaxBytesPerSecond,
	}
}
