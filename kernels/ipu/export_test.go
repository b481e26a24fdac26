package ipu

import (
	"testing"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// RunnerOf compiles an open device's runner and returns its path.
func RunnerOf(d backend.Device) (string, error) {
	path, _, err := d.(*device).compiledRunner()
	return path, err
}

// SetStreamElements changes the length of streams until the test ends.
func SetStreamElements(t *testing.T, elements int) {
	before := streamElements
	streamElements = elements
	t.Cleanup(func() { streamElements = before })
}

// Compile compiles a built-in graph without its tensors, so that its size costs nothing.
func Compile(opened backend.Device, task backend.Task) (err error) {
	k := &kernel{device: opened.(*device), notes: map[string]string{}}
	if k.graph, err = k.device.describeGraph(task); err != nil {
		return err
	}
	defer func() { _ = k.Close() }()
	if err := k.startRunner(); err != nil {
		return err
	}
	return k.compileGraph()
}
