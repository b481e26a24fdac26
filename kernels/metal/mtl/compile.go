package mtl

import (
	"fmt"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/objc"
)

// LanguageVersion is that of the Metal Shading Language. It is always stated,
// since the default follows the SDK version that Go's linker happens to record.
const LanguageVersion = "3.0"

const (
	mtlLanguageVersion3 = 3 << 16

	compileTries = 3
	compilePause = 500 * time.Millisecond
)

// Library is compiled source.
type Library struct {
	device *Device
	id     objc.ID
	// Retries counts the times that the compiler went away and was asked again, for the library and its pipelines.
	Retries int
}

// Compile compiles source with IEEE arithmetic: fast math would assume away the infinities that mask attention.
func (d *Device) Compile(source string) (*Library, error) {
	defer d.objc.Pool()()
	options := d.objc.Send(d.objc.Class("MTLCompileOptions"), "new")
	defer d.objc.Release(options)
	d.objc.Send(options, "setLanguageVersion:", mtlLanguageVersion3)
	// Its successor, setMathMode:, exists only from macOS 15.
	d.objc.Send(options, "setFastMathEnabled:", 0)

	library := &Library{device: d}
	var err error
	library.id, err = library.askCompiler(func(failure *objc.ID) objc.ID {
		return d.newLibrary(d.device, d.objc.Selector("newLibraryWithSource:options:error:"), d.objc.String(source), options, failure)
	})
	if err != nil {
		return nil, err
	}
	return library, nil
}

// askCompiler judges a request by its result: warnings set the error too.
func (l *Library) askCompiler(request func(failure *objc.ID) objc.ID) (objc.ID, error) {
	for try := 1; ; try++ {
		var failure objc.ID
		if object := request(&failure); object != 0 {
			return object, nil
		}
		err := l.device.readError(failure)
		if !err.lostCompiler() {
			return 0, err
		}
		if try == compileTries {
			return 0, fmt.Errorf("after %d tries: %w", try, err)
		}
		l.Retries++
		time.Sleep(compilePause)
	}
}

// Release lets go of the library. Its pipelines stay usable.
func (l *Library) Release() { l.device.release(&l.id) }

// Pipeline is one kernel, compiled for the device.
type Pipeline struct {
	device *Device
	id     objc.ID
	// MaxThreads is the most in one threadgroup. It falls as a kernel uses more registers.
	MaxThreads int
	// SIMDWidth is the number of threads that run in step.
	SIMDWidth int
}

// Pipeline compiles the named kernel to machine code.
func (l *Library) Pipeline(name string) (*Pipeline, error) {
	d := l.device
	defer d.objc.Pool()()
	function := d.objc.Send(l.id, "newFunctionWithName:", uintptr(d.objc.String(name)))
	if function == 0 {
		return nil, fmt.Errorf("the library has no kernel named %s", name)
	}
	defer d.objc.Release(function)
	id, err := l.askCompiler(func(failure *objc.ID) objc.ID {
		return d.newPipeline(d.device, d.objc.Selector("newComputePipelineStateWithFunction:error:"), function, failure)
	})
	if err != nil {
		return nil, err
	}
	return &Pipeline{
		device: d, id: id,
		MaxThreads: d.objc.Int(id, "maxTotalThreadsPerThreadgroup"),
		SIMDWidth:  d.objc.Int(id, "threadExecutionWidth"),
	}, nil
}

// Release lets go of the pipeline.
func (p *Pipeline) Release() { p.device.release(&p.id) }
