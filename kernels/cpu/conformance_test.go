package cpu

import (
	"testing"

	"github.com/kernelfarm/kernelfarm/internal/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/conformance/conformancetest"
)

func TestConformance(t *testing.T) {
	device, err := Backend.Open(backend.Config{})
	if err != nil {
		t.Fatal(err)
	}
	conformancetest.Run(t, backend.CPU, device, conformancetest.Options{Lacks: func(spec job.Spec) bool {
		return spec.Op != "attention-forward" || spec.Variant != backend.Scalar || spec.DType != "f32"
	}})
}
