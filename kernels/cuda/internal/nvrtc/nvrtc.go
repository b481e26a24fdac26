// Package nvrtc binds NVIDIA's run-time compiler.
package nvrtc

import (
	"cmp"
	"errors"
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

// Architectures lists the compute capabilities that it compiles for, each as 10·major + minor.
func (c *Compiler) Architectures() ([]int32, error) {
	var count int32
	if err := c.lib.Call("nvrtcGetNumSupportedArchs", uintptr(unsafe.Pointer(&count))); err != nil || count == 0 {
		return nil, err
	}
	known := make([]int32, count)
	return known, c.lib.Call("nvrtcGetSupportedArchs", uintptr(unsafe.Pointer(&known[0])))
}

// The errors of Compile that its log explains.
var (
	ErrRejected   = errors.New("NVRTC rejected the source or an option")
	ErrIncomplete = errors.New("NVRTC lacks its library libnvrtc-builtins")
)

// Output is what a compilation gives.
type Output struct {
	Cubin []byte
	// Log has the compiler's errors, or its warnings.
	Log string
	// Symbols has the mangled name of each kernel that was asked for.
	Symbols map[string]string
}

// Compile turns text, which may include headers and files on disk, into a cubin. Kernels are C++ names, which it instantiates.
func (c *Compiler) Compile(name, text string, headers map[string]string, options, kernels []string) (out Output, err error) {
	const invalidOption, compilation, builtinOperation = 5, 6, 7
	var names, texts, flags []*byte
	for header, text := range headers {
		names, texts = append(names, dl.CString(header)), append(texts, dl.CString(text))
	}
	for _, option := range options {
		flags = append(flags, dl.CString(option))
	}
	var program uintptr
	if err := c.lib.Call("nvrtcCreateProgram", uintptr(unsafe.Pointer(&program)),
		uintptr(unsafe.Pointer(dl.CString(text))), uintptr(unsafe.Pointer(dl.CString(name))),
		uintptr(len(names)), uintptr(unsafe.Pointer(unsafe.SliceData(texts))), uintptr(unsafe.Pointer(unsafe.SliceData(names)))); err != nil {
		return out, err
	}
	defer func() { err = cmp.Or(err, c.lib.Call("nvrtcDestroyProgram", uintptr(unsafe.Pointer(&program)))) }()

	for _, kernel := range kernels {
		if err := c.lib.Call("nvrtcAddNameExpression", program, uintptr(unsafe.Pointer(dl.CString(kernel)))); err != nil {
			return out, err
		}
	}
	failure := c.lib.Call("nvrtcCompileProgram", program, uintptr(len(flags)), uintptr(unsafe.Pointer(&flags[0])))
	if refusal, ok := errors.AsType[*dl.Error](failure); ok {
		failure = cmp.Or(map[int]error{invalidOption: ErrRejected, compilation: ErrRejected, builtinOperation: ErrIncomplete}[refusal.Status], failure)
	}
	rawLog, err := c.read(program, "nvrtcGetProgramLog")
	out.Log = strings.TrimSpace(unix.ByteSliceToString(rawLog))
	if err := cmp.Or(failure, err); err != nil {
		return out, err
	}
	out.Symbols = map[string]string{}
	for _, kernel := range kernels {
		var symbol *byte
		if err := c.lib.Call("nvrtcGetLoweredName", program, uintptr(unsafe.Pointer(dl.CString(kernel))), uintptr(unsafe.Pointer(&symbol))); err != nil {
			return out, err
		}
		out.Symbols[kernel] = unix.BytePtrToString(symbol)
	}
	out.Cubin, err = c.read(program, "nvrtcGetCUBIN")
	return out, err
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
