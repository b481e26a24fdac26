package conformance

import (
	"encoding/json"
	"runtime"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// Lacks reports whether a job's back end has no kernel for it. It must refuse those jobs as unsupported, and run all others.
func Lacks(spec job.Spec) bool {
	switch spec.Backend {
	case backend.CPU:
		return spec.Variant == backend.Vendor && (spec.DType != "f32" || runtime.GOOS != "darwin")
	case backend.Metal:
		return spec.Variant == backend.Vendor && spec.DType == "bf16"
	case backend.IPU:
		return spec.DType == "bf16" || ipuLacks(spec)
	default:
		return false
	}
}

func ipuLacks(spec job.Spec) bool {
	switch spec.Op {
	case "attention-forward", "attention-row-sums":
		return spec.Variant == backend.Scalar
	case "attention-backward":
		var params struct{ Stage op.Stage }
		return json.Unmarshal(spec.Params, &params) == nil && params.Stage != op.StageAll
	case "matmul":
		return spec.Variant != backend.Vendor
	default:
		return true
	}
}
