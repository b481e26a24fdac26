package cuda

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/dl"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
)

// A user's host function is called only twice: once to set itself up, and once while its stream is recorded. What is
// checked and timed is the recording, so work that it puts in any other stream is missing from the answer too.

func (c call) bindHost(k *kernel, m *module, values []any) (func() error, error) {
	library, err := dl.Open([]string{m.dir}, libraryFile)
	if err != nil {
		return nil, backend.NoTool("the host code needs a library that this machine lacks: %w", err)
	}
	var entry func(values *unsafe.Pointer) string
	if err := library.Bind(&entry, fmt.Sprintf(hostSymbol, c.index)); err != nil {
		return nil, err
	}
	arguments, err := k.arguments(values)
	if err != nil {
		return nil, err
	}
	for _, symbol := range m.code.Kernels() {
		k.facts.addCode(m.code, symbol)
	}
	event, err := k.newEvent()
	return func() error {
		return k.context.OnThreadStream(event, func() error {
			if failure := entry(unsafe.SliceData(arguments)); failure != "" {
				return fmt.Errorf("%s failed: %s", c.Entry, failure)
			}
			return nil
		})
	}, err
}

// recordHostCalls makes the one graph that every iteration replays. A second recording could hold less than the one that is checked.
func (k *kernel) recordHostCalls() error {
	if err := inOrder(append(slices.Clone(k.queues), k.context.WaitForAll)...); err != nil {
		return err
	}
	launches := 0
	err := k.record(1, func(function driver.Function, shape driver.Shape) error {
		launches++
		return k.facts.addLaunch(k.device, function, shape)
	})
	if err == nil && launches == 0 {
		err = errors.New("it launched no kernel there")
	}
	if status, _ := backend.Outcome(classify(err)); err != nil && status == job.Crashed {
		return fmt.Errorf("a host entry must queue its work in its own stream or the default one, join any other stream to that, "+
			"and after its first call neither wait for the GPU nor allocate: %w", err)
	}
	if err != nil {
		return err
	}
	return k.context.WaitForAll()
}
