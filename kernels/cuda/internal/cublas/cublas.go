// Package cublas binds cuBLAS's matrix product.
package cublas

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/dl"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// WorkspaceBytes is what NVIDIA recommends for Hopper. With a workspace of its own, cuBLAS allocates nothing inside a graph.
const WorkspaceBytes = 32 << 20

// Library is the loaded library.
type Library struct{ lib *dl.Library }

// Open loads the first of names that is in one of dirs.
func Open(dirs, names []string) (Library, error) {
	lib, err := dl.Open(dirs, names...)
	if err != nil {
		return Library{}, err
	}
	return Library{lib}, lib.ExplainWith("cublasGetStatusName")
}

// Handle queues products in one stream. It needs that stream's context to be current.
type Handle struct {
	lib    *dl.Library
	handle uintptr
	// Version is like "13.1.0".
	Version string
}

// NewHandle keeps sums in f32 throughout, and does not round f32 operands to TF32.
func (l Library) NewHandle(stream uintptr, workspace driver.Pointer) (*Handle, error) {
	h := &Handle{lib: l.lib}
	if err := h.lib.Call("cublasCreate_v2", uintptr(unsafe.Pointer(&h.handle))); err != nil {
		return nil, err
	}
	const disallowReducedPrecisionReduction = 16
	var version int32
	// Setting the stream resets the workspace, so it comes first.
	if err := cmp.Or(
		h.lib.Call("cublasSetStream_v2", h.handle, stream),
		h.lib.Call("cublasSetWorkspace_v2", h.handle, uintptr(workspace), WorkspaceBytes),
		h.lib.Call("cublasSetMathMode", h.handle, disallowReducedPrecisionReduction),
		h.lib.Call("cublasGetVersion_v2", h.handle, uintptr(unsafe.Pointer(&version))),
	); err != nil {
		return nil, cmp.Or(err, h.Close())
	}
	h.Version = fmt.Sprintf("%d.%d.%d", version/10000, version/100%100, version%100)
	return h, nil
}

// dataTypes are values of cudaDataType.
var dataTypes = map[tensor.DType]uintptr{tensor.F16: 2, tensor.BF16: 14}

// Multiply queues row-major c[m,n] = a[m,k]·b[n,k]ᵀ, which to column-major cuBLAS is cᵀ = b·aᵀ.
func (h *Handle) Multiply(dtype tensor.DType, a, b, c driver.Pointer, m, n, k int) error {
	const plain, transposed = 0, 1
	var one, zero float32 = 1, 0
	if dtype != tensor.F32 {
		const compute32F, defaultAlgorithm = 68, ^uintptr(0)
		element := dataTypes[dtype]
		return h.lib.Call("cublasGemmEx", h.handle, transposed, plain, uintptr(n), uintptr(m), uintptr(k),
			uintptr(unsafe.Pointer(&one)), uintptr(b), element, uintptr(k), uintptr(a), element, uintptr(k),
			uintptr(unsafe.Pointer(&zero)), uintptr(c), element, uintptr(n), compute32F, defaultAlgorithm)
	}
	return h.lib.Call("cublasSgemm_v2", h.handle, transposed, plain, uintptr(n), uintptr(m), uintptr(k),
		uintptr(unsafe.Pointer(&one)), uintptr(b), uintptr(k), uintptr(a), uintptr(k),
		uintptr(unsafe.Pointer(&zero)), uintptr(c), uintptr(n))
}

// Close releases the handle.
func (h *Handle) Close() error { return h.lib.Call("cublasDestroy_v2", h.handle) }
