package iputest

import (
	"bytes"
	"encoding/binary"
	"math"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/kernels/ipu"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// roundingCases are every finite f16, the tie above it, and the floats on either side of that tie.
func roundingCases() []float32 {
	const infinity = 0x7c00
	var cases []float32
	for bits := range uint16(infinity) {
		x, next := tensor.HalfToFloat(bits), min(tensor.HalfToFloat(bits+1), 65536)
		tie := (x + next) / 2
		cases = append(cases, x, -x, tie, -tie, math.Nextafter32(tie, x), math.Nextafter32(tie, next))
	}
	return append(cases, math.MaxFloat32, float32(math.Inf(-1)))
}

func TestDoubleBehavesLikePoplarAndRoundsLikeIEEE(t *testing.T) {
	options := Options(t)
	sdk, program := options[ipu.OptionSDK], filepath.Join(t.TempDir(), "double_test")
	output, err := exec.Command(options[ipu.OptionCompiler], "-std=c++17", "-I", filepath.Join(sdk, "include"),
		"testdata/double_test.cpp", "-o", program, "-L", filepath.Join(sdk, "lib"), "-lpoplin", "-lpopops", "-lpoputil", "-lpoplar").CombinedOutput()
	require.NoError(t, err, "%s", output)

	cases := roundingCases()
	input, err := binary.Append(nil, binary.NativeEndian, cases)
	require.NoError(t, err)
	var failures bytes.Buffer
	cmd := exec.Command(program)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &failures
	output, err = cmd.Output()
	require.NoError(t, err, "%s", &failures)

	halves := tensor.As[uint16](output)
	require.Len(t, halves, len(cases))
	for i, x := range cases {
		if want := tensor.FloatToHalf(x); halves[i] != want {
			t.Fatalf("%g became %#04x, not %#04x", x, halves[i], want)
		}
	}
}
