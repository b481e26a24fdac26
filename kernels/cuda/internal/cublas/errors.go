package cublas

import (
	"strings"

	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/dl"
)

// LacksMemory reports whether a call into cuBLAS failed for want of GPU memory.
func LacksMemory(failure *dl.Error) bool {
	const notInitialized, allocFailed = 1, 3
	// The first is how it reports that its own CUDA runtime could not start.
	return failure.Function == "cublasCreate_v2" && failure.Status == notInitialized ||
		strings.HasPrefix(failure.Function, "cublas") && failure.Status == allocFailed
}
