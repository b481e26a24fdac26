package blas

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/cputest"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
	"github.com/kernelfarm/kernelfarm/suite/conformance/conformancetest"
)

// libraryDevice has only the vendor variant of matmul.
type libraryDevice struct{ library Library }

func (libraryDevice) Info() protocol.Info { return protocol.Info{} }
func (libraryDevice) Close() error        { return nil }

func (d libraryDevice) Plan(task backend.Task) (backend.Plan, error) {
	if p, ok := task.Problem.(*op.MatMul); ok && task.Variant == backend.Vendor {
		return d.library.Plan(p)
	}
	return backend.Plan{}, backend.Unsupported("not a vendor's product")
}

func buildStandIn(t *testing.T, flags ...string) Library {
	library := Library{"stand-in", filepath.Join(t.TempDir(), "libblas.so")}
	arguments := append([]string{"-shared", "-fPIC", "-Wall", "-Werror", "-o", library.File, "testdata/sgemm.c"}, flags...)
	output, err := exec.Command(testenv.Tool(t, "cc", "gcc", "clang"), arguments...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return library
}

func TestConformance(t *testing.T) {
	library := Accelerate
	if runtime.GOOS != "darwin" {
		library = buildStandIn(t)
	}
	conformancetest.Run(t, backend.CPU, libraryDevice{library}, conformancetest.Options{
		Placement: tensor.FlushEnd,
		Lacks: func(spec job.Spec) bool {
			return spec.Op != "matmul" || spec.Variant != backend.Vendor || spec.DType != "f32"
		},
	})
}

func TestWhatALibraryCannotDoIsUnsupported(t *testing.T) {
	small, huge := op.MatMulShape{M: 1, N: 1, K: 1}, op.MatMulShape{M: 1, N: 1 << 31, K: 1}
	for _, c := range []struct {
		library Library
		shape   op.MatMulShape
		want    string
		fault   job.Fault
	}{
		{Library{"nowhere", filepath.Join(t.TempDir(), "absent.so")}, small, "loading sgemm from nowhere", job.FaultNoDevice},
		{buildStandIn(t, "-Dsgemm_=renamed"), small, "loading sgemm from stand-in", job.FaultNoDevice},
		{Accelerate, huge, "sgemm takes sizes up to 2147483647, not 2147483648", ""},
	} {
		result := measure.Run(cputest.Spec(t, "matmul", backend.Vendor, c.shape, 1), libraryDevice{c.library}, measure.Options{})
		require.Equal(t, job.Unsupported, result.Status)
		require.Equal(t, c.fault, result.Fault, "a library that is missing leaves a result missing")
		require.Contains(t, result.Reason, c.want)
	}
}

func (libraryDevice) Load(backend.Task) (backend.Plan, error) {
	return backend.Plan{}, backend.Unsupported("it loads no source")
}
