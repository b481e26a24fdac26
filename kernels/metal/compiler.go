package metal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
)

// simdWidth is what every built-in kernel assumes, and every Apple GPU has.
const simdWidth = 32

// compiler keeps what has been compiled while a device is open. Between processes, macOS has a cache of its own.
type compiler struct {
	gpu       *mtl.Device
	libraries map[library]*mtl.Library
	pipelines map[specialization]*mtl.Pipeline
}

// specialization is a kernel with the values of its function constants.
type specialization struct {
	entry
	constants string
}

func newCompiler(gpu *mtl.Device) *compiler {
	return &compiler{gpu, map[library]*mtl.Library{}, map[specialization]*mtl.Pipeline{}}
}

func (c *compiler) library(l library) (*mtl.Library, error) {
	if known := c.libraries[l]; known != nil {
		return known, nil
	}
	source, err := l.source()
	if err != nil {
		return nil, err
	}
	compiled, err := c.gpu.Compile(source, l.options)
	if err != nil {
		return nil, blameCompiler(l.file, err)
	}
	c.libraries[l] = compiled
	return compiled, nil
}

// pipeline compiles a kernel. declared is nil unless it belongs to a Program.
func (c *compiler) pipeline(e entry, declared *backend.Launch) (*mtl.Pipeline, error) {
	if declared == nil {
		declared = &backend.Launch{Entry: e.name}
	}
	key := specialization{entry: e}
	if len(declared.Constants) > 0 {
		key.constants = fmt.Sprint(declared.Constants)
	}
	if known := c.pipelines[key]; known != nil {
		return known, nil
	}
	compiled, err := c.library(e.library)
	if err != nil {
		return nil, err
	}
	if names := compiled.Kernels(); !slices.Contains(names, e.name) {
		return nil, missingEntry(e, names)
	}
	pipeline, err := compiled.Pipeline(e.name, func(constants []mtl.Constant) error { return specialize(declared, constants) })
	if _, byCompiler := errors.AsType[*mtl.Error](err); byCompiler {
		return nil, blameCompiler(declared.Entry+" of "+e.library.file, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", declared.Entry, err)
	}
	c.pipelines[key] = pipeline
	return pipeline, nil
}

func blameCompiler(what string, err error) error {
	if failure, ok := errors.AsType[*mtl.Error](err); ok && !failure.Passing() {
		return backend.Unbuilt("%s", failure.Description)
	}
	return blame(fmt.Errorf("compiling %s: %w", what, err))
}

func missingEntry(e entry, names []string) error {
	const mostListed = 12
	if slices.Sort(names); len(names) > mostListed {
		names = append(names[:mostListed], fmt.Sprint("and ", len(names)-mostListed, " more"))
	}
	return fmt.Errorf("%s has no kernel named %s; it has %s. A template needs its arguments, as in %[2]s<float>, or an instance's host_name",
		e.library.file, e.name, cmp.Or(strings.Join(names, ", "), "none"))
}

func (c *compiler) retries() (total int) {
	for _, l := range c.libraries {
		total += l.Retries
	}
	return total
}

func (c *compiler) release() {
	for _, pipeline := range c.pipelines {
		pipeline.Release()
	}
	for _, l := range c.libraries {
		l.Release()
	}
}
