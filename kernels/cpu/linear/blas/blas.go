// Package blas runs matrix products in a vendor's library. It stands alone so that
// only macOS builds of the CPU back end need a dynamic loader.
package blas

import (
	"math"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Library is a shared library with BLAS.
type Library struct{ Name, File string }

// Accelerate comes with macOS.
var Accelerate = Library{"accelerate", "/System/Library/Frameworks/Accelerate.framework/Accelerate"}

// maxFLOPSPerCore lies beyond Apple's matrix units (AMX, SME), which give
// a cluster of cores many times the rate of their own vector units.
const maxFLOPSPerCore = 4e12

// Plan accepts p if the library loads. It then stays loaded, since it may have threads of its own.
func (l Library) Plan(p *op.MatMul) (backend.Plan, error) {
	if err := backend.RequireF32(l.Name, p); err != nil {
		return backend.Plan{}, err
	}
	if largest := max(p.M, p.N, p.K); largest > math.MaxInt32 {
		return backend.Plan{}, backend.Unsupported("sgemm takes sizes up to %d, not %d", math.MaxInt32, largest)
	}
	var symbol uintptr
	handle, err := purego.Dlopen(l.File, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err == nil {
		symbol, err = purego.Dlsym(handle, "sgemm_")
	}
	if err != nil {
		return backend.Plan{}, backend.NoDevice("loading sgemm from %s: %w", l.Name, err)
	}
	return backend.Plan{Build: func() (backend.Kernel, error) { return newKernel(l.Name, symbol, p), nil }}, nil
}

type kernel struct {
	backend.SharedMemory
	name  string
	sgemm uintptr
	// The Fortran interface takes only pointers, so its arguments can be laid out once, outside the timed loop.
	arguments []uintptr
	pinned    runtime.Pinner
}

func newKernel(name string, sgemm uintptr, p *op.MatMul) *kernel {
	k := &kernel{name: name, sgemm: sgemm}
	m, n, depth := pin(k, int32(p.M)), pin(k, int32(p.N)), pin(k, int32(p.K))
	data := func(t *tensor.Tensor) uintptr { return uintptr(unsafe.Pointer(&t.Bytes()[0])) }
	// Fortran's matrices are column-major, so it computes the transpose of C as B times the transpose of A. The lengths of the two letters come last.
	k.arguments = []uintptr{
		pin(k, byte('T')), pin(k, byte('N')), n, m, depth, pin(k, float32(1)), data(p.B), depth, data(p.A), depth, pin(k, float32(0)), data(p.C), n, 1, 1,
	}
	return k
}

func pin[T any](k *kernel, value T) uintptr {
	k.pinned.Pin(&value)
	return uintptr(unsafe.Pointer(&value))
}

func (k *kernel) Run(iterations int) (backend.Elapsed, error) {
	for range iterations {
		purego.SyscallN(k.sgemm, k.arguments...)
	}
	return backend.Elapsed{}, nil
}

// Details leaves Threads out: the library chooses them, and does not say.
func (k *kernel) Details() backend.Details {
	cores := float64(runtime.NumCPU())
	return backend.Details{Path: k.name, MaxFLOPS: cores * maxFLOPSPerCore, MaxBytesPerSecond: cores * isa.MaxBytesPerSecond}
}

func (k *kernel) Close() error {
	k.pinned.Unpin()
	return nil
}
