package metal

import (
	"fmt"

	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
)

// simdWidth is what every kernel assumes, and every Apple GPU has.
const simdWidth = 32

// compiler keeps what has been compiled while a device is open. Between processes, macOS has a cache of its own.
type compiler struct {
	gpu       *mtl.Device
	libraries map[library]*mtl.Library
	pipelines map[entry]*mtl.Pipeline
}

func newCompiler(gpu *mtl.Device) *compiler {
	return &compiler{gpu, map[library]*mtl.Library{}, map[entry]*mtl.Pipeline{}}
}

func (c *compiler) library(l library) (*mtl.Library, error) {
	if known := c.libraries[l]; known != nil {
		return known, nil
	}
	source, err := l.source()
	if err != nil {
		return nil, err
	}
	compiled, err := c.gpu.Compile(source)
	if err != nil {
		return nil, blame(fmt.Errorf("compiling %s: %w", l.file, err))
	}
	c.libraries[l] = compiled
	return compiled, nil
}

func (c *compiler) pipeline(e entry) (*mtl.Pipeline, error) {
	if known := c.pipelines[e]; known != nil {
		return known, nil
	}
	compiled, err := c.library(e.library)
	if err != nil {
		return nil, err
	}
	pipeline, err := compiled.Pipeline(e.name)
	if err != nil {
		return nil, blame(fmt.Errorf("compiling %s of %s: %w", e.name, e.library.file, err))
	}
	c.pipelines[e] = pipeline
	return pipeline, nil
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
