package cuda

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	optionDevice    = "cuda.device"
	optionLibraries = "cuda.libraries"
	optionPath      = "cuda.path"
)

type options struct {
	index     int
	libraries []string
	// portable keeps a Hopper GPU to the kernels that every GPU has.
	portable bool
}

func parseOptions(given map[string]string) (o options, err error) {
	for _, key := range slices.Sorted(maps.Keys(given)) {
		switch value := given[key]; {
		case !strings.HasPrefix(key, "cuda."):
		case key == optionDevice:
			if o.index, err = strconv.Atoi(value); err != nil || o.index < 0 {
				return o, fmt.Errorf("%s must be a GPU's number, from 0, not %q", key, value)
			}
		case key == optionLibraries:
			o.libraries = filepath.SplitList(value)
		case key == optionPath:
			if o.portable = value == pathMMA; !o.portable && value != "auto" {
				return o, fmt.Errorf("%s must be auto or %s, not %q", key, pathMMA, value)
			}
		default:
			return o, fmt.Errorf("unknown option %q (known: %s, %s, %s)", key, optionDevice, optionLibraries, optionPath)
		}
	}
	return o, nil
}

// driverDirs is where the libraries that come with the driver are looked for. "" is the system's search path.
func (o options) driverDirs() []string { return append(slices.Clone(o.libraries), "") }

// toolkitDirs adds the places where the CUDA toolkit installs itself without telling the system.
func (o options) toolkitDirs() []string {
	dirs := o.driverDirs()
	if home := os.Getenv("CUDA_HOME"); home != "" {
		dirs = append(dirs, filepath.Join(home, "lib64"), filepath.Join(home, "lib"))
	}
	return append(dirs, "/usr/local/cuda/lib64")
}
