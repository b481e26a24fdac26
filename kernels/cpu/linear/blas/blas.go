// Package blas runs matrix products in a vendor's library. It stands alone so that
// only macOS builds of the CPU back end need a dynamic loader.
package blas

import (
	"math"
	"runtime"

	"github.com/ebitengine/purego"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// Library is a shared library with cblas_sgemm.
type Library struct{ Name, File string }

// Accelerate comes with macOS.
var Accelerate = Library{"accelerate", "/System/Library/Frameworks/Accelerate.framework/Accelerate"}

// The values of CBLAS_ORDER and CBLAS_TRANSPOSE.
const (
	rowMajor    = 101
	noTranspose = 111
	transpose   = 112
)

// maxFLOPSPerCore lies beyond Apple's matrix units (AMX, SME), which give
// a cluster of cores many times the rate of their own vector units.
const maxFLOPSPerCore = 4e12

// Plan accepts p if the library loads. It then stays loaded, since it may have threads of its own.
func (l Library) Plan(p *op.MatMul) (backend.Plan, error) {
	if err := backend.RequireBasic(l.Name, p); err != nil {
		return backend.Plan{}, err
	}
	if largest := max(p.M, p.N, p.K); largest > math.MaxInt32 {
		return backend.Plan{}, backend.Unsupported("cblas_sgemm takes sizes up to %d, not %d", math.MaxInt32, largest)
	}
	var symbol uintptr
	handle, err := purego.Dlopen(l.File, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err == nil {
		symbol, err = purego.Dlsym(handle, "cblas_sgemm")
	}
	if err != nil {
		return backend.Plan{}, backend.NoDevice("loading cblas_sgemm from %s: %w", l.Name, err)
	}
	k := &kernel{name: l.Name, problem: p}
	purego.RegisterFunc(&k.sgemm, symbol)
	return backend.Plan{Build: func() (backend.Kernel, error) { return k, nil }}, nil
}

type kernel struct {
	backend.SharedMemory
	name    string
	problem *op.MatMul
	sgemm   func(order, transA, transB, m, n, k int32, alpha float32, a *float32, lda int32,
		b *float32, ldb int32, beta float32, c *float32, ldc int32)
}

func (k *kernel) Run(iterations int) (backend.Elapsed, error) {
	p := k.problem
	m, n, depth := int32(p.M), int32(p.N), int32(p.K)
	for range iterations {
		k.sgemm(rowMajor, noTranspose, transpose, m, n, depth, 1, &p.A.F32()[0], depth, &p.B.F32()[0], depth, 0, &p.C.F32()[0], n)
	}
	return backend.Elapsed{}, nil
}

// Details leaves Threads out: the library chooses them, and does not say.
func (k *kernel) Details() backend.Details {
	cores := float64(runtime.NumCPU())
	return backend.Details{Path: k.name, MaxFLOPS: cores * maxFLOPSPerCore, MaxBytesPerSecond: cores * isa.MaxBytesPerSecond}
}

func (k *kernel) Close() error { return nil }
