package mtl

import (
	"fmt"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/objc"
)

// Version is MTLLanguageVersion, that of the Metal Shading Language.
type Version int

// The versions that came with macOS 13, 14, 15 and 26.
const (
	Version30 Version = 3 << 16
	Version31 Version = 3<<16 | 1
	Version32 Version = 3<<16 | 2
	Version40 Version = 4 << 16
)

func (v Version) String() string { return fmt.Sprintf("%d.%d", v>>16, v&0xffff) }

// NewestVersion is the newest that this macOS compiles, or 0 before Metal 3.
func (d *Device) NewestVersion() (newest Version) {
	defer d.objc.Pool()()
	process := d.objc.Send(d.objc.Class("NSProcessInfo"), "processInfo")
	// macOS 26 calls itself 16 to a program that was linked with an older SDK.
	for i, version := range []Version{Version30, Version31, Version32, Version40} {
		if d.isAtLeast(process, d.objc.Selector("isOperatingSystemAtLeastVersion:"), systemVersion{major: int64(13 + i), minor: 0, patch: 0}) {
			newest = version
		}
	}
	return newest
}

// Math is MTLMathMode.
type Math int

// MathRelaxed keeps infinities and NaNs, which MathFast assumes away. It needs macOS 15.
const (
	MathSafe Math = iota
	MathRelaxed
	MathFast
)

// Options are how source is compiled. The version is always stated, since
// the default follows the SDK version that Go's linker happens to record.
type Options struct {
	Version Version
	Math    Math
}

const (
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

// Compile compiles source, which can include only Apple's own headers.
func (d *Device) Compile(source string, o Options) (*Library, error) {
	defer d.objc.Pool()()
	options := d.objc.Send(d.objc.Class("MTLCompileOptions"), "new")
	defer d.objc.Release(options)
	d.objc.Send(options, "setLanguageVersion:", uintptr(o.Version))
	// Only the older of the two setters exists before macOS 15.
	switch o.Math {
	case MathSafe:
		d.objc.Send(options, "setFastMathEnabled:", 0)
	case MathFast:
		d.objc.Send(options, "setFastMathEnabled:", 1)
	default:
		d.objc.Send(options, "setMathMode:", uintptr(o.Math))
	}

	library := &Library{device: d}
	var err error
	library.id, err = library.askCompiler(func(failure *objc.ID) objc.ID {
		return d.newFromTwo(d.device, d.objc.Selector("newLibraryWithSource:options:error:"), d.objc.String(source), options, failure)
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

// Kernels lists the names of the library's functions.
func (l *Library) Kernels() (names []string) {
	rt := l.device.objc
	defer rt.Pool()()
	for _, name := range rt.Items(rt.Send(l.id, "functionNames")) {
		names = append(names, rt.Text(name))
	}
	return names
}

// Release lets go of the library. Its pipelines stay usable.
func (l *Library) Release() { l.device.release(&l.id) }
