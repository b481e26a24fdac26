// Package nvrtc binds NVIDIA's run-time compiler.
package nvrtc

import (
	"cmp"
	"fmt"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/dl"
)

// Compiler is the loaded library.
type Compiler struct {
	lib *dl.Library
	// Version is like "13.0".
	Version string
}

// Open loads the first of names that is in one of dirs.
func Open(dirs, names []string) (*Compiler, error) {
	lib, err := dl.Open(dirs, names...)
	if err != nil {
		return nil, err
	}
	if err := lib.ExplainWith("nvrtcGetErrorString"); err != nil {
		return nil, err
	}
	var major, minor int32
	err = lib.Call("nvrtcVersion", uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor)))
	return &Compiler{lib, fmt.Sprintf("%d.%d", major, minor)}, err
}

// Compile turns files[name], which may include the other files, into a cubin. It also returns the compiler's warnings.
func (c *Compiler) Compile(name string, files map[string]string, options []string) (cubin []byte, log string, err error) {
	var names, texts, flags []*byte
	for other, text := range files {
		names, texts = append(names, dl.CString(other)), append(texts, dl.CString(text))
	}
	for _, option := range options {
		flags = append(flags, dl.CString(option))
	}
	var program uintptr
	if err := c.lib.Call("nvrtcCreateProgram", uintptr(unsafe.Pointer(&program)),
		uintptr(unsafe.Pointer(dl.CString(files[name]))), uintptr(unsafe.Pointer(dl.CString(name))),
		uintptr(len(names)), uintptr(unsafe.Pointer(&texts[0])), uintptr(unsafe.Pointer(&names[0]))); err != nil {
		return nil, "", err
	}
	defer func() { err = cmp.Or(err, c.lib.Call("nvrtcDestroyProgram", uintptr(unsafe.Pointer(&program)))) }()

	failure := c.lib.Call("nvrtcCompileProgram", program, uintptr(len(flags)), uintptr(unsafe.Pointer(&flags[0])))
	rawLog, err := c.read(program, "nvrtcGetProgramLog")
	log = strings.TrimSpace(unix.ByteSliceToString(rawLog))
	if err := cmp.Or(failure, err); err != nil {
		return nil, log, fmt.Errorf("compiling %s: %w\n%s", name, err, log)
	}
	cubin, err = c.read(program, "nvrtcGetCUBIN")
	return cubin, log, err
}

// read calls a getter, after the function that gives its size.
func (c *Compiler) read(program uintptr, getter string) ([]byte, error) {
	var size uintptr
	if err := c.lib.Call(getter+"Size", program, uintptr(unsafe.Pointer(&size))); err != nil {
		return nil, err
	}
	if size == 0 {
		return nil, fmt.Errorf("%s has nothing to give", getter)
	}
	data := make([]byte, size)
	return data, c.lib.Call(getter, program, uintptr(unsafe.Pointer(&data[0])))
}
